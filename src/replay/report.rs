//! All that a replay has found.

use indexmap::IndexMap;

use super::{coverage::UnmatchedPattern, jobs::JobCounts};
use crate::model::CheckId;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ReplayReport {
    pub commits: usize,
    /// The commits whose changes the clone cannot tell. Every check counts as in scope for them.
    pub unreadable: usize,
    /// The commits were taken as the pushes of one pull request.
    pub is_pull_request: bool,
    pub checks: IndexMap<CheckId, JobCounts>,
    pub unmatched_patterns: Vec<UnmatchedPattern>,
    /// Each with the number of commits that changed it.
    pub uncovered_files: Vec<(String, usize)>,
}

impl ReplayReport {
    pub fn total(&self) -> JobCounts {
        let sum = |count: fn(&JobCounts) -> usize| self.checks.values().map(count).sum();
        JobCounts {
            ran: sum(|it| it.ran),
            skipped: sum(|it| it.skipped),
            reused: sum(|it| it.reused),
        }
    }
}
