//! Applying commands and buttons, under one set of rules. They change facts; the plan does the rest.

use itertools::Itertools as _;
use jiff::Timestamp;

use super::{
    command::{CheckSelection, SlashCommand},
    grammar,
    request::{ButtonPress, CommandAnswer, CommandInput, CommandRefusal, CommandRequest},
    select,
    select::RunVerb,
};
use crate::{
    change::{ChangeState, CheckOverride, CheckRequest, LoadedPolicy, OverrideScope},
    check_run::CheckButton,
    job::{AbortReason, CellKey, JobEvent},
    model::{ROLLUP_NAME, RunAllReason, Sha},
    plan::{CellState, CellStatus, HoldReason, cell_statuses},
    policy::{InputValues, Policy, RepoRole, nearest},
};

const ACCEPTED_BY_BUTTON: &str = "accepted with the button";

type CommandResult = Result<CommandAnswer, CommandRefusal>;

/// `role` is `None` for someone who may not write to the repository.
pub fn apply(
    change: &mut ChangeState,
    request: &CommandRequest,
    role: Option<RepoRole>,
    now: Timestamp,
) -> Vec<CommandAnswer> {
    let mut handler = CommandHandler { change, request, role, now };
    let results = match &request.input {
        CommandInput::Button { head, press } => vec![handler.press(head, press)],
        CommandInput::Comment(text) => grammar::parse(text)
            .into_iter()
            .map(|command| handler.command(&command.map_err(CommandRefusal::Syntax)?))
            .collect(),
    };
    results.into_iter().map(|result| result.unwrap_or_else(CommandAnswer::Refused)).collect()
}

impl CommandRequest {
    pub fn tries_own_policy(&self) -> bool {
        let CommandInput::Comment(text) = &self.input else { return false };
        grammar::parse(text).iter().flatten().any(|command| {
            matches!(command, SlashCommand::Test(chosen) | SlashCommand::Bench(chosen) if chosen.head_policy)
        })
    }
}

struct CommandHandler<'a> {
    change: &'a mut ChangeState,
    request: &'a CommandRequest,
    role: Option<RepoRole>,
    now: Timestamp,
}

