//! The rule that everything named or seen is accounted for.
//!
//! A report that the policy names, or that the base had, must be there. A file that is there is
//! read, or keeps its run from a verdict, or is listed. Tests and benchmarks share it.

use crate::model::{Pattern, Patterns, Side};

const MAX_LISTED_FILES: usize = 10;

/// Whether report patterns take a file. One that names a folder takes the files below it.
pub fn selects(patterns: &Patterns, name: &str) -> bool {
    let deciding = patterns.0.iter().rev().find(|pattern| takes(pattern, name));
    deciding.is_some_and(|pattern| !pattern.is_negated())
}

fn takes(pattern: &Pattern, name: &str) -> bool {
    let folders = name.match_indices('/').flat_map(|(at, _)| [&name[..at], &name[..=at]]);
    folders.chain([name]).any(|name| pattern.covers(name.as_bytes()))
}

/// The files that one side's run left, beside the patterns that asked for them.
#[derive(Debug, Clone, Copy)]
pub struct FoundReports<'a> {
    pub patterns: &'a Patterns,
    pub names: &'a [String],
}

/// A report that should be there and is not.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum AbsentReport {
    /// The policy names the report without a wildcard.
    Named { side: Side, name: String },
    /// The pattern took files on the base, and takes none on the head.
    OnlyOnBase { pattern: String },
    /// The pattern takes no file, and no base shows that to be usual, or a failure may be the cause.
    Unexplained { pattern: String },
}

/// What is known of a pattern that takes no file on the head.
#[derive(Debug, Clone, Copy)]
pub enum BaseReports<'a> {
    Found(FoundReports<'a>),
    /// The base should have run, and did not run to its end.
    Unknown,
    /// The policy or the event has no base, so a wildcard may stand for nothing.
    NotCompared,
}

impl<'a> FoundReports<'a> {
    /// The files that a pattern spells out, as opposed to those in a folder or under a wildcard.
    pub fn named_outright(&self) -> Vec<String> {
        let is_named = |name: &&String| self.wanted().any(|it| it.literal() == Some(name.as_str()));
        self.names.iter().filter(is_named).cloned().collect()
    }

    pub fn has_empty_pattern(&self) -> bool {
        self.empty_patterns().next().is_some()
    }

    /// A report that the policy names for this side, and that is not there.
    pub fn absent_by_name(&self, side: Side) -> Option<AbsentReport> {
        let name = self.empty_patterns().find_map(Pattern::literal)?;
        Some(AbsentReport::Named { side, name: name.into() })
    }

    /// A report that the head lacks. If it `has_failed`, its run may have ended before a later suite.
    pub fn absent(&self, base: BaseReports<'_>, has_failed: bool) -> Option<AbsentReport> {
        if let Some(absent) = self.absent_by_name(Side::Head) {
            return Some(absent);
        }
        for (index, empty) in self.wanted().enumerate().filter(|(_, it)| self.is_empty(it)) {
            let pattern = empty.as_str().to_owned();
            match base {
                BaseReports::Found(base) if base.has_files_for(index, self.wanted().count()) => {
                    return Some(AbsentReport::OnlyOnBase { pattern });
                }
                BaseReports::Unknown => return Some(AbsentReport::Unexplained { pattern }),
                _ if has_failed => return Some(AbsentReport::Unexplained { pattern }),
                _ => {}
            }
        }
        None
    }

    /// Whether the counterpart of the other side's pattern takes a file. A workflow has a list for
    /// each side: in lists of unlike length, any pattern may be the counterpart.
    fn has_files_for(&self, index: usize, other_count: usize) -> bool {
        let mut counterparts = self.wanted().enumerate();
        let lists_differ = self.wanted().count() != other_count;
        counterparts.any(|(own, pattern)| (lists_differ || own == index) && !self.is_empty(pattern))
    }

    fn wanted(&self) -> impl Iterator<Item = &'a Pattern> {
        self.patterns.0.iter().filter(|pattern| !pattern.is_negated())
    }

    fn is_empty(&self, pattern: &Pattern) -> bool {
        !self.names.iter().any(|name| takes(pattern, name))
    }

    fn empty_patterns(&self) -> impl Iterator<Item = &'a Pattern> {
        self.wanted().filter(|pattern| self.is_empty(pattern))
    }
}

/// A format that we recognise and do not read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ForeignFormat {
    pub name: &'static str,
    /// What to ask the tool for instead.
    pub advice: &'static str,
}

/// Why a file that gave no results keeps its run from a verdict.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum UnreadFile {
    #[error("it is {}, which is not read; {}", .0.name, .0.advice)]
    Foreign(ForeignFormat),
    #[error(
        "it is named outright, and is in no format that is read; if it holds no results, leave it out"
    )]
    Named,
}

/// The files of a run that are no reports.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct IgnoredFiles {
    /// The first few files.
    pub names: Vec<String>,
    pub count: usize,
}

impl IgnoredFiles {
    /// Accounts for a file that gave no results: it is listed, unless it may hold some.
    pub fn account_for(
        &mut self,
        name: &str,
        is_named: bool,
        format: Option<ForeignFormat>,
    ) -> Result<(), UnreadFile> {
        if let Some(format) = format {
            return Err(UnreadFile::Foreign(format));
        }
        if is_named {
            return Err(UnreadFile::Named);
        }
        self.absorb(Self { names: vec![name.into()], count: 1 });
        Ok(())
    }

    pub fn absorb(&mut self, other: Self) {
        self.count += other.count;
        self.names.extend(other.names);
        self.names.truncate(MAX_LISTED_FILES);
    }

    pub fn is_empty(&self) -> bool {
        self.count == 0
    }
}
