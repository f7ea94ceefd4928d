//! Why a change or a job runs, and what follows from that.

use std::time::Duration;

use jiff::Timestamp;

use crate::{
    gate::GateTrigger,
    history::{HistoryPoint, PointKind},
    model::{BisectionId, Branch, CheckId, EventName, Login, PrNumber, ROLLUP_NAME, Sha},
    policy::{InputValues, MatrixCell},
    queue::{ChangeKey, WorkPriority},
};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum RunReason {
    PullRequest {
        number: PrNumber,
    },
    /// Someone asked for a check that a pull request does not need. Only a job has this reason.
    Command {
        pull_request: Option<PrNumber>,
    },
    MergeGroup {
        head: Sha,
        target: Branch,
    },
    Push {
        branch: Branch,
        before: Sha,
        after: Sha,
        forced: bool,
    },
    Schedule {
        request: RunRequest,
    },
    /// Measures again what looked like a step in a benchmark's history.
    Confirmation {
        request: RunRequest,
    },
    Manual {
        request: RunRequest,
        by: Login,
        git_ref: String,
    },
    /// Fills a benchmark's history in at a release's tag.
    Release {
        request: RunRequest,
        by: Login,
        tag: String,
    },
    /// One step of a search for a culprit. It has no check run, and enters no history.
    Probe {
        request: RunRequest,
        order: ProbeOrder,
    },
    /// `proofgate run`, which treats two commits as a pull request.
    Local,
}

/// One check to run at one commit, whatever has changed.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct RunRequest {
    /// One name starts one run, however often it is requested.
    pub name: String,
    pub check: CheckId,
    pub inputs: InputValues,
    pub head: Sha,
    /// The default branch.
    pub branch: Branch,
    /// The default branch's tip when the run was requested. The policy is read from there.
    pub policy_commit: Sha,
}

/// What a probe is to do, besides its check and its commit.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ProbeOrder {
    pub search: BisectionId,
    pub cell: MatrixCell,
    /// The tests or series that matter. Empty if all do.
    pub names: Vec<String>,
    pub runs: u32,
    /// Its scripts are told that it is a scheduled run, like the one that met the symptoms.
    pub is_scheduled: bool,
}

impl RunRequest {
    /// Runs the check at the default branch's tip, with its default inputs.
    pub fn at_tip(name: String, check: &CheckId, branch: &Branch, tip: &Sha) -> Self {
        Self {
            name,
            check: check.clone(),
            inputs: InputValues::new(),
            head: tip.clone(),
            branch: branch.clone(),
            policy_commit: tip.clone(),
        }
    }
}

impl RunReason {
    /// What scripts and the dashboard's JSON call it.
    pub fn event(&self) -> EventName {
        match self {
            Self::PullRequest { .. } | Self::Local => EventName::PullRequest,
            Self::Command { .. } => EventName::Command,
            Self::MergeGroup { .. } => EventName::MergeGroup,
            Self::Push { .. } => EventName::Push,
            Self::Schedule { .. } | Self::Confirmation { .. } => EventName::Schedule,
            Self::Probe { order, .. } if order.is_scheduled => EventName::Schedule,
            Self::Manual { .. } | Self::Release { .. } | Self::Probe { .. } => EventName::Manual,
        }
    }

    pub fn request(&self) -> Option<&RunRequest> {
        match self {
            Self::Schedule { request }
            | Self::Confirmation { request }
            | Self::Manual { request, .. }
            | Self::Probe { request, .. }
            | Self::Release { request, .. } => Some(request),
            _ => None,
        }
    }

    pub fn probe(&self) -> Option<&ProbeOrder> {
        match self {
            Self::Probe { order, .. } => Some(order),
            _ => None,
        }
    }

    pub fn pull_request(&self) -> Option<PrNumber> {
        match self {
            Self::PullRequest { number } => Some(*number),
            Self::Command { pull_request } => *pull_request,
            _ => None,
        }
    }

    pub fn is_push(&self) -> bool {
        matches!(self, Self::Push { .. })
    }

    pub fn is_merge_group(&self) -> bool {
        matches!(self, Self::MergeGroup { .. })
    }

    /// Whether it is about a commit that has landed, not about a change that is proposed.
    pub fn is_on_a_branch(&self) -> bool {
        self.event().is_on_a_branch()
    }

    /// Whether the gate chooses the checks, and a roll-up stands for them.
    pub fn is_gated(&self) -> bool {
        self.request().is_none()
    }

    /// Which key under `on` the gate goes by. `None` if the gate has no say.
    pub fn gate_trigger(&self, target: &Branch) -> Option<GateTrigger> {
        if !self.is_gated() {
            return None;
        }
        if self.is_push() {
            return Some(GateTrigger::Push { branch: Some(target.clone()) });
        }
        if self.is_merge_group() {
            return Some(GateTrigger::MergeGroup { target: Some(target.clone()) });
        }
        Some(GateTrigger::PullRequest { target: Some(target.clone()) })
    }

    /// The reason of a job that this change has only because someone asked for it.
    pub fn when_out_of_scope(&self) -> Self {
        match self {
            Self::PullRequest { .. } | Self::Local => {
                Self::Command { pull_request: self.pull_request() }
            }
            _ => self.clone(),
        }
    }

    /// Keeps apart the check runs of a commit that is both a pull request's head and a branch's tip.
    /// A probe has no check run.
    pub fn check_run_suffix(&self) -> String {
        if !self.is_on_a_branch() || self.probe().is_some() {
            return String::new();
        }
        format!(" [{}]", self.event().as_str())
    }

    pub fn rollup_name(&self) -> String {
        format!("{ROLLUP_NAME}{}", self.check_run_suffix())
    }

    pub fn change_key(&self) -> ChangeKey {
        match self {
            Self::PullRequest { number } | Self::Command { pull_request: Some(number) } => {
                ChangeKey::pull_request(*number)
            }
            Self::MergeGroup { head, .. } => ChangeKey::merge_group(head),
            Self::Push { branch, after, .. } => ChangeKey::push(after, branch),
            _ => ChangeKey::request(self.request().map_or("local", |request| &request.name)),
        }
    }

    /// The point that a benchmark of `commit` adds to its history.
    pub fn history_point(&self, commit: &Sha, time: Timestamp) -> HistoryPoint {
        if let Self::Release { tag, .. } = self {
            return HistoryPoint::new(tag, PointKind::Release, Some(commit.clone()), Some(time));
        }
        let label = format!("{}-{}", time.strftime("%F"), commit.short());
        HistoryPoint::new(&label, PointKind::Daily, Some(commit.clone()), Some(time))
    }

    /// The change's place in the server's own queue.
    pub fn work_priority(&self) -> WorkPriority {
        if self.is_merge_group() { WorkPriority::MergeQueue } else { WorkPriority::Normal }
    }

    /// A job goes ahead of those that have waited up to this much longer for a runner. The lead is
    /// limited so that no job starves.
    pub fn lead_in_line(&self) -> Duration {
        if self.is_merge_group() { Duration::from_hours(2) } else { Duration::ZERO }
    }
}
