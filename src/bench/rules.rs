//! What a check's rules say about one series.

use super::BetterDirection;
use crate::model::{BenchRules, Pattern};

/// Whether a series counts. `include` narrows the judged ones, and a pattern of it that names a
/// measure (`**|cpu_time`) brings in a detail.
pub fn is_included(name: &str, judged: bool, rules: &BenchRules) -> bool {
    match rules.include.deciding(name.as_bytes()) {
        Some(pattern) => !pattern.is_negated() && (judged || pattern.as_str().contains('|')),
        None => judged && rules.include.0.first().is_none_or(Pattern::is_negated),
    }
}

/// Which way is better. The rules overrule the direction that the file has `stated`.
pub fn direction_of(
    name: &str,
    stated: Option<BetterDirection>,
    rules: &BenchRules,
) -> Option<BetterDirection> {
    let name = name.as_bytes();
    match (rules.higher_is_better.matches(name), rules.lower_is_better.matches(name)) {
        (true, false) => Some(BetterDirection::HigherIsBetter),
        (false, true) => Some(BetterDirection::LowerIsBetter),
        (false, false) => stated,
        (true, true) => None,
    }
}
