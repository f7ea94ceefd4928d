//! Whether a kept result holds for some work, and why not.

use itertools::Itertools as _;
use jiff::Timestamp;

use crate::{
    job::{BaseReliance, KeptResult, RerunReason, ResultScope, ReuseKey},
    model::{BaselineMode, CheckKind, Verdict},
    policy::Check,
    run_reason::RunReason,
};

/// The work that a result is looked for.
pub struct ReuseRequest<'a> {
    pub check: &'a Check,
    pub key: &'a ReuseKey,
    pub reason: &'a RunReason,
    pub now: Timestamp,
}

impl ReuseRequest<'_> {
    /// `kept` has the results with this fingerprint that may be read, the newest first.
    pub fn pass_among(&self, kept: Vec<KeptResult>) -> Option<KeptResult> {
        // Failures that a base has excused still speak against an older pass.
        let mut since_last_failure = kept
            .into_iter()
            .take_while(|result| result.summary.verdict == Verdict::Pass)
            .take_while_inclusive(|result| result.reliance != BaseReliance::Excused);
        let mut pass = since_last_failure.find(|result| self.obstacle(result).is_none())?;
        // What runs on a branch is trusted, so it must get no files from a pull request's runs.
        if self.reason.is_on_a_branch() && !matches!(pass.key.scope, Some(ResultScope::Branch(_))) {
            pass.outputs = None;
        }
        Some(pass)
    }

    /// `None` if the result holds. The names of changed files are left to the caller.
    pub fn obstacle(&self, result: &KeptResult) -> Option<RerunReason> {
        let parts = self.key.head.parts_unlike(&result.key.head);
        if !parts.is_empty() {
            return Some(RerunReason::Changed { parts, files: Vec::new(), file_count: 0 });
        }
        if result.summary.verdict != Verdict::Pass {
            return Some(RerunReason::NotPassed);
        }
        if self.now >= result.origin.finished_at + self.check.reuse_for().unwrap_or_default() {
            return Some(RerunReason::Expired);
        }
        if result.reliance == BaseReliance::Excused && self.reason.is_on_a_branch() {
            return Some(RerunReason::Excused);
        }
        let needs_base =
            matches!(result.reliance, BaseReliance::Excused | BaseReliance::LacksReports)
                || self.always_compares();
        let had_this_base =
            result.reliance != BaseReliance::None && result.key.base == self.key.base;
        (needs_base && !had_this_base).then_some(RerunReason::BaseChanged)
    }

    /// Whether even a head without failures is held against the base.
    fn always_compares(&self) -> bool {
        let CheckKind::Tests { rules, .. } = &self.check.kind else { return false };
        self.key.base.is_some()
            && rules.baseline != BaselineMode::Never
            && (rules.baseline == BaselineMode::Always || rules.needs_base_without_failures())
    }
}
