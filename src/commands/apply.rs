//! Applying commands and buttons, under one set of rules. They change facts; the plan does the rest.

use itertools::Itertools as _;
use jiff::Timestamp;

use super::{
    command::{CheckSelection, SlashCommand},
    grammar,
    overrides::overrides_to_grant,
    request::{ButtonPress, CommandAnswer, CommandInput, CommandRefusal, CommandRequest},
    select,
    select::RunVerb,
};
use crate::{
    change::{ChangeState, CheckOverride, CheckRequest, LoadedPolicy},
    check_run::CheckButton,
    job::{AbortReason, CellKey, JobEvent},
    model::{RunAllReason, Sha},
    plan::{CellState, CellStatus, HoldReason, cell_statuses},
    policy::{InputValues, MatrixCell, Policy, RepoRole},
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
        if matches!(self.change.policy, LoadedPolicy::Absent) {
            return Err(CommandRefusal::NoPolicy);
        }
        if *command != SlashCommand::Help {
            self.require_writer_and_open_change()?;
        }
        match command {
            SlashCommand::Help => self.policy().map(|_| CommandAnswer::Help),
            SlashCommand::Test(selection) => self.run_selected(RunVerb::Test, selection),
            SlashCommand::Bench(selection) => self.run_selected(RunVerb::Bench, selection),
            SlashCommand::Retest => self.rerun(is_not_green),
            SlashCommand::Cancel => {
                self.require_current_revision()?;
                self.cancel()
            }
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
        let mut cells = self.cells();
        cells.retain(|cell| cell.check_run_name() == name || cell.name == *name);
        // A check run that is no cell's is the roll-up.
        let Some(CellStatus { key, shared_name, .. }) = cells.first().cloned() else {
            return self.rerun(is_not_green);
        };
        // Of a matrix with failures, only those run again.
        if cells.iter().any(is_not_green) {
            cells.retain(is_not_green);
        }
        // A cell's own check run asks for that cell alone.
        let cell = if shared_name.is_none() { named_cell(&key) } else { None };
        self.add_request(CheckRequest {
            check: key.check,
            inputs: key.inputs,
            own_policy: key.own_policy,
            cell,
        });
        self.rerun(|cell| cells.iter().any(|chosen| chosen.key == cell.key))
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

    /// A comment names no commit, so one that may be about an earlier head grants and
    /// cancels nothing.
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
            for cell in select::selected_cells(&policy.checks[&check], selection) {
                requests.push(CheckRequest {
                    check: check.clone(),
                    inputs: inputs.clone(),
                    own_policy,
                    cell,
                });
            }
        }
        for request in &requests {
            self.add_request(request.clone());
        }
        self.rerun(|CellStatus { key, .. }| {
            key.own_policy == own_policy
                && requests
                    .iter()
                    .any(|request| request.check == key.check && request.covers(&key.matrix))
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
        for CellStatus { name, state, job, key, to_repeat, .. } in cells {
            match (state, job) {
                (CellState::StillRed, _) => {
                    self.add_request(CheckRequest {
                        cell: None,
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
                (CellState::Ended(_), Some(_)) => {
                    self.change.request_rerun(&to_repeat);
                    started.push(name);
                }
                (CellState::InParts(_), _) | (_, Some(_)) => under_way.push(name),
                (_, None) => started.push(name),
            }
        }
        self.forget_failed_fetch();
        // The target may have been mended since.
        self.change.revision.drop_preview(self.now);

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
        revision.is_backlog = false;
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

    fn grant_override(&mut self, name: &str, reason: &str) -> CommandResult {
        let granted =
            overrides_to_grant(name, self.role, self.change.policy.policy(), self.cells())?;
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

    fn approve(&mut self, commit: &Sha) -> CommandResult {
        if !self.change.is_fork {
            return Err(CommandRefusal::NotAFork);
        }
        if *commit != self.change.revision.head {
            return Err(CommandRefusal::OtherCommit);
        }
        self.wake();
        // The preview may have been chosen long ago, only to look for a result to reuse.
        if self.change.policy.policy().is_some_and(Policy::has_reuse) {
            self.change.revision.drop_preview(self.now);
        }
        self.change.revision.approved_by = Some(self.request.by.clone());
        Ok(CommandAnswer::Approved)
    }
}

fn is_not_green(cell: &CellStatus) -> bool {
    !cell.check_run_state().is_green()
}

/// `None` for the one cell of a check without a matrix.
fn named_cell(key: &CellKey) -> Option<MatrixCell> {
    (!key.matrix.is_empty()).then(|| key.matrix.clone())
}
