//! What `proofgate replay --json` prints.

use indexmap::IndexMap;
use serde::Serialize;

use crate::{
    model::CheckId,
    replay::{JobCounts, ReplayReport, UnmatchedPattern},
};

#[derive(Serialize)]
pub struct ReplayDocument<'a> {
    commits: usize,
    /// With those that are spared.
    jobs: usize,
    spared: usize,
    #[serde(flatten)]
    total: JobCountsEntry,
    checks: IndexMap<&'a CheckId, JobCountsEntry>,
    unmatched_patterns: Vec<PatternEntry<'a>>,
    uncovered_files: Vec<FileEntry<'a>>,
    unseen: &'a [String],
}

#[derive(Serialize)]
struct JobCountsEntry {
    ran: usize,
    skipped: usize,
    reused: usize,
}

#[derive(Serialize)]
struct PatternEntry<'a> {
    key: &'a str,
    pattern: &'a str,
    matches_a_file: bool,
}

#[derive(Serialize)]
struct FileEntry<'a> {
    path: &'a str,
    commits: usize,
}

impl<'a> ReplayDocument<'a> {
    pub fn new(report: &'a ReplayReport, unseen: &'a [String]) -> Self {
        let counts = |JobCounts { ran, skipped, reused }| JobCountsEntry { ran, skipped, reused };
        let pattern = |UnmatchedPattern { key, pattern, matches_a_file }: &'a _| PatternEntry {
            key,
            pattern,
            matches_a_file: *matches_a_file,
        };
        let total = report.total();
        Self {
            commits: report.commits,
            jobs: total.ran + total.skipped + total.reused,
            spared: total.skipped + total.reused,
            total: counts(total),
            checks: report.checks.iter().map(|(id, own)| (id, counts(*own))).collect(),
            unmatched_patterns: report.unmatched_patterns.iter().map(pattern).collect(),
            uncovered_files: report
                .uncovered_files
                .iter()
                .map(|(path, commits)| FileEntry { path, commits: *commits })
                .collect(),
            unseen,
        }
    }
}
