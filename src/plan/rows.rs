//! Which cells a change has, and where each stands.

use jiff::Timestamp;

use super::{
    BranchState, Case, CheckState, Conclusion, Covers, Dispatch, Ending, Hold, Occasion, Override,
    Part, PartRef, Phase, Row, Slot, Status, Stop,
};
use crate::{
    model::{Digest, Event, Kind},
    policy::{Check, DEFAULT_QUEUE_TIMEOUT, Inputs, Piece, Policy, Work},
};

/// Inputs longer than this are shortened in a check run's name.
const MAX_INPUTS_IN_NAME: usize = 80;

/// A row with what it takes to give it a job.
pub(super) struct Candidate<'a> {
    pub row: Row,
    pub check: &'a Check,
    pub occasion: Occasion,
}

impl Candidate<'_> {
    pub fn work_digest(&self) -> Digest {
        Dispatch::work_digest(
            self.check,
            &self.row.slot.cell,
            &self.row.slot.inputs,
            &self.occasion,
        )
    }

    pub fn new_part(&self) -> Part {
        let Row { slot, name, default_inputs, .. } = &self.row;
        let workflow_job = match &self.check.work {
            Work::Workflow(workflow) => workflow.job.as_ref(),
            Work::Exec(_) => None,
        };
        let values = self.occasion.values("", &slot.cell, &slot.inputs);
        let workflow_job = workflow_job.map(|job| job.fill(&values));
        Part {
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

impl Case {
    pub(super) fn candidates(&self, now: Timestamp) -> Vec<Candidate<'_>> {
        let mut all = Vec::new();
        if !self.standing.open || self.needs_gate() {
            return all;
        }
        let own = self.own_rules.as_ref().and_then(super::Rules::policy);
        for (policy, own_policy) in [(self.rules.policy(), false), (own, true)] {
            let Some(policy) = policy else { continue };
            for check in policy.checks.values() {
                for inputs in self.input_sets(check, own_policy) {
                    for cell in &check.cells {
                        let (check_id, cell, inputs) =
                            (check.id.clone(), cell.clone(), inputs.clone());
                        let slot = Slot { check: check_id, cell, inputs, own_policy };
                        all.push(self.candidate(policy, check, slot, &all, now));
                    }
                }
            }
        }
        all
    }

    /// The defaults if the gate reports on the check, and whatever has been asked for.
    fn input_sets(&self, check: &Check, own_policy: bool) -> Vec<Inputs> {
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

    fn scope(&self, check: &Check) -> Option<&crate::gate::Scope> {
        self.revision.decision()?.checks.get(&check.id)
    }

    fn candidate<'a>(
        &self,
        policy: &Policy,
        check: &'a Check,
        slot: Slot,
        earlier: &[Candidate<'_>],
        now: Timestamp,
    ) -> Candidate<'a> {
        let default_inputs = slot.inputs == check.default_inputs();
        let scope = self.scope(check).filter(|_| default_inputs && !slot.own_policy);
        let in_scope = scope.is_some_and(|scope| scope.runs());
        let requested = self.revision.requests.iter().any(|request| {
            (&request.check, request.own_policy) == (&slot.check, slot.own_policy)
                && check.resolve_inputs(&request.inputs).is_ok_and(|inputs| inputs == slot.inputs)
        });
        let event = match self.standing.event {
            Event::PullRequest if !in_scope => Event::Command,
            event => event,
        };
        let row = Row {
            name: self.row_name(check, &slot),
            inherited: self.earlier_push.as_ref().and_then(|push| push.bequest(&slot)),
            is_resumed: false,
            slot,
            required: check.required && scope.is_some_and(|scope| scope.is_reported()),
            requested,
            default_inputs,
            status: Status::OutOfScope,
            part: None,
            overridden: None,
        };
        let mut candidate = Candidate { row, check, occasion: self.occasion(policy, event) };
        if !in_scope && !requested {
            let kept = self.kept_status(&candidate, now);
            candidate.row.is_resumed = kept.is_none();
            candidate.row.status = kept.unwrap_or(Status::Starting);
        }
        if in_scope || requested || candidate.row.is_resumed {
            (candidate.row.status, candidate.row.part) = self.status(&candidate, earlier);
            candidate.row.overridden = self.override_of(&candidate.row).cloned();
        }
        candidate
    }

    /// The status of a cell that is out of scope, or `None` if it must run all the same.
    fn kept_status(&self, candidate: &Candidate<'_>, now: Timestamp) -> Option<Status> {
        // Once it has a job of its own, that decides, whatever becomes of the earlier push.
        if self.earlier_push.is_some() && !self.parts_like(&candidate.new_part()).is_empty() {
            return None;
        }
        let Some(inherited) = &candidate.row.inherited else { return Some(Status::OutOfScope) };
        let may_be_mended = self.revision.decision().is_some_and(|it| it.touches_policy);
        match inherited.result.state {
            BranchState::Red if !may_be_mended => Some(Status::StillRed),
            BranchState::Pending if now < self.end_of_wait_for_earlier_push(candidate.check) => {
                Some(Status::AwaitsEarlierPush)
            }
            _ => None,
        }
    }

    /// By then a job of the earlier push has had all the time that it may take.
    pub(super) fn end_of_wait_for_earlier_push(&self, check: &Check) -> Timestamp {
        let in_line = check.runner.as_ref().map_or(DEFAULT_QUEUE_TIMEOUT, |it| it.queue_timeout);
        self.revision.since + in_line + check.timeout
    }

    fn row_name(&self, check: &Check, slot: &Slot) -> String {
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
            Event::Push => " [push]",
            Event::Schedule => " [schedule]",
            Event::Manual => " [manual]",
            Event::PullRequest | Event::MergeGroup | Event::Command => "",
        }
    }

    fn status(
        &self,
        wanted: &Candidate<'_>,
        earlier: &[Candidate<'_>],
    ) -> (Status, Option<PartRef>) {
        if let Some(hold) = self.trust_hold(wanted.check, &wanted.row.slot, &wanted.occasion) {
            return (Status::Held(hold), None);
        }
        if let Some(at) = self.standing_part(&wanted.new_part()) {
            let job = &self.jobs[at.job];
            let status = match (&job.parts[at.part].ending, job.phase) {
                (Some(ending), _) => Status::Ended(ending.clone()),
                (None, Phase::Queued { place: Some(place) }) => Status::InLine { place },
                (None, Phase::Running { .. }) => Status::Running,
                (None, _) => Status::AwaitingRunner,
            };
            return (status, Some(at));
        }
        let status = self.start_hold(wanted).map(Status::Held).or_else(|| needs(wanted, earlier));
        (status.unwrap_or(Status::Starting), None)
    }

    fn start_hold(&self, Candidate { row, check, occasion }: &Candidate<'_>) -> Option<Hold> {
        let skips_drafts = check.on.pull_request.as_ref().is_some_and(|on| !on.drafts);
        let compares = matches!(check.kind, Kind::Benchmark { .. })
            || matches!(&check.work, Work::Workflow(workflow)
                if workflow.inputs.values().any(|value| value.uses(&Piece::BaseSha)));
        if let Some(by) = &self.revision.cancelled_by {
            Some(Hold::Cancelled(by.clone()))
        } else if self.standing.draft && skips_drafts && !row.requested {
            Some(Hold::Draft)
        } else if compares && occasion.base.is_none() && !occasion.event.is_on_a_branch() {
            Some(Hold::NoBase)
        } else {
            None
        }
    }

    /// This revision's parts that did the same work as `like`, oldest first.
    pub fn parts_like(&self, like: &Part) -> Vec<PartRef> {
        let parts = self.current_jobs().flat_map(|(job, found)| {
            found.parts.iter().enumerate().map(move |(part, found)| (PartRef { job, part }, found))
        });
        parts
            .filter(|(_, part)| part.slot == like.slot && part.definition == like.definition)
            .map(|(at, _)| at)
            .collect()
    }

    pub fn part(&self, at: PartRef) -> &Part {
        &self.jobs[at.job].parts[at.part]
    }

    /// The newest part for this work, unless a new job is due.
    fn standing_part(&self, wanted: &Part) -> Option<PartRef> {
        let attempts = self.parts_like(wanted);
        let newest = self.part(*attempts.last()?);
        let again = match (&newest.ending, &newest.kind) {
            (Some(Ending::Stopped(Stop::Obsolete)), _) => true,
            (Some(Ending::Judged(gist)), Kind::Benchmark { rules, .. }) => {
                gist.wants_more_rounds && attempts.len() < rules.max_rounds as usize
            }
            _ => false,
        };
        attempts.last().copied().filter(|_| !again && !newest.rerun)
    }

    fn override_of(&self, row: &Row) -> Option<&Override> {
        if !row.default_inputs || row.slot.own_policy || row.status.state().is_green() {
            return None;
        }
        let is_row = |check, cell| (check, cell) == (&row.slot.check, &row.slot.cell);
        self.revision.overrides.iter().rev().find(|granted| match &granted.covers {
            Covers::Rollup => false,
            Covers::Cell { check, cell } => is_row(check, cell),
            Covers::Regression { check, cell } => is_row(check, cell) && row.status.is_regression(),
            Covers::Removal { check, cell } => is_row(check, cell) && row.status.is_removal(),
        })
    }
}

/// `None` if every need is met. One without a row is out of scope, and so met.
fn needs(wanted: &Candidate<'_>, earlier: &[Candidate<'_>]) -> Option<Status> {
    let needed = earlier.iter().map(|candidate| &candidate.row).filter(|row| {
        wanted.check.needs.contains(&row.slot.check)
            && row.default_inputs
            && row.slot.own_policy == wanted.row.slot.own_policy
    });
    let (red, pending): (Vec<&Row>, Vec<&Row>) =
        needed.filter(|row| !row.state().is_green()).partition(|row| row.state().is_red());
    let names = |rows: &[&Row]| rows.iter().map(|row| row.name.clone()).collect();
    if !red.is_empty() {
        let awaits_person = CheckState::Completed(Conclusion::ActionRequired);
        let withheld = red.iter().all(|row| row.state() == awaits_person);
        return Some(Status::Blocked { by: names(&red), withheld });
    }
    (!pending.is_empty()).then(|| Status::Needs(names(&pending)))
}
