//! Whom a result serves.
//!
//! A pull request's code could forge its result, so that stays within the pull request and its own
//! way onto the target. Only what ran on a branch serves others.

use jiff::Timestamp;

use crate::{
    change::{ChangeState, JobCellIndex},
    job::{
        AbortReason, BaseReliance, CellResult, Job, KeptResult, OutcomeSummary, ResultOrigin,
        ResultScope, ReuseKey,
    },
    judge::{OutcomeDetail, OutcomeWithEvidence},
    model::{Branch, PrNumber, TreeId, Verdict},
    run_reason::RunReason,
};

/// What decides which results a change may keep and read.
#[derive(Debug, Clone)]
pub struct ReuseStanding {
    pub reason: RunReason,
    pub is_fork: bool,
    pub target: Branch,
    pub default_branch: Branch,
    /// For a merge group, the pull request whose entry it is.
    pub queued_pull: Option<PrNumber>,
}

impl ReuseStanding {
    /// Where its own results go. `tree` is the id of all files of its head.
    pub fn own_scope(&self, tree: &TreeId) -> Option<ResultScope> {
        match &self.reason {
            RunReason::PullRequest { number } if self.is_fork => Some(ResultScope::Fork(*number)),
            RunReason::PullRequest { number } => Some(ResultScope::PullRequest(*number)),
            RunReason::MergeGroup { .. } => Some(self.queued(tree)),
            RunReason::Push { .. }
            | RunReason::Schedule { .. }
            | RunReason::Confirmation { .. } => Some(ResultScope::Branch(self.target.clone())),
            // Someone has chosen the commit, which need not be on any branch.
            RunReason::Manual { .. }
            | RunReason::Release { .. }
            | RunReason::Command { .. }
            | RunReason::Probe { .. }
            | RunReason::Local => None,
        }
    }

    /// Whose results it may reuse, the nearest first.
    pub fn readable_scopes(&self, tree: &TreeId) -> Vec<ResultScope> {
        let mut scopes = Vec::new();
        match &self.reason {
            RunReason::PullRequest { .. } => scopes.extend(self.own_scope(tree)),
            RunReason::MergeGroup { .. } => {
                scopes.extend(self.queued_pull.map(ResultScope::PullRequest));
            }
            RunReason::Push { .. } => scopes.push(self.queued(tree)),
            _ => return scopes,
        }
        scopes.push(ResultScope::Branch(self.target.clone()));
        if self.target != self.default_branch {
            scopes.push(ResultScope::Branch(self.default_branch.clone()));
        }
        scopes
    }

    fn queued(&self, tree: &TreeId) -> ResultScope {
        ResultScope::Queued { target: self.target.clone(), tree: tree.clone() }
    }
}

/// Whether a pass that a change reuses is kept in its own scope too. A queue hands it on to the push
/// that lands. A push hands on nothing, or one pull request's result would reach the others.
pub fn hands_on_reused(reason: &RunReason) -> bool {
    reason.is_merge_group()
}

/// What is to be kept of an entry that has just been judged.
pub fn results_to_keep(
    change: &ChangeState,
    at: JobCellIndex,
    judged: &OutcomeWithEvidence,
    now: Timestamp,
) -> Vec<KeptResult> {
    let job = &change.jobs[at.job];
    let Some(key) = &job.reuse_key else { return Vec::new() };
    let has_this_key = |other: &&Job| {
        other
            .reuse_key
            .as_ref()
            .is_some_and(|other| other.head == key.head && other.base == key.base)
    };
    let is_of_one_key = change.jobs_behind(at).iter().all(has_this_key);
    if !change.settles_cell(at) || (judged.outcome.verdict.is_green() && !is_of_one_key) {
        return Vec::new();
    }
    let result = KeptResult {
        key: key.clone(),
        origin: origin_of(change, at, now),
        summary: (&judged.outcome).into(),
        reliance: reliance_of(judged),
        outputs: job.outputs.clone(),
    };
    in_all_its_scopes(change, at, result)
}

/// What is to be kept of an entry that has just ended without a verdict. The head's files may be
/// why a job hangs, kills its runner or needs the base, so that takes an earlier pass back.
pub fn doubts_to_keep(change: &ChangeState, at: JobCellIndex, now: Timestamp) -> Vec<KeptResult> {
    let Some(key) = &change.jobs[at.job].reuse_key else { return Vec::new() };
    let cell = change.cell(at);
    let is_doubtful = matches!(
        cell.result,
        Some(
            CellResult::Collected
                | CellResult::Aborted(AbortReason::Timeout | AbortReason::RunnerLost)
        )
    );
    if !is_doubtful || cell.share.part().is_some_and(|part| part.head.is_empty()) {
        return Vec::new();
    }
    let result = KeptResult {
        key: key.clone(),
        origin: origin_of(change, at, now),
        summary: OutcomeSummary::UNKNOWN,
        reliance: BaseReliance::None,
        outputs: None,
    };
    in_all_its_scopes(change, at, result)
}

fn origin_of(change: &ChangeState, at: JobCellIndex, now: Timestamp) -> ResultOrigin {
    let job = &change.jobs[at.job];
    ResultOrigin {
        job: job.id.clone(),
        cell: at.cell,
        run: job.state.run(),
        head: job.head.clone(),
        reason: job.reason.clone(),
        finished_at: now,
        cost: change.cost_of_cell(at, now),
    }
}

/// A failure in the queue also takes back the pull request's pass, which its next entry would get.
fn in_all_its_scopes(
    change: &ChangeState,
    at: JobCellIndex,
    result: KeptResult,
) -> Vec<KeptResult> {
    if result.summary.verdict == Verdict::Pass || !change.reason.is_merge_group() {
        return vec![result];
    }
    let of_this_cell = change.jobs.iter().filter(|job| job.cells[0].key == change.cell(at).key);
    let pulls = of_this_cell.filter_map(|job| job.source.origin()?.reason.pull_request());
    let for_pull = |number| KeptResult {
        key: ReuseKey { scope: Some(ResultScope::PullRequest(number)), ..result.key.clone() },
        ..result.clone()
    };
    pulls.map(for_pull).chain([result.clone()]).collect()
}

fn reliance_of(judged: &OutcomeWithEvidence) -> BaseReliance {
    let OutcomeDetail::Tests(diff) = &judged.outcome.detail else { return BaseReliance::None };
    match &diff.base {
        Some(_) if diff.head.failed > 0 || diff.head.exit.is_some_and(|exit| exit != 0) => {
            BaseReliance::Excused
        }
        _ if judged.has_empty_pattern => BaseReliance::LacksReports,
        Some(_) => BaseReliance::Compared,
        None => BaseReliance::None,
    }
}
