//! What is wrong with a file, where, and what to write instead.

use itertools::Itertools as _;

use super::limits::MAX_DIAGNOSTICS;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DiagnosticSeverity {
    Error,
    Warning,
}

/// An error or a warning at one place. Its text is plain, and may quote the file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Diagnostic {
    pub severity: DiagnosticSeverity,
    /// Counted from 1.
    pub line: u32,
    /// Counted from 1, in characters.
    pub column: u32,
    pub message: String,
    pub hint: Option<String>,
    /// The line of the file, cut if it is very long.
    pub source_line: String,
}

impl Diagnostic {
    pub(super) fn hint(&mut self, hint: impl Into<String>) {
        self.hint = Some(shortened(&hint.into()));
    }
}

/// The first diagnostics, each once: a fault in an anchor is found again for each alias.
pub(super) fn in_file_order<'a>(found: impl Iterator<Item = &'a Diagnostic>) -> Vec<Diagnostic> {
    let sorted = found.sorted_by_key(|found| (found.line, found.column, &found.message));
    sorted.dedup().take(MAX_DIAGNOSTICS).cloned().collect()
}

/// Keeps a stored diagnostic small, whatever it quotes.
pub(super) fn shortened(text: &str) -> String {
    const MAX_BYTES: usize = 400;
    if text.len() <= MAX_BYTES {
        return text.into();
    }
    format!("{}…", &text[..text.floor_char_boundary(MAX_BYTES)])
}

/// The candidate that `word` is most likely a typo for, if any is close.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let fold = |text: &str| text.to_lowercase().replace('_', "-");
    let word = fold(word);
    let length = word.chars().count();
    let tolerance = (length / 3).clamp(1, 4).min(length.saturating_sub(1));
    let scored = candidates
        .into_iter()
        .filter(|candidate| candidate.len().abs_diff(word.len()) <= tolerance)
        .map(|candidate| (strsim::osa_distance(&word, &fold(candidate)), candidate));
    let closest = scored.min_by_key(|&(distance, _)| distance);
    closest.filter(|&(distance, _)| distance <= tolerance).map(|(_, candidate)| candidate)
}

/// A hint for a word that is none of the candidates: the nearest, or else all of them.
pub(super) fn suggest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    let candidates: Vec<&str> = candidates.into_iter().collect();
    match nearest(word, candidates.iter().copied()) {
        Some(near) => format!("did you mean `{near}`?"),
        None if candidates.is_empty() => "remove it: there is nothing to choose from here".into(),
        None => format!("choose from `{}`", candidates.join("`, `")),
    }
}
