//! Commands and buttons, under one set of rules. They change facts; the plan does the rest.

use jiff::Timestamp;

use super::{
    Answer, Ask, Button, Case, Covers, Hold, Override, Press, Refusal, Request, Row, Rules, Status,
    Stop, Words,
};
use crate::{
    model::{Doubt, ROLLUP_NAME, Sha},
    policy::{Inputs, Role, nearest},
    slash::{self, Command, Selection, Verb},
};

const ACCEPTED_BY_BUTTON: &str = "accepted with the button";

type Obeyed = Result<Answer, Refusal>;

impl Ask {
    pub fn tries_own_policy(&self) -> bool {
        let Words::Comment(text) = &self.words else { return false };
        slash::parse(text).iter().flatten().any(|command| {
            matches!(command, Command::Test(chosen) | Command::Bench(chosen) if chosen.head_policy)
        })
    }
}

impl Case {
    /// `role` is `None` for someone who may not write to the repository.
    pub fn obey(&mut self, ask: &Ask, role: Option<Role>, now: Timestamp) -> Vec<Answer> {
        let mut order = Order { case: self, ask, role, now };
        let obeyed = match &ask.words {
            Words::Press { head, press } => vec![order.press(head, press)],
            Words::Comment(text) => slash::parse(text)
                .into_iter()
                .map(|command| order.command(&command.map_err(Refusal::Syntax)?))
                .collect(),
        };
        obeyed.into_iter().map(|answer| answer.unwrap_or_else(Answer::Refused)).collect()
    }

    fn rows(&self, now: Timestamp) -> Vec<Row> {
        self.candidates(now).into_iter().map(|candidate| candidate.row).collect()
    }
}

struct Order<'a> {
    case: &'a mut Case,
    ask: &'a Ask,
    role: Option<Role>,
    now: Timestamp,
}

