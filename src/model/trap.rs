//! Patterns that are valid, and hardly what their authors meant.

use super::{Pattern, PatternFilter, Patterns};

/// What a pattern is matched against.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PatternUse {
    Paths,
    Branches,
    /// What `run` writes.
    Reports,
    /// Files in artifacts, and benchmarks' series.
    Names,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PatternTrapKind {
    /// `c++/**`
    PlusSigns,
    /// `*.{c,h}`
    Braces,
    /// `./src/**` or `/src/**`
    Rooted,
    /// `src/`, or `src` where that is a folder.
    FolderAlone,
    /// `refs/heads/main`
    FullRef,
    CurlyQuotes,
    /// A list of only `!` patterns.
    OnlyNegations,
}

/// A list with a trap proves nothing about the names that it does not match.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PatternTrap {
    pub pattern: String,
    pub kind: PatternTrapKind,
}

impl PatternTrap {
    pub fn cause(&self) -> &'static str {
        match self.kind {
            PatternTrapKind::PlusSigns => "`+` repeats the character before it",
            PatternTrapKind::Braces => "braces are plain characters",
            PatternTrapKind::Rooted => "no path starts with `/` or `./`",
            PatternTrapKind::FolderAlone => "a folder alone matches no file",
            PatternTrapKind::FullRef => "a branch is named without `refs/heads/`",
            PatternTrapKind::CurlyQuotes => "curly quotes are part of the pattern",
            PatternTrapKind::OnlyNegations => "a list of only `!` patterns matches nothing",
        }
    }

    /// What to write instead. The text may quote the pattern.
    pub fn hint(&self) -> String {
        let text = &self.pattern;
        let body = text.strip_prefix('!').unwrap_or(text);
        let sign = &text[..text.len() - body.len()];
        match self.kind {
            PatternTrapKind::PlusSigns => {
                format!("write `'{}'` for plus signs", text.replace('+', r"\+"))
            }
            PatternTrapKind::Braces => "write one pattern for each choice".into(),
            PatternTrapKind::Rooted => {
                format!("write `{sign}{}`", body.trim_start_matches('.').trim_start_matches('/'))
            }
            PatternTrapKind::FolderAlone => format!("write `{}/**`", text.trim_end_matches('/')),
            PatternTrapKind::FullRef => {
                format!("write `{sign}{}`", body.trim_start_matches("refs/heads/"))
            }
            PatternTrapKind::CurlyQuotes => "write straight quotes".into(),
            PatternTrapKind::OnlyNegations => "put `'**'` first, to match everything else".into(),
        }
    }
}

impl Pattern {
    pub fn trap(&self, used_for: PatternUse) -> Option<PatternTrap> {
        let body = self.as_str().strip_prefix('!').unwrap_or(self.as_str());
        let is_path = used_for == PatternUse::Paths;
        let kind = if body.replace(r"\+", "").contains("++") {
            PatternTrapKind::PlusSigns
        } else if used_for != PatternUse::Names
            && body.replace(r"\{", "").contains('{')
            && body.contains(',')
        {
            PatternTrapKind::Braces
        } else if is_path && (body.starts_with("./") || body.starts_with('/')) {
            PatternTrapKind::Rooted
        } else if is_path && body.ends_with('/') {
            PatternTrapKind::FolderAlone
        } else if used_for == PatternUse::Branches && body.starts_with("refs/heads/") {
            PatternTrapKind::FullRef
        } else if body.starts_with(['‘', '“']) {
            PatternTrapKind::CurlyQuotes
        } else {
            return None;
        };
        Some(self.as_trap(kind))
    }

    pub fn as_trap(&self, kind: PatternTrapKind) -> PatternTrap {
        PatternTrap { pattern: self.as_str().into(), kind }
    }
}

impl Patterns {
    pub fn trap(&self, used_for: PatternUse) -> Option<PatternTrap> {
        if self.0.iter().all(Pattern::is_negated) {
            return self.0.first().map(|first| first.as_trap(PatternTrapKind::OnlyNegations));
        }
        self.0.iter().find_map(|pattern| pattern.trap(used_for))
    }
}

impl PatternFilter {
    pub fn trap(&self, used_for: PatternUse) -> Option<PatternTrap> {
        match self {
            Self::Everything => None,
            Self::Only(patterns) | Self::Except(patterns) => patterns.trap(used_for),
        }
    }
}
