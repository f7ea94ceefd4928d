//! Commands and buttons, under one set of rules. They change facts; the plan does the rest.

use jiff::Timestamp;

use super::{ButtonPress, CommandAnswer, CommandInput, CommandRefusal, CommandRequest};
use crate::{
    change::{ChangeState, CheckOverride, CheckRequest, HoldReason, LoadedPolicy, OverrideScope},
    check_run::CheckButton,
    commands,
    commands::{CheckSelection, RunVerb, SlashCommand},
    job::AbortReason,
    model::{ROLLUP_NAME, RunAllReason, Sha},
    plan::{CellState, CellStatus},
    policy::{InputValues, RepoRole, nearest},
};

const ACCEPTED_BY_BUTTON: &str = "accepted with the button";

type CommandResult = Result<CommandAnswer, CommandRefusal>;

impl CommandRequest {
    pub fn tries_own_policy(&self) -> bool {
        let CommandInput::Comment(text) = &self.words else { return false };
        commands::parse(text).iter().flatten().any(|command| {
            matches!(command, SlashCommand::Test(chosen) | SlashCommand::Bench(chosen) if chosen.head_policy)
        })
    }
}

impl ChangeState {
    /// `role` is `None` for someone who may not write to the repository.
    pub fn obey(
        &mut self,
        ask: &CommandRequest,
        role: Option<RepoRole>,
        now: Timestamp,
    ) -> Vec<CommandAnswer> {
        let mut order = CommandHandler { change: self, ask, role, now };
        let obeyed = match &ask.words {
            CommandInput::Press { head, press } => vec![order.press(head, press)],
            CommandInput::Comment(text) => commands::parse(text)
                .into_iter()
                .map(|command| order.command(&command.map_err(CommandRefusal::Syntax)?))
                .collect(),
        };
        obeyed.into_iter().map(|answer| answer.unwrap_or_else(CommandAnswer::Refused)).collect()
    }

    fn rows(&self, now: Timestamp) -> Vec<CellStatus> {
        self.planned_cells(now).into_iter().map(|planned| planned.row).collect()
    }
}

struct CommandHandler<'a> {
    change: &'a mut ChangeState,
    ask: &'a CommandRequest,
    role: Option<RepoRole>,
    now: Timestamp,
}

