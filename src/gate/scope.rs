//! Whether one check runs, with the evidence.

use bstr::{BString, ByteSlice as _};

use crate::model::{
    Branch, Pattern, PatternFilter, PatternTrap, PatternTrapKind, PatternUse, Patterns,
};

/// How many files and patterns are kept as evidence.
const MAX_EXAMPLES: usize = 5;
const MAX_PATTERNS: usize = 10;

/// Names and causes in evidence are cut to this many characters.
const MAX_TEXT_CHARS: usize = 200;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum CheckScope {
    /// The check's `on` does not list this kind of event.
    NoTrigger,
    /// A push to a branch that the check's `on` leaves out.
    OtherBranch { branch: Branch },
    /// A pull request to a branch that the check's `on` leaves out.
    OtherTarget { target: Branch },
    /// The check has no path filter.
    Always,
    /// The change set proves nothing.
    Doubted,
    /// A list of patterns would leave the check out, and has a trap.
    Trapped(PatternTrap),
    /// Some changed files are in scope.
    Matched(ScopeEvidence),
    /// No changed file is in scope.
    Unmatched(ScopeEvidence),
    /// The check runs once the pull request is in the merge queue.
    QueueOnly,
    /// None of these flags, of which its `if` asks for one, is true.
    FlagsUnset(Vec<String>),
    /// This flag is true, and its `if` refuses it.
    FlagRefused(String),
    /// The pull request has none of these labels, of which its `if` asks for one.
    Unlabelled(Vec<String>),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ScopeEvidence {
    pub key: PathFilterKey,
    /// The filter's first patterns.
    pub patterns: Vec<String>,
    pub pattern_count: usize,
    pub files_in_scope: usize,
    /// The first files in scope or, if there are none, the first changed files.
    pub examples: Vec<ExamplePath>,
}

/// How the policy spells the filter.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PathFilterKey {
    Paths,
    PathsIgnore,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ExamplePath {
    pub path: String,
    /// The last pattern that covers the file, if any does.
    pub pattern: Option<String>,
}

impl CheckScope {
    pub fn runs(&self) -> bool {
        matches!(self, Self::Always | Self::Doubted | Self::Trapped(_) | Self::Matched(_))
    }

    /// Whether the check gets a check run, be it only to say that it is skipped.
    pub fn is_reported(&self) -> bool {
        !matches!(self, Self::NoTrigger | Self::OtherBranch { .. })
    }

    pub fn evidence(&self) -> Option<&ScopeEvidence> {
        match self {
            Self::Matched(evidence) | Self::Unmatched(evidence) => Some(evidence),
            _ => None,
        }
    }

    pub(super) fn trapped(trap: PatternTrap) -> Self {
        Self::Trapped(PatternTrap { pattern: shortened(trap.pattern.as_bytes()), ..trap })
    }

    /// The scope under a path filter. `paths` is `None` if the change set proves nothing.
    /// `None` for paths that are not known.
    pub fn of_paths(filter: &PatternFilter, paths: Option<&[BString]>) -> Self {
        let (key, patterns) = match filter {
            PatternFilter::Everything => return Self::Always,
            PatternFilter::Only(patterns) => (PathFilterKey::Paths, patterns),
            PatternFilter::Except(patterns) => (PathFilterKey::PathsIgnore, patterns),
        };
        let Some(paths) = paths else { return Self::Doubted };
        let mut in_scope = paths.iter().filter(|path| filter.admits(path));
        let first: Vec<&BString> = in_scope.by_ref().take(MAX_EXAMPLES).collect();
        let files_in_scope = first.len() + in_scope.count();
        let evidence = |examples: Vec<&BString>| ScopeEvidence {
            key,
            patterns: patterns.0.iter().take(MAX_PATTERNS).map(pattern_text).collect(),
            pattern_count: patterns.0.len(),
            files_in_scope,
            examples: examples.into_iter().map(|path| ExamplePath::new(path, patterns)).collect(),
        };
        if files_in_scope > 0 {
            return Self::Matched(evidence(first));
        }
        match path_trap(patterns, key, paths) {
            Some(trap) => Self::trapped(trap),
            None => Self::Unmatched(evidence(paths.iter().take(MAX_EXAMPLES).collect())),
        }
    }
}

/// A pattern such as `src` or `**/kernels` shows itself to be a folder only by the changed files below it.
pub(super) fn path_trap(
    patterns: &Patterns,
    key: PathFilterKey,
    paths: &[BString],
) -> Option<PatternTrap> {
    let is_folder = |pattern: &&Pattern| {
        let last_part = pattern.as_str().rsplit('/').next().unwrap_or_default();
        !last_part.contains('*') && folders_of(paths).any(|folder| pattern.covers(folder))
    };
    // Only a pattern that brings files into scope can miss some by being a folder.
    let mut including =
        patterns.0.iter().filter(|it| it.is_negated() == (key == PathFilterKey::PathsIgnore));
    let folder =
        including.find(is_folder).map(|pattern| pattern.as_trap(PatternTrapKind::FolderAlone));
    patterns.trap(PatternUse::Paths).or(folder)
}

/// Every folder that holds one of the sorted paths, once.
fn folders_of(paths: &[BString]) -> impl Iterator<Item = &[u8]> {
    paths.iter().enumerate().flat_map(|(index, path)| {
        let previous = index.checked_sub(1).map(|previous| &paths[previous]);
        let is_new =
            move |&slash: &usize| previous.is_none_or(|it| !it.starts_with(&path[..=slash]));
        path.find_iter("/").filter(is_new).map(|slash| &path[..slash])
    })
}

impl ExamplePath {
    fn new(path: &[u8], patterns: &Patterns) -> Self {
        Self { path: shortened(path), pattern: patterns.deciding(path).map(pattern_text) }
    }
}

fn pattern_text(pattern: &Pattern) -> String {
    shortened(pattern.as_str().as_bytes())
}

/// A name as text of bounded length.
pub(super) fn shortened(name: &[u8]) -> String {
    let mut chars = name.chars();
    let mut text: String = chars.by_ref().take(MAX_TEXT_CHARS).collect();
    text.extend(chars.next().map(|_| '…'));
    text
}
