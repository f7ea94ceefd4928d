//! Which cells a change has, and where each stands.

use jiff::Timestamp;

use super::{CellState, CellStatus};
use crate::{
    change::{
        BranchState, ChangeState, CheckOverride, HoldReason, JobCellIndex, LoadedPolicy,
        OverrideScope,
    },
    check_run::{CheckConclusion, CheckRunState},
    job::{AbortReason, CellKey, CellResult, JobCell, JobContext, JobSpec, JobState},
    model::{CheckKind, Digest, EventName},
    policy::{Check, CheckWork, DEFAULT_QUEUE_TIMEOUT, InputValues, Policy, TemplatePiece},
};

/// Inputs longer than this are shortened in a check run's name.
const MAX_INPUTS_IN_NAME: usize = 80;

/// A row with what it takes to give it a job.
pub struct PlannedCell<'a> {
    pub row: CellStatus,
    pub check: &'a Check,
    pub occasion: JobContext,
}

impl PlannedCell<'_> {
    pub fn work_digest(&self) -> Digest {
        JobSpec::work_digest(self.check, &self.row.slot.cell, &self.row.slot.inputs, &self.occasion)
    }

    pub fn new_part(&self) -> JobCell {
        let CellStatus { slot, name, default_inputs, .. } = &self.row;
        let workflow_job = match &self.check.work {
            CheckWork::Workflow(workflow) => workflow.job.as_ref(),
            CheckWork::Exec(_) => None,
        };
        let values = self.occasion.values("", &slot.cell, &slot.inputs);
        let workflow_job = workflow_job.map(|job| job.fill(&values));
        JobCell {
            slot: slot.clone(),
            name: name.clone(),
            definition: Digest::of(&(self.work_digest(), &self.check.kind, &workflow_job)),
            kind: self.check.kind.clone(),
            default_inputs: *default_inputs,
            workflow_job,
            ending: None,
            rerun: false,
        }
    }
}

