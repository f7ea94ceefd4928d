//! Doing checks on this machine, through the same job, `exec` and judge as on a runner.

use std::{io, path::Path};

use super::{Selected, Task};
use crate::{
    exec::{CheckoutMode, ExecSite, StepWatcher, execute, this_machine},
    files::FolderFiles,
    gate::{GateDecision, GateTrigger},
    job,
    job::JobContext,
    judge,
    judge::{CheckOutcome, Fate, LocalCheck, LocalJob, LocalRun, PriorEvidence},
    model::{DispatchId, EventName},
    platform::InterruptFlag,
    policy::{Check, CheckWork},
    protocol::ExecJob,
};

/// Follows a run of several jobs.
pub trait RunWatcher: StepWatcher {
    fn job_started(&mut self, name: &str);
}

#[derive(Debug)]
pub struct LocalSite<'a> {
    /// Only read: every job gets checkouts of its own.
    pub repository: &'a Path,
    pub decision: &'a GateDecision,
    pub trigger: &'a GateTrigger,
    /// Gets a folder for each job.
    pub out: &'a Path,
    pub interrupt: &'a InterruptFlag,
}

impl LocalSite<'_> {
    /// One job after another, so that none disturbs another's timings.
    pub fn run(
        &self,
        selection: &[Selected<'_>],
        watcher: &mut dyn RunWatcher,
    ) -> io::Result<LocalRun> {
        let mut run = LocalRun::default();
        for Selected { check, is_named, task } in selection {
            let is_unmet = |need: &&_| {
                run.checks
                    .get(*need)
                    .is_some_and(|need: &LocalCheck| !need.fate.verdict().is_green())
            };
            let fate = match (task, &check.work, check.needs.iter().find(is_unmet)) {
                (None, ..) => Fate::OutOfScope,
                (_, CheckWork::Workflow(workflow), _) => {
                    Fate::NeedsActions { workflow: workflow.file.clone() }
                }
                _ if self.interrupt.is_raised() => Fate::Interrupted,
                (.., Some(need)) => Fate::Blocked { by: need.clone() },
                (Some(task), ..) => self.do_check(check, task, watcher)?,
            };
            run.checks
                .insert(check.id.clone(), LocalCheck { counts: check.required || *is_named, fate });
        }
        Ok(run)
    }

    fn do_check(
        &self,
        check: &Check,
        task: &Task<'_>,
        watcher: &mut dyn RunWatcher,
    ) -> io::Result<Fate> {
        let mut jobs = Vec::new();
        for (index, &cell) in task.cells.iter().enumerate() {
            if self.interrupt.is_raised() {
                return Ok(Fate::Interrupted);
            }
            let id = match cell.is_empty() {
                true => DispatchId::new(check.id.as_str()),
                false => DispatchId::new(format!("{}.{}", check.id, index + 1)),
            };
            if let Some(job) = job::job_for(check, cell, &task.inputs, &self.occasion(check), id) {
                watcher.job_started(&check.cell_name(cell));
                jobs.push(LocalJob { cell: cell.clone(), outcome: self.do_job(&job, watcher)? });
            }
        }
        Ok(Fate::Done(jobs))
    }

    fn do_job(&self, job: &ExecJob, watcher: &mut dyn StepWatcher) -> io::Result<CheckOutcome> {
        let out = &self.out.join(job.id.as_str());
        let checkout = CheckoutMode::Borrowing(self.repository);
        let site = ExecSite {
            out,
            checkout,
            remote: None,
            machine: this_machine(),
            interrupt: self.interrupt,
        };
        execute(job, &site, watcher)?;
        Ok(match FolderFiles::open(out) {
            Ok(files) => judge::exec_result(job, &files, &PriorEvidence::default()).outcome,
            Err(error) => CheckOutcome::unreadable(error.to_string()),
        })
    }

    /// A check that no pull request starts runs as if a comment had asked for it.
    fn occasion(&self, check: &Check) -> JobContext {
        let decision = self.decision;
        JobContext {
            event: if check.on.pull_request.is_some() {
                EventName::PullRequest
            } else {
                EventName::Command
            },
            pr: None,
            head: decision.head.clone(),
            base: Some(decision.base.as_ref().unwrap_or(&decision.against).clone()),
            base_ref: self.trigger.branch().cloned(),
            preview: None,
            flags: decision.flags.clone(),
        }
    }
}
