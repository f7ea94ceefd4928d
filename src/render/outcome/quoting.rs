//! Quoting a job's own text within a budget.

use crate::render::outcome::{clip_start, fenced, one_line, without_escapes};

/// Room for the fence, the fold and the escapes around a quotation.
const QUOTATION_OVERHEAD: usize = 100;

/// The longest form of a block that fits, given a way to write it with a limit on its quotation.
pub(super) fn fitted(budget: usize, block: impl Fn(usize) -> String) -> String {
    let first = budget.checked_sub(QUOTATION_OVERHEAD);
    let limits = std::iter::successors(first, |limit| Some(limit / 2).filter(|&half| half >= 20));
    limits.map(block).find(|text| text.len() <= budget).unwrap_or_default()
}

/// The end of a log, in a fence.
pub(super) fn fenced_end(log: &str, budget: usize) -> String {
    fitted(budget, |limit| fenced(&clip_start(log, limit)))
}

/// Other people's lines for a terminal: set off, and with nothing that moves its cursor.
pub(super) fn quoted(text: &str) -> String {
    without_escapes(text).lines().map(|line| format!("  │ {}\n", one_line(line))).collect()
}
