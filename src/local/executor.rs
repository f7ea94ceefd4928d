//! Doing the jobs that the planner asks for in this process, with a runner's `exec` and judge.

use std::{collections::HashMap, io, path::Path};

use itertools::Itertools;
use jiff::Timestamp;

use crate::{
    change::{ChangeState, JobCellIndex},
    exec::{CheckoutMode, ExecSite, OutputsRoute, StepWatcher, execute, this_machine},
    files::FolderFiles,
    job::{AbortReason, CellKey, CellResult, JobCell, JobEvent, JobIds},
    judge,
    judge::{CheckOutcome, JobSequel, OutcomeWithEvidence, PartFiles, PriorEvidence},
    model::{DispatchId, JobId, Side},
    plan::plan,
    platform::InterruptFlag,
    protocol::{ExecJob, JobPart},
    render,
};

/// Follows a run of several jobs.
pub trait RunWatcher: StepWatcher {
    fn job_started(&mut self, name: &str);
}

#[derive(Debug)]
pub struct LocalExecutor<'a> {
    /// Only read: every job gets checkouts of its own.
    pub repository: &'a Path,
    /// Gets a folder for each job.
    pub out: &'a Path,
    /// Holds the jobs' outputs, and their checkouts, which thereby all have one path.
    pub scratch: &'a Path,
    pub interrupt: &'a InterruptFlag,
}

impl LocalExecutor<'_> {
    /// Does one job after another, so that none disturbs another's timings, until the plan asks for
    /// no more. Returns each outcome by its job's index in the change.
    pub fn run(
        &self,
        change: &mut ChangeState,
        watcher: &mut dyn RunWatcher,
    ) -> io::Result<HashMap<usize, OutcomeWithEvidence>> {
        let mut outcomes = HashMap::<_, OutcomeWithEvidence>::new();
        while !self.interrupt.is_raised() {
            let started_at = Timestamp::now();
            let plan = plan(change, started_at, &mut |cell, part| job_ids(change, cell, part));
            if let Some(parts) = plan.to_judge.first() {
                let judged = self.judge_together(change, parts);
                outcomes.insert(change.add_joint(parts, &judged, started_at).job, judged);
                continue;
            }
            let Some(mut job) = plan.start.into_iter().next() else { break };

            if let Some(exec_job) = job.exec_job() {
                let earlier = change.attempts_at(job.identity_of(&job.cells[0]));
                let rounds =
                    earlier.iter().flat_map(|at| outcomes[&at.job].rounds.clone()).collect();
                watcher.job_started(&render::dashboard::job::name(&job, &job.cells[0]));
                let judged = self.execute(
                    &exec_job,
                    &PriorEvidence { rounds, ..Default::default() },
                    watcher,
                )?;

                if let JobSequel::HandOn(packed) = &judged.sequel {
                    job.apply(
                        JobEvent::OutputsMade { artifact: None, packed: packed.clone() },
                        started_at,
                    );
                }
                let result = CellResult::from(&judged);
                job.apply(JobEvent::CellEnded { cell: 0, result }, Timestamp::now());
                job.apply(JobEvent::RanLocally { started_at }, Timestamp::now());
                outcomes.insert(change.jobs.len(), judged);
            } else {
                let message = "only GitHub Actions can run a workflow".into();
                job.apply(JobEvent::Abort(AbortReason::Refused { message }), started_at);
            }
            change.jobs.push(job);
        }
        Ok(outcomes)
    }

    fn judge_together(&self, change: &ChangeState, parts: &[JobCellIndex]) -> OutcomeWithEvidence {
        let jobs = parts.iter().filter_map(|at| change.jobs[at.job].exec_job()).collect_vec();
        let open = |job: &ExecJob| FolderFiles::open(&self.out.join(job.id.as_str()));
        let folders: Vec<FolderFiles> = match jobs.iter().map(open).collect() {
            Ok(folders) => folders,
            Err(error) => return CheckOutcome::unreadable(error.to_string()).into(),
        };
        let parts = jobs.iter().zip(&folders).map(|(job, files)| PartFiles { job, files });
        judge::joint_result(&parts.collect_vec(), &PriorEvidence::default())
    }

    fn execute(
        &self,
        job: &ExecJob,
        prior: &PriorEvidence,
        watcher: &mut dyn StepWatcher,
    ) -> io::Result<OutcomeWithEvidence> {
        let out = &self.out.join(job.id.as_str());
        let checkout = CheckoutMode::Borrowing(self.repository);
        let site = ExecSite {
            out,
            checkout,
            remote: None,
            work: Some(self.scratch),
            outputs: OutputsRoute::Folder(self.scratch),
            machine: this_machine(),
            interrupt: self.interrupt,
        };
        execute(job, &site, watcher)?;
        Ok(match FolderFiles::open(out) {
            Ok(files) => judge::exec_result(job, &files, prior),
            Err(error) => CheckOutcome::unreadable(error.to_string()).into(),
        })
    }
}

/// The id names the job's folder: `unit`, `unit.2` for a matrix's second cell, and `unit.2-again1`
/// for a benchmark's further rounds. A part adds its side and shard, as in `unit-base2`.
fn job_ids(change: &ChangeState, cell: &CellKey, part: Option<&JobPart>) -> JobIds {
    let mut id = cell.check.to_string();
    if let Some(policy) = change.policy.policy()
        && let Some(index) =
            policy.checks[&cell.check].cells.iter().position(|it| *it == cell.matrix)
        && !cell.matrix.is_empty()
    {
        id += &format!(".{}", index + 1);
        // A check's id may hold a dot too.
        while policy.checks.contains_key(id.as_str()) {
            id.push('_');
        }
    }
    for side in [Side::Head, Side::Base] {
        if let Some(shard) = part.and_then(|part| part.shards_of(side).first()) {
            id += &format!("-{}{shard}", side.as_str());
        }
    }
    let is_same = |earlier: &JobCell| earlier.key == *cell && earlier.share.part() == part;
    let earlier = change.job_cells().filter(|(.., earlier)| is_same(earlier)).count();
    if earlier > 0 {
        id += &format!("-again{earlier}");
    }
    JobIds { job: JobId::new(&id), dispatch: DispatchId::new(id) }
}