impl CommandHandler<'_> {
    fn command(&mut self, command: &SlashCommand) -> CommandResult {
        if *command != SlashCommand::Help {
            self.admit()?;
        }
        match command {
            SlashCommand::Help => self
                .change
                .policy
                .policy()
                .map(|_| CommandAnswer::Help)
                .ok_or(CommandRefusal::InvalidPolicy),
            SlashCommand::Test(selection) => self.request(RunVerb::Test, selection),
            SlashCommand::Bench(selection) => self.request(RunVerb::Bench, selection),
            SlashCommand::Retest => self.rerun(|row| !row.state().is_green()),
            SlashCommand::Cancel => self.cancel(),
            SlashCommand::OkToTest { sha } => self.approve(sha),
            SlashCommand::Override { check, reason } => {
                self.require_current()?;
                self.grant(check, reason)
            }
        }
    }

    fn press(&mut self, head: &Sha, ButtonPress { button, check }: &ButtonPress) -> CommandResult {
        self.admit()?;
        if *head != self.change.revision.head {
            return Err(CommandRefusal::OtherCommit);
        }
        match (button, check) {
            (CheckButton::Approve, _) => self.approve(head),
            (CheckButton::Accept | CheckButton::AcceptRemoval, Some(name)) => {
                self.grant(name, ACCEPTED_BY_BUTTON)
            }
            (_, None) => self.rerun(|row| row.status != CellState::OutOfScope),
            (_, Some(name)) => {
                match self.change.rows(self.now).into_iter().find(|row| row.name == *name) {
                    Some(CellStatus { slot, .. }) => {
                        let (check, inputs, own_policy) =
                            (slot.check.clone(), slot.inputs.clone(), slot.own_policy);
                        self.add_request(CheckRequest { check, inputs, own_policy });
                        self.rerun(|row| row.slot == slot)
                    }
                    None => self.rerun(|row| !row.state().is_green()),
                }
            }
        }
    }

    fn admit(&self) -> Result<(), CommandRefusal> {
        self.role.ok_or(CommandRefusal::Needs(RepoRole::Write))?;
        if self.change.standing.open { Ok(()) } else { Err(CommandRefusal::Closed) }
    }

    /// A comment names no commit, so one that may be about an earlier head grants nothing.
    fn require_current(&self) -> Result<(), CommandRefusal> {
        let current = self.ask.at.as_second() >= self.change.revision.since.as_second();
        if current { Ok(()) } else { Err(CommandRefusal::Outdated) }
    }

    fn request(&mut self, verb: RunVerb, selection: &CheckSelection) -> CommandResult {
        let own_policy = selection.head_policy;
        let policy = if own_policy {
            self.require_current()?;
            self.change
                .own_policy
                .as_ref()
                .and_then(LoadedPolicy::policy)
                .ok_or(CommandRefusal::NoOwnPolicy)?
        } else {
            self.change.policy.policy().ok_or(CommandRefusal::InvalidPolicy)?
        };
        let mut chosen =
            commands::select(policy, verb, selection).map_err(CommandRefusal::Selection)?;
        if selection.checks.is_empty() && verb == RunVerb::Test {
            let target = self.change.revision.target.as_str().as_bytes();
            chosen.retain(|(id, _)| {
                policy.checks[id]
                    .on
                    .pull_request
                    .as_ref()
                    .is_none_or(|on| on.branches.admits(target))
            });
        }
        // Kept without the defaults, so that a request follows the policy if those change.
        let requests: Vec<CheckRequest> = chosen
            .iter()
            .map(|(check, inputs)| {
                let defaults = policy.checks[check].default_inputs();
                let mut inputs = inputs.clone();
                inputs.retain(|name, value| defaults.get(name) != Some(value));
                CheckRequest { check: check.clone(), inputs, own_policy }
            })
            .collect();
        requests.into_iter().for_each(|request| self.add_request(request));
        self.rerun(|CellStatus { slot, .. }| {
            slot.own_policy == own_policy
                && chosen
                    .iter()
                    .any(|(check, inputs)| (check, inputs) == (&slot.check, &slot.inputs))
        })
    }

    fn add_request(&mut self, request: CheckRequest) {
        if !self.change.revision.requests.contains(&request) {
            self.change.revision.requests.push(request);
        }
    }

    fn rerun(&mut self, chosen: impl Fn(&CellStatus) -> bool) -> CommandResult {
        if self.change.policy.policy().is_none() {
            return Err(CommandRefusal::InvalidPolicy);
        }
        let rows: Vec<CellStatus> = self.change.rows(self.now).into_iter().filter(chosen).collect();
        if self.wake() {
            return Ok(CommandAnswer::Woken);
        }
        if rows.is_empty() {
            return Err(CommandRefusal::NothingFailed);
        }
        let (mut started, mut under_way, mut withheld) = (Vec::new(), Vec::new(), Vec::new());
        for CellStatus { name, status, part, slot, .. } in rows {
            match (status, part) {
                (CellState::StillRed, _) => {
                    self.add_request(CheckRequest {
                        check: slot.check,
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
                    withheld.push((name, hold));
                }
                (CellState::Ended(_), Some(at)) => {
                    self.change.jobs[at.job].parts[at.part].rerun = true;
                    started.push(name);
                }
                (_, Some(_)) => under_way.push(name),
                (_, None) => started.push(name),
            }
        }
        self.forget_failed_fetch();
        // Only now can it be told what still stands in the way, as a need may be running again too.
        let mut blocked = Vec::new();
        for CellStatus { name, status, .. } in self.change.rows(self.now) {
            let Some(index) = started.iter().position(|one| *one == name) else { continue };
            match status {
                CellState::Blocked { by, .. } => blocked.push((started.remove(index), by)),
                CellState::Held(hold) => withheld.push((started.remove(index), hold)),
                _ => {}
            }
        }
        Ok(CommandAnswer::Started { started, under_way, withheld, blocked })
    }

    /// Lifts what keeps every job back, and says whether the pull request was idle.
    fn wake(&mut self) -> bool {
        let revision = &mut self.change.revision;
        revision.cancelled_by = None;
        revision.last_asked = Some(self.now);
        std::mem::take(&mut revision.idle)
    }

    /// A rerun is the occasion to look again for a base that could not be fetched.
    fn forget_failed_fetch(&mut self) {
        let revision = &mut self.change.revision;
        let had_no_base = revision.decision().is_some_and(|decision| {
            decision.base.is_none()
                && matches!(decision.doubt, Some(RunAllReason::Unreadable { .. }))
        });
        if had_no_base {
            revision.gated = None;
        }
    }

    fn cancel(&mut self) -> CommandResult {
        let pending =
            self.change.rows(self.now).into_iter().filter(|row| !row.status.state().is_completed());
        let names: Vec<String> = pending.map(|row| row.name).collect();
        if names.is_empty() {
            return Err(CommandRefusal::NothingRunning);
        }
        let by = self.ask.by.clone();
        self.change.revision.cancelled_by = Some(by.clone());
        let stop = AbortReason::Command { by };
        self.change.jobs.iter_mut().for_each(|job| job.stop(&stop, self.now));
        Ok(CommandAnswer::Cancelled(names))
    }

    fn approve(&mut self, commit: &Sha) -> CommandResult {
        if !self.change.standing.fork {
            return Err(CommandRefusal::NotAFork);
        }
        if *commit != self.change.revision.head {
            return Err(CommandRefusal::OtherCommit);
        }
        self.wake();
        self.change.revision.approved_by = Some(self.ask.by.clone());
        Ok(CommandAnswer::Approved)
    }

    fn grant(&mut self, name: &str, reason: &str) -> CommandResult {
        let needed =
            self.change.policy.policy().map_or(RepoRole::Admin, |policy| policy.override_needs);
        let may_override = needed == RepoRole::Write || self.role == Some(RepoRole::Admin);
        let covered = match name {
            ROLLUP_NAME => {
                Vec::from_iter(may_override.then(|| (name.into(), OverrideScope::Rollup)))
            }
            _ => self.cells_to_override(name, may_override)?,
        };
        if covered.is_empty() {
            return Err(CommandRefusal::Needs(needed));
        }
        let (checks, covered): (Vec<String>, Vec<OverrideScope>) = covered.into_iter().unzip();
        let granted =
            |covers| CheckOverride { covers, by: self.ask.by.clone(), reason: reason.into() };
        self.change.revision.overrides.extend(covered.into_iter().map(granted));
        Ok(CommandAnswer::Overridden { checks, reason: reason.into() })
    }

    /// The cells that go by `name` and are not green, as far as the asker may override them.
    fn cells_to_override(
        &self,
        name: &str,
        any: bool,
    ) -> Result<Vec<(String, OverrideScope)>, CommandRefusal> {
        let policy = self.change.policy.policy().ok_or(CommandRefusal::InvalidPolicy)?;
        let mut rows = self.change.rows(self.now);
        rows.retain(|row| row.default_inputs && !row.slot.own_policy);
        let names = |row: &'_ CellStatus| {
            let check = &policy.checks[&row.slot.check];
            [check.id.to_string(), check.name.clone(), row.name.clone()]
        };
        let known: Vec<String> = rows.iter().flat_map(names).chain([ROLLUP_NAME.into()]).collect();
        rows.retain(|row| names(row).iter().any(|known| known == name));
        if rows.is_empty() {
            let nearest = nearest(name, known.iter().map(String::as_str)).map(Into::into);
            return Err(CommandRefusal::NoSuchCheck { name: name.into(), nearest });
        }
        rows.retain(|row| !row.state().is_green());
        if rows.is_empty() {
            return Err(CommandRefusal::AlreadyGreen(name.into()));
        }
        let covered = rows.into_iter().filter_map(|CellStatus { name, slot, status, .. }| {
            let (check, cell) = (slot.check, slot.cell);
            if status.is_regression() {
                Some((name, OverrideScope::Regression { check, cell }))
            } else if status.is_removal() {
                Some((name, OverrideScope::Removal { check, cell }))
            } else {
                any.then_some((name, OverrideScope::Cell { check, cell }))
            }
        });
        Ok(covered.collect())
    }
}