impl ChangeState {
    pub fn planned_cells(&self, now: Timestamp) -> Vec<PlannedCell<'_>> {
        let mut all = Vec::new();
        if !self.standing.open || self.needs_gate() {
            return all;
        }
        let own = self.own_policy.as_ref().and_then(LoadedPolicy::policy);
        for (policy, own_policy) in [(self.policy.policy(), false), (own, true)] {
            let Some(policy) = policy else { continue };
            for check in policy.checks.values() {
                for inputs in self.input_sets(check, own_policy) {
                    for cell in &check.cells {
                        let (check_id, cell, inputs) =
                            (check.id.clone(), cell.clone(), inputs.clone());
                        let slot = CellKey { check: check_id, cell, inputs, own_policy };
                        all.push(self.planned(policy, check, slot, &all, now));
                    }
                }
            }
        }
        all
    }

    /// The defaults if the gate reports on the check, and whatever has been asked for.
    fn input_sets(&self, check: &Check, own_policy: bool) -> Vec<InputValues> {
        let reported = !own_policy && self.scope(check).is_some_and(|scope| scope.is_reported());
        let mut sets = Vec::from_iter(reported.then(|| check.default_inputs()));
        for request in &self.revision.requests {
            // Held against the policy again, as that may have changed since it was asked.
            if (&request.check, request.own_policy) == (&check.id, own_policy)
                && let Ok(inputs) = check.resolve_inputs(&request.inputs)
                && !sets.contains(&inputs)
            {
                sets.push(inputs);
            }
        }
        sets
    }

    fn scope(&self, check: &Check) -> Option<&crate::gate::CheckScope> {
        self.revision.decision()?.checks.get(&check.id)
    }

    fn planned<'a>(
        &self,
        policy: &Policy,
        check: &'a Check,
        slot: CellKey,
        earlier: &[PlannedCell<'_>],
        now: Timestamp,
    ) -> PlannedCell<'a> {
        let default_inputs = slot.inputs == check.default_inputs();
        let scope = self.scope(check).filter(|_| default_inputs && !slot.own_policy);
        let in_scope = scope.is_some_and(|scope| scope.runs());
        let requested = self.revision.requests.iter().any(|request| {
            (&request.check, request.own_policy) == (&slot.check, slot.own_policy)
                && check.resolve_inputs(&request.inputs).is_ok_and(|inputs| inputs == slot.inputs)
        });
        let event = match self.standing.event {
            EventName::PullRequest if !in_scope => EventName::Command,
            event => event,
        };
        let row = CellStatus {
            name: self.row_name(check, &slot),
            inherited: self.earlier_push.as_ref().and_then(|push| push.result_to_inherit(&slot)),
            is_resumed: false,
            slot,
            required: check.required && scope.is_some_and(|scope| scope.is_reported()),
            requested,
            default_inputs,
            status: CellState::OutOfScope,
            part: None,
            overridden: None,
        };
        let mut planned = PlannedCell { row, check, occasion: self.occasion(policy, event) };
        if !in_scope && !requested {
            let kept = self.kept_status(&planned, now);
            planned.row.is_resumed = kept.is_none();
            planned.row.status = kept.unwrap_or(CellState::Starting);
        }
        if in_scope || requested || planned.row.is_resumed {
            (planned.row.status, planned.row.part) = self.status(&planned, earlier);
            planned.row.overridden = self.override_of(&planned.row).cloned();
        }
        planned
    }

    /// The status of a cell that is out of scope, or `None` if it must run all the same.
    fn kept_status(&self, planned: &PlannedCell<'_>, now: Timestamp) -> Option<CellState> {
        // Once it has a job of its own, that decides, whatever becomes of the earlier push.
        if self.earlier_push.is_some() && !self.attempts_at(&planned.new_part()).is_empty() {
            return None;
        }
        let Some(inherited) = &planned.row.inherited else { return Some(CellState::OutOfScope) };
        let may_be_mended = self.revision.decision().is_some_and(|it| it.touches_policy);
        match inherited.result.state {
            BranchState::Red if !may_be_mended => Some(CellState::StillRed),
            BranchState::Pending if now < self.end_of_wait_for_earlier_push(planned.check) => {
                Some(CellState::AwaitsEarlierPush)
            }
            _ => None,
        }
    }

    /// By then a job of the earlier push has had all the time that it may take.
    pub(super) fn end_of_wait_for_earlier_push(&self, check: &Check) -> Timestamp {
        let in_line = check.runner.as_ref().map_or(DEFAULT_QUEUE_TIMEOUT, |it| it.queue_timeout);
        self.revision.since + in_line + check.timeout
    }

    fn row_name(&self, check: &Check, slot: &CellKey) -> String {
        let mut name = check.cell_name(&slot.cell);
        let defaults = check.default_inputs();
        let chosen = slot.inputs.iter().filter(|(key, value)| defaults.get(*key) != Some(value));
        let chosen =
            chosen.map(|(key, value)| format!("{key}={value}")).collect::<Vec<_>>().join(" ");
        if chosen.len() > MAX_INPUTS_IN_NAME {
            let start = &chosen[..chosen.floor_char_boundary(MAX_INPUTS_IN_NAME)];
            name += &format!(" [{start}… {}]", &Digest::of(&slot.inputs).as_str()[..8]);
        } else if !chosen.is_empty() {
            name += &format!(" [{chosen}]");
        }
        name + if slot.own_policy { " [preview]" } else { self.name_suffix() }
    }

    /// Keeps the runs of a commit that is both a pull request's head and a branch's tip apart.
    pub(super) fn name_suffix(&self) -> &'static str {
        match self.standing.event {
            EventName::Push => " [push]",
            EventName::Schedule => " [schedule]",
            EventName::Manual => " [manual]",
            EventName::PullRequest | EventName::MergeGroup | EventName::Command => "",
        }
    }

    fn status(
        &self,
        wanted: &PlannedCell<'_>,
        earlier: &[PlannedCell<'_>],
    ) -> (CellState, Option<JobCellIndex>) {
        if let Some(hold) = self.trust_hold(wanted.check, &wanted.row.slot, &wanted.occasion) {
            return (CellState::Held(hold), None);
        }
        if let Some(at) = self.standing_part(&wanted.new_part()) {
            let job = &self.jobs[at.job];
            let status = match (&job.parts[at.part].ending, job.phase) {
                (Some(ending), _) => CellState::Ended(ending.clone()),
                (None, JobState::Queued { place: Some(place) }) => CellState::InLine { place },
                (None, JobState::Running { .. }) => CellState::Running,
                (None, _) => CellState::AwaitingRunner,
            };
            return (status, Some(at));
        }
        let status =
            self.start_hold(wanted).map(CellState::Held).or_else(|| needs(wanted, earlier));
        (status.unwrap_or(CellState::Starting), None)
    }

    fn start_hold(
        &self,
        PlannedCell { row, check, occasion }: &PlannedCell<'_>,
    ) -> Option<HoldReason> {
        let skips_drafts = check.on.pull_request.as_ref().is_some_and(|on| !on.drafts);
        let compares = matches!(check.kind, CheckKind::Benchmark { .. })
            || matches!(&check.work, CheckWork::Workflow(workflow)
                if workflow.inputs.values().any(|value| value.uses(&TemplatePiece::BaseSha)));
        if let Some(by) = &self.revision.cancelled_by {
            Some(HoldReason::Cancelled(by.clone()))
        } else if self.standing.draft && skips_drafts && !row.requested {
            Some(HoldReason::Draft)
        } else if compares && occasion.base.is_none() && !occasion.event.is_on_a_branch() {
            Some(HoldReason::NoBase)
        } else {
            None
        }
    }

    /// This revision's parts that did the same work as `like`, oldest first.
    pub fn attempts_at(&self, like: &JobCell) -> Vec<JobCellIndex> {
        let parts = self.current_jobs().flat_map(|(job, found)| {
            found
                .parts
                .iter()
                .enumerate()
                .map(move |(part, found)| (JobCellIndex { job, part }, found))
        });
        parts
            .filter(|(_, part)| part.slot == like.slot && part.definition == like.definition)
            .map(|(at, _)| at)
            .collect()
    }

    pub fn part(&self, at: JobCellIndex) -> &JobCell {
        &self.jobs[at.job].parts[at.part]
    }

    /// The newest part for this work, unless a new job is due.
    fn standing_part(&self, wanted: &JobCell) -> Option<JobCellIndex> {
        let attempts = self.attempts_at(wanted);
        let newest = self.part(*attempts.last()?);
        let again = match (&newest.ending, &newest.kind) {
            (Some(CellResult::Stopped(AbortReason::Obsolete)), _) => true,
            (Some(CellResult::Judged(summary)), CheckKind::Benchmark { rules, .. }) => {
                summary.wants_more_rounds && attempts.len() < rules.max_rounds as usize
            }
            _ => false,
        };
        attempts.last().copied().filter(|_| !again && !newest.rerun)
    }

    /// The newest results that were asked for at an earlier revision, and not again since.
    pub fn stale_results(&self, rows: &[CellStatus]) -> Vec<JobCellIndex> {
        const KEPT: usize = 5;
        let mut stale = Vec::new();
        let earlier =
            self.jobs.iter().enumerate().filter(|(_, job)| job.revision != self.revision.number);
        for (job, found) in earlier.rev().filter(|(_, job)| job.event == EventName::Command) {
            for (part, found) in found.parts.iter().enumerate() {
                let is_replaced =
                    rows.iter().any(|row| row.slot == found.slot && row.part.is_some())
                        || stale.iter().any(|at| self.part(*at).slot == found.slot);
                if matches!(found.ending, Some(CellResult::Judged(_))) && !is_replaced {
                    stale.push(JobCellIndex { job, part });
                }
            }
        }
        stale.truncate(KEPT);
        stale
    }

    fn override_of(&self, row: &CellStatus) -> Option<&CheckOverride> {
        if !row.default_inputs || row.slot.own_policy || row.status.state().is_green() {
            return None;
        }
        let is_row = |check, cell| (check, cell) == (&row.slot.check, &row.slot.cell);
        self.revision.overrides.iter().rev().find(|granted| match &granted.covers {
            OverrideScope::Rollup => false,
            OverrideScope::Cell { check, cell } => is_row(check, cell),
            OverrideScope::Regression { check, cell } => {
                is_row(check, cell) && row.status.is_regression()
            }
            OverrideScope::Removal { check, cell } => {
                is_row(check, cell) && row.status.is_removal()
            }
        })
    }
}

/// `None` if every need is met. One without a row is out of scope, and so met.
fn needs(wanted: &PlannedCell<'_>, earlier: &[PlannedCell<'_>]) -> Option<CellState> {
    let needed = earlier.iter().map(|planned| &planned.row).filter(|row| {
        wanted.check.needs.contains(&row.slot.check)
            && row.default_inputs
            && row.slot.own_policy == wanted.row.slot.own_policy
    });
    let (red, pending): (Vec<&CellStatus>, Vec<&CellStatus>) =
        needed.filter(|row| !row.state().is_green()).partition(|row| row.state().is_red());
    let names = |rows: &[&CellStatus]| rows.iter().map(|row| row.name.clone()).collect();
    if !red.is_empty() {
        let awaits_person = CheckRunState::Completed(CheckConclusion::ActionRequired);
        let withheld = red.iter().all(|row| row.state() == awaits_person);
        return Some(CellState::Blocked { by: names(&red), withheld });
    }
    (!pending.is_empty()).then(|| CellState::Needs(names(&pending)))
}