impl CommandHandler<'_> {
    fn command(&mut self, command: &SlashCommand) -> CommandResult {
        if *command != SlashCommand::Help {
            self.require_writer_and_open_change()?;
        }
        match command {
            SlashCommand::Help => self.policy().map(|_| CommandAnswer::Help),
            SlashCommand::Test(selection) => self.run_selected(RunVerb::Test, selection),
            SlashCommand::Bench(selection) => self.run_selected(RunVerb::Bench, selection),
            SlashCommand::Retest => self.rerun(is_not_green),
            SlashCommand::Cancel => self.cancel(),
            SlashCommand::OkToTest { sha } => self.approve(sha),
            SlashCommand::Override { check, reason } => {
                self.require_current_revision()?;
                self.grant_override(check, reason)
            }
        }
    }

    fn press(&mut self, head: &Sha, press: &ButtonPress) -> CommandResult {
        self.require_writer_and_open_change()?;
        if *head != self.change.revision.head {
            return Err(CommandRefusal::OtherCommit);
        }
        if press.button == CheckButton::Approve {
            return self.approve(head);
        }
        let Some(name) = &press.check else {
            return self.rerun(|cell| cell.state != CellState::OutOfScope);
        };
        if matches!(press.button, CheckButton::Accept | CheckButton::AcceptRemoval) {
            return self.grant_override(name, ACCEPTED_BY_BUTTON);
        }
        // A check run that is no cell's is the roll-up.
        let Some(CellStatus { key, .. }) = self.cells().into_iter().find(|cell| cell.name == *name)
        else {
            return self.rerun(is_not_green);
        };
        self.add_request(CheckRequest {
            check: key.check.clone(),
            inputs: key.inputs.clone(),
            own_policy: key.own_policy,
        });
        self.rerun(|cell| cell.key == key)
    }

    fn cells(&self) -> Vec<CellStatus> {
        cell_statuses(self.change, self.now)
    }

    fn policy(&self) -> Result<&Policy, CommandRefusal> {
        self.change.policy.policy().ok_or(CommandRefusal::InvalidPolicy)
    }

    fn require_writer_and_open_change(&self) -> Result<(), CommandRefusal> {
        self.role.ok_or(CommandRefusal::Needs(RepoRole::Write))?;
        if self.change.is_open { Ok(()) } else { Err(CommandRefusal::Closed) }
    }

    /// A comment names no commit, so one that may be about an earlier head grants nothing.
    fn require_current_revision(&self) -> Result<(), CommandRefusal> {
        let is_current = self.request.at.as_second() >= self.change.revision.since.as_second();
        if is_current { Ok(()) } else { Err(CommandRefusal::Outdated) }
    }

    fn run_selected(&mut self, verb: RunVerb, selection: &CheckSelection) -> CommandResult {
        let own_policy = selection.head_policy;
        let policy = if own_policy {
            self.require_current_revision()?;
            self.change
                .own_policy
                .as_ref()
                .and_then(LoadedPolicy::policy)
                .ok_or(CommandRefusal::NoOwnPolicy)?
        } else {
            self.policy()?
        };
        let mut chosen =
            select::select(policy, verb, selection).map_err(CommandRefusal::Selection)?;
        if selection.checks.is_empty() && verb == RunVerb::Test {
            let target = self.change.revision.target.as_str().as_bytes();
            chosen.retain(|(id, _)| {
                let trigger = policy.checks[id].on.pull_request.as_ref();
                trigger.is_none_or(|trigger| trigger.branches.admits(target))
            });
        }
        let mut requests = Vec::new();
        for (check, mut inputs) in chosen.clone() {
            // A request is kept without the defaults, so that it follows the policy if those change.
            let defaults = policy.checks[&check].default_inputs();
            inputs.retain(|name, value| defaults.get(name) != Some(value));
            requests.push(CheckRequest { check, inputs, own_policy });
        }
        for request in requests {
            self.add_request(request);
        }
        self.rerun(|CellStatus { key, .. }| {
            key.own_policy == own_policy
                && chosen.iter().any(|(check, inputs)| *check == key.check && *inputs == key.inputs)
        })
    }

    fn add_request(&mut self, request: CheckRequest) {
        if !self.change.revision.requests.contains(&request) {
            self.change.revision.requests.push(request);
        }
    }

    fn rerun(&mut self, is_chosen: impl Fn(&CellStatus) -> bool) -> CommandResult {
        self.policy()?;
        let cells = self.cells().into_iter().filter(is_chosen).collect_vec();
        if self.wake() {
            return Ok(CommandAnswer::Woken);
        }
        if cells.is_empty() {
            return Err(CommandRefusal::NothingFailed);
        }
        let mut started = Vec::new();
        let mut under_way = Vec::new();
        let mut held = Vec::new();
        for CellStatus { name, state, job, key, .. } in cells {
            match (state, job) {
                (CellState::StillRed, _) => {
                    self.add_request(CheckRequest {
                        check: key.check,
                        inputs: InputValues::new(),
                        own_policy: false,
                    });
                    started.push(name);
                }
                (
                    CellState::Held(
                        hold
                        @ (HoldReason::Approval | HoldReason::ForksRefused | HoldReason::Draft),
                    ),
                    _,
                ) => {
                    held.push((name, hold));
                }
                (CellState::Ended(_), Some(at)) => {
                    self.change.jobs[at.job].cells[at.cell].is_rerun_requested = true;
                    started.push(name);
                }
                (_, Some(_)) => under_way.push(name),
                (_, None) => started.push(name),
            }
        }
        self.forget_failed_fetch();

        // Only now can it be told what still stands in the way, as a need may be running again too.
        let mut blocked = Vec::new();
        for CellStatus { name, state, .. } in self.cells() {
            let Some(index) = started.iter().position(|one| *one == name) else { continue };
            match state {
                CellState::Blocked { by, .. } => blocked.push((started.remove(index), by)),
                CellState::Held(hold) => held.push((started.remove(index), hold)),
                _ => {}
            }
        }
        Ok(CommandAnswer::Started { started, under_way, held, blocked })
    }

    /// Lifts what keeps every job back, and says whether the pull request was idle.
    fn wake(&mut self) -> bool {
        let revision = &mut self.change.revision;
        revision.cancelled_by = None;
        revision.last_asked = Some(self.now);
        std::mem::take(&mut revision.idle)
    }

    /// A rerun has the gate look again for a base that could not be fetched.
    fn forget_failed_fetch(&mut self) {
        let revision = &mut self.change.revision;
        let had_no_base = revision.decision().is_some_and(|decision| {
            decision.base.is_none()
                && matches!(decision.doubt, Some(RunAllReason::Unreadable { .. }))
        });
        if had_no_base {
            revision.gate = None;
        }
    }

    fn cancel(&mut self) -> CommandResult {
        let pending =
            self.cells().into_iter().filter(|cell| !cell.state.check_run_state().is_completed());
        let names = pending.map(|cell| cell.name).collect_vec();
        if names.is_empty() {
            return Err(CommandRefusal::NothingRunning);
        }
        let by = &self.request.by;
        self.change.revision.cancelled_by = Some(by.clone());
        for job in &mut self.change.jobs {
            job.apply(JobEvent::Abort(AbortReason::Command { by: by.clone() }), self.now);
        }
        Ok(CommandAnswer::Cancelled(names))
    }

    fn approve(&mut self, commit: &Sha) -> CommandResult {
        if !self.change.is_fork {
            return Err(CommandRefusal::NotAFork);
        }
        if *commit != self.change.revision.head {
            return Err(CommandRefusal::OtherCommit);
        }
        self.wake();
        self.change.revision.approved_by = Some(self.request.by.clone());
        Ok(CommandAnswer::Approved)
    }

    fn grant_override(&mut self, name: &str, reason: &str) -> CommandResult {
        let needed = self.policy().map_or(RepoRole::Admin, |policy| policy.override_needs);
        let mut granted = if name == ROLLUP_NAME {
            vec![(name.into(), OverrideScope::Rollup)]
        } else {
            self.cells_to_override(name)?
                .into_iter()
                .map(|cell| (cell.name.clone(), override_scope(cell)))
                .collect()
        };
        // Any writer may accept a slowdown or a removal.
        if needed == RepoRole::Admin && self.role != Some(RepoRole::Admin) {
            granted.retain(|(_, scope)| {
                matches!(scope, OverrideScope::Regression { .. } | OverrideScope::Removal { .. })
            });
        }
        if granted.is_empty() {
            return Err(CommandRefusal::Needs(needed));
        }
        let mut checks = Vec::new();
        for (check, scope) in granted {
            checks.push(check);
            self.change.revision.overrides.push(CheckOverride {
                scope,
                by: self.request.by.clone(),
                reason: reason.into(),
            });
        }
        Ok(CommandAnswer::Overridden { checks, reason: reason.into() })
    }

    /// The cells that go by `name` and are not green.
    fn cells_to_override(&self, name: &str) -> Result<Vec<CellStatus>, CommandRefusal> {
        let policy = self.policy()?;
        let mut cells = self.cells();
        cells.retain(CellStatus::may_be_overridden);
        let names = |cell: &CellStatus| {
            let check = &policy.checks[&cell.key.check];
            [check.id.to_string(), check.name.clone(), cell.name.clone()]
        };
        let known = cells.iter().flat_map(names).chain([ROLLUP_NAME.into()]).collect_vec();
        cells.retain(|cell| names(cell).iter().any(|known| known == name));
        if cells.is_empty() {
            let nearest = nearest(name, known.iter().map(String::as_str)).map(Into::into);
            return Err(CommandRefusal::NoSuchCheck { name: name.into(), nearest });
        }
        cells.retain(is_not_green);
        if cells.is_empty() {
            return Err(CommandRefusal::AlreadyGreen(name.into()));
        }
        Ok(cells)
    }
}

fn is_not_green(cell: &CellStatus) -> bool {
    !cell.check_run_state().is_green()
}

/// The narrowest override that makes the cell green.
fn override_scope(status: CellStatus) -> OverrideScope {
    let CellKey { check, matrix: cell, .. } = status.key;
    if status.state.is_regression() {
        OverrideScope::Regression { check, cell }
    } else if status.state.is_removal() {
        OverrideScope::Removal { check, cell }
    } else {
        OverrideScope::Cell { check, cell }
    }
}
