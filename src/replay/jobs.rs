//! Which jobs would run, be skipped and be reused, if every job passed.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;
use jiff::Timestamp;

use crate::{
    gate::GateDecision,
    job::{CellKey, JobContext, MergePreview},
    model::{Branch, CheckId, Digest, Sha, Side},
    policy::{Check, MatrixCell, Policy},
    reuse::{Fingerprinter, ReadTreeId},
    run_reason::RunReason,
};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct JobCounts {
    pub ran: usize,
    pub skipped: usize,
    pub reused: usize,
}

pub struct JobReplay<'a> {
    policy: &'a Policy,
    /// All commits get this one's job workflows, as they get one policy.
    workflow_commit: &'a Sha,
    /// Only the checks that a change can start.
    counts: IndexMap<CheckId, JobCounts>,
    /// When each fingerprint last ran.
    passes: HashMap<Digest, Timestamp>,
}

impl<'a> JobReplay<'a> {
    pub fn new(policy: &'a Policy, workflow_commit: &'a Sha) -> Self {
        Self { policy, workflow_commit, counts: IndexMap::new(), passes: HashMap::new() }
    }

    /// Commits come oldest first.
    pub fn add(&mut self, decision: &GateDecision, time: Timestamp, read: &mut ReadTreeId<'_>) {
        let context = JobContext {
            reason: RunReason::Local,
            head: decision.head.clone(),
            base: decision.base.clone(),
            base_ref: Branch::new(""),
            merge_preview: MergePreview::Unused,
            flags: decision.flags.clone(),
        };
        let mut read = |tree: &_, files: &_| read(tree, files);
        let mut fingerprinter =
            Fingerprinter::new(self.policy, &context, self.workflow_commit, &mut read);
        // A build that is out of scope runs for the jobs that need its outputs, so those go first.
        let mut needed = HashSet::new();
        for check in self.policy.checks.values().rev() {
            let scope = &decision.checks[&check.id];
            for matrix in &check.cells {
                let is_needed = needed.contains(&(&check.id, matrix_values(matrix)));
                if !scope.is_reported() && !is_needed {
                    continue;
                }
                let is_wanted = scope.runs() || is_needed;
                let cell = || CellKey {
                    check: check.id.clone(),
                    matrix: matrix.clone(),
                    inputs: check.default_inputs(),
                    own_policy: false,
                };
                let mut fingerprint = None;
                if is_wanted && check.reuse_for().is_some() {
                    fingerprint =
                        fingerprinter.fingerprint(&cell(), Side::Head).map(|it| it.digest());
                }
                let is_reused = self.has_pass(check, fingerprint.as_ref(), time);
                let counts = self.counts.entry(check.id.clone()).or_default();
                if !is_wanted {
                    counts.skipped += check.jobs_per_cell();
                } else if is_reused {
                    counts.reused += check.jobs_per_cell();
                } else {
                    counts.ran += check.jobs_per_cell();
                    self.passes.extend(fingerprint.map(|fingerprint| (fingerprint, time)));
                    let producers = self.policy.producers_for(check, matrix).into_iter();
                    needed.extend(producers.map(|(build, cell)| (&build.id, matrix_values(cell))));
                }
            }
        }
    }

    /// In the policy's order.
    pub fn finish(self) -> IndexMap<CheckId, JobCounts> {
        let counted = |id: &CheckId| Some((id.clone(), *self.counts.get(id)?));
        self.policy.checks.keys().filter_map(counted).collect()
    }

    fn has_pass(&self, check: &Check, fingerprint: Option<&Digest>, now: Timestamp) -> bool {
        let passed_at = fingerprint.and_then(|fingerprint| self.passes.get(fingerprint));
        passed_at.zip(check.reuse_for()).is_some_and(|(passed_at, age)| now < *passed_at + age)
    }
}

fn matrix_values(cell: &MatrixCell) -> Vec<(&String, &String)> {
    cell.iter().collect()
}
