//! A job's steps: checking a side out, building it, and running its scripts.

use std::{fs, io, rc::Rc};

use super::{
    changed_files, narrowing, needs, outputs,
    process::ProcessSupervisor,
    reports::DeclaredReports,
    retry_filter::{RetryFilter, RetryRequest},
    script,
    session::ExecSession,
    tree::CheckoutTree,
};
use crate::{
    model::{CheckKind, Shell, Side},
    protocol::{ExecJob, ExecStep, REPORTS_FOLDER, SERIES_FILE, StepEnd, StepPhase},
};

/// What a run is for, if not for everything.
#[derive(Debug, Clone, Copy)]
pub enum RunSubset<'a> {
    Series(&'a [String]),
    Retry(RetryRequest<'a>),
}

impl ExecSession<'_> {
    /// The first step, which also fetches the base if the job may need it. Says whether it went well.
    pub fn start(&mut self, head: &CheckoutTree<'_>) -> io::Result<bool> {
        let mut job = self.sent.clone();
        let missing = needs::missing_programs(&job, self.out());
        self.runner_lacks.clone_from(&missing);
        let has_remote = self.site.remote.is_some();
        let cannot_hand_on = outputs::lack_of_route(&job, self.site.outputs);
        let changed_files = self.work_folder().join(changed_files::FILE);
        let step = self.step(Side::Head, StepPhase::Checkout, 1, |supervisor, _| {
            if let Some(programs) = missing {
                return Err(StepEnd::Error(format!("the runner lacks {programs}")));
            }
            if let Some(cause) = cannot_hand_on {
                return Err(StepEnd::Error(cause.into()));
            }
            if head.is_adopted() && job.scripts.narrows_checkout() {
                let cause = "a check with `checkout` or `reuse` cannot adopt a checkout, which has all files";
                return Err(StepEnd::Error(cause.into()));
            }
            merge_into_target(&mut job, head, supervisor);
            head.check_out(Side::Head, &job.head, &job.scripts, supervisor)?;
            // The head may pass without its base, so a failure here ends nothing.
            let fetched = match (&job.base, job.base_to_run()) {
                (_, Some(base)) if has_remote => head.fetch_base(base, &job.scripts, supervisor),
                (Some(base), None) if has_remote && !job.scripts.is_reusable => {
 head.fetch(Side::Base, base, supervisor).and_then(|()| head.fetch_differences("HEAD", base, supervisor))
}
                _ => Ok(()),
            };
            if fetched.is_err() {
                supervisor.note("the base will be fetched again if it is needed");
            }
            if job.scripts.is_reusable {
                return narrowing::forget_commits(head.folder(), supervisor);
            }
            changed_files::write(head.folder(), &job, &changed_files, supervisor)
        })?;
        self.job = Rc::new(job);
        Ok(step.end.is_success())
    }

    /// Puts a side's commit in the tree, once `make_room` has. Says whether both went well.
    pub fn check_out(
        &mut self,
        tree: &CheckoutTree<'_>,
        side: Side,
        make_room: impl FnOnce() -> io::Result<()>,
    ) -> io::Result<bool> {
        let job = self.job.clone();
        let commit = match side {
            Side::Base => job.base.as_ref(),
            Side::Head => Some(&job.head),
        };
        let Some(commit) = commit else { return Ok(false) };
        let scripts = &job.scripts;
        let step = self.step(side, StepPhase::Checkout, 1, |supervisor, _| {
            make_room()?;
            tree.check_out(side, commit, scripts, supervisor)?;
            if scripts.is_reusable {
                narrowing::forget_commits(tree.folder(), supervisor)?;
            }
            Ok(())
        })?;
        Ok(step.end.is_success())
    }

    /// Unpacks the outputs that the side gets, and builds it. Says whether both went well.
    pub fn build(&mut self, tree: &CheckoutTree<'_>, side: Side) -> io::Result<bool> {
        if !outputs::unpack_handed(self, tree, side)? {
            return Ok(false);
        }
        let Some(build) = &self.job.scripts.build else { return Ok(true) };
        let command = script::command(&self.job, side, build, tree.folder(), self.work_folder());
        let step =
            self.step(side, StepPhase::Build, 1, |supervisor, _| supervisor.run(command?))?;
        Ok(step.end.is_success())
    }

    /// Runs each script of `run`, and saves its reports.
    pub fn run(
        &mut self,
        tree: &CheckoutTree<'_>,
        side: Side,
        round: u32,
        only: Option<RunSubset<'_>>,
    ) -> io::Result<Vec<ExecStep>> {
        let mut steps = Vec::new();
        let mut declared = DeclaredReports::new(self.reports(), tree.folder(), self.out());
        for index in 0..self.sent.scripts.run.as_slice().len() {
            let step = self.run_script(index, &mut declared, tree, side, round, only)?;
            let is_job_over = matches!(step.end, StepEnd::TimedOut | StepEnd::Cancelled);
            steps.push(step);
            if is_job_over {
                break;
            }
        }
        Ok(steps)
    }

    fn run_script(
        &mut self,
        index: usize,
        declared: &mut DeclaredReports,
        tree: &CheckoutTree<'_>,
        side: Side,
        round: u32,
        only: Option<RunSubset<'_>>,
    ) -> io::Result<ExecStep> {
        let job = &*self.job.clone();
        let work = self.work_folder().to_owned();
        let shard = self.shard;
        let out = self.out().to_owned();
        let filter = match only {
            Some(RunSubset::Retry(request)) => Some(RetryFilter::new(request, index)),
            _ => None,
        };
        let script = &job.scripts.run.as_slice()[index];
        let script = &match &filter {
            Some(filter) if script::shell_of(job) != Shell::Pwsh => filter.adapt(script),
            _ => script.into(),
        };
        self.step(side, StepPhase::Run, round, |supervisor, step| {
            let (mut command, probe) = if matches!(job.judge, CheckKind::Tests { .. }) {
                let (command, probe) =
                    script::probed_command(job, side, script, tree.folder(), &work)?;
                (command, Some(probe))
            } else {
                (script::command(job, side, script, tree.folder(), &work)?, None)
            };
            script::pass_shard(&mut command, shard, job);
            match only {
                Some(RunSubset::Series(names)) => {
                    let file =
                        script::pass_names(&mut command, script::SERIES_VARIABLE, names, &work)?;
                    fs::copy(file, out.join(&step.folder).join(SERIES_FILE))?;
                    step.is_narrowed = true;
                }
                Some(RunSubset::Retry(RetryRequest { names, .. })) => {
                    _ = script::pass_names(&mut command, script::RETRY_VARIABLE, names, &work)?
                }
                None => {}
            }
            if let Some(filter) = &filter {
                filter.pass_to(&mut command, job, &work)?;
            }
            declared.prepare()?;
            let ended = supervisor.run(command);
            if let Some(probe) = probe {
                step.reach = Some(probe.reach(&supervisor.log.text()?));
                step.caught_failures = probe.caught_failures();
            }
            let folder = out.join(&step.folder).join(REPORTS_FOLDER);
            match (declared.save(&folder, supervisor.log.secrets()), ended) {
                (Ok(names), ended) => {
                    step.reports = names;
                    ended
                }
                (Err(_), Err(stopped @ (StepEnd::TimedOut | StepEnd::Cancelled))) => Err(stopped),
                (Err(error), _) => Err(error.into()),
            }
        })
    }
}

/// Puts the merge and the target in place of the job's head and base, if it asks for that and can have it.
fn merge_into_target(
    job: &mut ExecJob,
    tree: &CheckoutTree<'_>,
    supervisor: &mut ProcessSupervisor<'_>,
) {
    let Some((target, merge_base)) = job.merge_into.clone().zip(job.base.clone()) else { return };
    // Outputs fit only the commit that they were built from. Without any, what earlier steps have
    // made in their own checkout is of the head, not of the merge.
    let keeps_head = match job.handed.iter().find(|handed| !handed.is_reused) {
        Some(handed) => [&job.head, &merge_base].contains(&&handed.packed.commit),
        None => tree.is_adopted(),
    };
    if keeps_head {
        return;
    }
    match tree.merge(&merge_base, &target, &job.head, supervisor) {
        Ok(merge) => {
            supervisor.note(&format!("testing {merge}, the merge into {target}"));
            job.head = merge;
            job.base = Some(target);
        }
        Err(StepEnd::Error(cause)) => supervisor
            .note(&format!("testing the head, as it cannot be merged into {target}: {cause}")),
        Err(_) => supervisor.note(&format!("testing the head, as {target} could not be fetched")),
    }
}