impl Order<'_> {
    fn command(&mut self, command: &Command) -> Obeyed {
        if *command != Command::Help {
            self.admit()?;
        }
        match command {
            Command::Help => {
                self.case.rules.policy().map(|_| Answer::Help).ok_or(Refusal::InvalidPolicy)
            }
            Command::Test(selection) => self.request(Verb::Test, selection),
            Command::Bench(selection) => self.request(Verb::Bench, selection),
            Command::Retest => self.rerun(|row| !row.state().is_green()),
            Command::Cancel => self.cancel(),
            Command::OkToTest { sha } => self.approve(sha),
            Command::Override { check, reason } => {
                self.require_current()?;
                self.grant(check, reason)
            }
        }
    }

    fn press(&mut self, head: &Sha, Press { button, check }: &Press) -> Obeyed {
        self.admit()?;
        if *head != self.case.revision.head {
            return Err(Refusal::OtherCommit);
        }
        match (button, check) {
            (Button::Approve, _) => self.approve(head),
            (Button::Accept | Button::AcceptRemoval, Some(name)) => {
                self.grant(name, ACCEPTED_BY_BUTTON)
            }
            (_, None) => self.rerun(|row| row.status != Status::OutOfScope),
            (_, Some(name)) => {
                match self.case.rows(self.now).into_iter().find(|row| row.name == *name) {
                    Some(Row { slot, .. }) => {
                        let (check, inputs, own_policy) =
                            (slot.check.clone(), slot.inputs.clone(), slot.own_policy);
                        self.add_request(Request { check, inputs, own_policy });
                        self.rerun(|row| row.slot == slot)
                    }
                    None => self.rerun(|row| !row.state().is_green()),
                }
            }
        }
    }

    fn admit(&self) -> Result<(), Refusal> {
        self.role.ok_or(Refusal::Needs(Role::Write))?;
        if self.case.standing.open { Ok(()) } else { Err(Refusal::Closed) }
    }

    /// A comment names no commit, so one that may be about an earlier head grants nothing.
    fn require_current(&self) -> Result<(), Refusal> {
        let current = self.ask.at.as_second() >= self.case.revision.since.as_second();
        if current { Ok(()) } else { Err(Refusal::Outdated) }
    }

    fn request(&mut self, verb: Verb, selection: &Selection) -> Obeyed {
        let own_policy = selection.head_policy;
        let policy = if own_policy {
            self.require_current()?;
            self.case.own_rules.as_ref().and_then(Rules::policy).ok_or(Refusal::NoOwnPolicy)?
        } else {
            self.case.rules.policy().ok_or(Refusal::InvalidPolicy)?
        };
        let mut chosen = slash::select(policy, verb, selection).map_err(Refusal::Selection)?;
        if selection.checks.is_empty() && verb == Verb::Test {
            let target = self.case.revision.target.as_str().as_bytes();
            chosen.retain(|(id, _)| {
                policy.checks[id]
                    .on
                    .pull_request
                    .as_ref()
                    .is_none_or(|on| on.branches.admits(target))
            });
        }
        // Kept without the defaults, so that a request follows the policy if those change.
        let requests: Vec<Request> = chosen
            .iter()
            .map(|(check, inputs)| {
                let defaults = policy.checks[check].default_inputs();
                let mut inputs = inputs.clone();
                inputs.retain(|name, value| defaults.get(name) != Some(value));
                Request { check: check.clone(), inputs, own_policy }
            })
            .collect();
        requests.into_iter().for_each(|request| self.add_request(request));
        self.rerun(|Row { slot, .. }| {
            slot.own_policy == own_policy
                && chosen
                    .iter()
                    .any(|(check, inputs)| (check, inputs) == (&slot.check, &slot.inputs))
        })
    }

    fn add_request(&mut self, request: Request) {
        if !self.case.revision.requests.contains(&request) {
            self.case.revision.requests.push(request);
        }
    }

    fn rerun(&mut self, chosen: impl Fn(&Row) -> bool) -> Obeyed {
        if self.case.rules.policy().is_none() {
            return Err(Refusal::InvalidPolicy);
        }
        let rows: Vec<Row> = self.case.rows(self.now).into_iter().filter(chosen).collect();
        if self.wake() {
            return Ok(Answer::Woken);
        }
        if rows.is_empty() {
            return Err(Refusal::NothingFailed);
        }
        let (mut started, mut under_way, mut withheld) = (Vec::new(), Vec::new(), Vec::new());
        for Row { name, status, part, slot, .. } in rows {
            match (status, part) {
                (Status::StillRed, _) => {
                    self.add_request(Request {
                        check: slot.check,
                        inputs: Inputs::new(),
                        own_policy: false,
                    });
                    started.push(name);
                }
                (Status::Held(hold @ (Hold::Approval | Hold::ForksRefused | Hold::Draft)), _) => {
                    withheld.push((name, hold));
                }
                (Status::Ended(_), Some(at)) => {
                    self.case.jobs[at.job].parts[at.part].rerun = true;
                    started.push(name);
                }
                (_, Some(_)) => under_way.push(name),
                (_, None) => started.push(name),
            }
        }
        self.forget_failed_fetch();
        // Only now can it be told what still stands in the way, as a need may be running again too.
        let mut blocked = Vec::new();
        for Row { name, status, .. } in self.case.rows(self.now) {
            let Some(index) = started.iter().position(|one| *one == name) else { continue };
            match status {
                Status::Blocked { by, .. } => blocked.push((started.remove(index), by)),
                Status::Held(hold) => withheld.push((started.remove(index), hold)),
                _ => {}
            }
        }
        Ok(Answer::Started { started, under_way, withheld, blocked })
    }

    /// Lifts what keeps every job back, and says whether the pull request was idle.
    fn wake(&mut self) -> bool {
        let revision = &mut self.case.revision;
        revision.cancelled_by = None;
        revision.last_asked = Some(self.now);
        std::mem::take(&mut revision.idle)
    }

    /// A rerun is the occasion to look again for a base that could not be fetched.
    fn forget_failed_fetch(&mut self) {
        let revision = &mut self.case.revision;
        let had_no_base = revision.decision().is_some_and(|decision| {
            decision.base.is_none() && matches!(decision.doubt, Some(Doubt::Unreadable { .. }))
        });
        if had_no_base {
            revision.gated = None;
        }
    }

    fn cancel(&mut self) -> Obeyed {
        let pending =
            self.case.rows(self.now).into_iter().filter(|row| !row.status.state().is_completed());
        let names: Vec<String> = pending.map(|row| row.name).collect();
        if names.is_empty() {
            return Err(Refusal::NothingRunning);
        }
        let by = self.ask.by.clone();
        self.case.revision.cancelled_by = Some(by.clone());
        let stop = Stop::Command { by };
        self.case.jobs.iter_mut().for_each(|job| job.stop(&stop, self.now));
        Ok(Answer::Cancelled(names))
    }

    fn approve(&mut self, commit: &Sha) -> Obeyed {
        if !self.case.standing.fork {
            return Err(Refusal::NotAFork);
        }
        if *commit != self.case.revision.head {
            return Err(Refusal::OtherCommit);
        }
        self.wake();
        self.case.revision.approved_by = Some(self.ask.by.clone());
        Ok(Answer::Approved)
    }

    fn grant(&mut self, name: &str, reason: &str) -> Obeyed {
        let needed = self.case.rules.policy().map_or(Role::Admin, |policy| policy.override_needs);
        let may_override = needed == Role::Write || self.role == Some(Role::Admin);
        let covered = match name {
            ROLLUP_NAME => Vec::from_iter(may_override.then(|| (name.into(), Covers::Rollup))),
            _ => self.cells_to_override(name, may_override)?,
        };
        if covered.is_empty() {
            return Err(Refusal::Needs(needed));
        }
        let (checks, covered): (Vec<String>, Vec<Covers>) = covered.into_iter().unzip();
        let granted = |covers| Override { covers, by: self.ask.by.clone(), reason: reason.into() };
        self.case.revision.overrides.extend(covered.into_iter().map(granted));
        Ok(Answer::Overridden { checks, reason: reason.into() })
    }

    /// The cells that go by `name` and are not green, as far as the asker may override them.
    fn cells_to_override(&self, name: &str, any: bool) -> Result<Vec<(String, Covers)>, Refusal> {
        let policy = self.case.rules.policy().ok_or(Refusal::InvalidPolicy)?;
        let mut rows = self.case.rows(self.now);
        rows.retain(|row| row.default_inputs && !row.slot.own_policy);
        let names = |row: &'_ Row| {
            let check = &policy.checks[&row.slot.check];
            [check.id.to_string(), check.name.clone(), row.name.clone()]
        };
        let known: Vec<String> = rows.iter().flat_map(names).chain([ROLLUP_NAME.into()]).collect();
        rows.retain(|row| names(row).iter().any(|known| known == name));
        if rows.is_empty() {
            let nearest = nearest(name, known.iter().map(String::as_str)).map(Into::into);
            return Err(Refusal::NoSuchCheck { name: name.into(), nearest });
        }
        rows.retain(|row| !row.state().is_green());
        if rows.is_empty() {
            return Err(Refusal::AlreadyGreen(name.into()));
        }
        let covered = rows.into_iter().filter_map(|Row { name, slot, status, .. }| {
            let (check, cell) = (slot.check, slot.cell);
            if status.is_regression() {
                Some((name, Covers::Regression { check, cell }))
            } else if status.is_removal() {
                Some((name, Covers::Removal { check, cell }))
            } else {
                any.then_some((name, Covers::Cell { check, cell }))
            }
        });
        Ok(covered.collect())
    }
}
