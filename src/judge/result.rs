//! Reading the result that `exec` saved, within limits, and detail its steps.

use std::collections::BTreeSet;

use super::{
    JobProblem, ProblemCause, StepRef,
    saved::{bad_end, log_end},
};
use crate::{
    model::{JobFiles, Side},
    protocol,
    protocol::{ExecJob, ExecResult, ExecStep, RESULT_FILE, ScriptReach, StepEnd, StepPhase},
};

const MAX_RESULT_BYTES: usize = 64 << 20;

/// Far more than the most rounds or retries give.
const MAX_STEPS: usize = 5_000;

/// For each text in a result that is stored with its outcome.
const MAX_TEXT_BYTES: usize = 1_000;

const SHA256_DIGITS: usize = 64;

/// A result that belongs to its job.
#[derive(Clone, Copy)]
pub(super) struct SavedResult<'a> {
    pub job: &'a ExecJob,
    pub result: &'a ExecResult,
    pub files: &'a dyn JobFiles,
    /// If set, the `run` steps of other shards are left out.
    pub shard: Option<u32>,
}

impl SavedResult<'_> {
    pub fn runs(&self, side: Side) -> impl Iterator<Item = &ExecStep> {
        self.steps_of(side).filter(|step| step.phase == StepPhase::Run)
    }

    fn steps_of(&self, side: Side) -> impl Iterator<Item = &ExecStep> {
        let is_other_shard = |step: &ExecStep| {
            self.shard.is_some() && step.phase == StepPhase::Run && step.shard != self.shard
        };
        self.result.steps.iter().filter(move |step| step.side == side && !is_other_shard(step))
    }

    pub fn first_failure(&self) -> Option<&ExecStep> {
        self.result.steps.iter().find(|step| !step.end.is_success())
    }

    /// A side's rounds, each with a step for every script that was started.
    pub fn rounds(&self, side: Side) -> Vec<Vec<&ExecStep>> {
        let steps: Vec<&ExecStep> = self.runs(side).collect();
        steps.chunks(self.job.scripts.run.as_slice().len().max(1)).map(Vec::from).collect()
    }

    /// The steps of a side's first round, or what kept one of them from starting.
    pub fn first_round(&self, side: Side) -> Result<Vec<&ExecStep>, JobProblem> {
        self.first_run(side)?;
        let steps = self.rounds(side).swap_remove(0);
        if steps.len() == self.job.scripts.run.as_slice().len() {
            return Ok(steps);
        }
        let stopped = steps.last().filter(|step| !matches!(step.end, StepEnd::Exit(_)));
        Err(stopped.map_or_else(|| not_run(side), |step| bad_end(self.files, step)))
    }

    /// A side's first run, or what kept it from starting.
    pub fn first_run(&self, side: Side) -> Result<&ExecStep, JobProblem> {
        let mut steps = self.steps_of(side);
        match steps.find(|step| step.phase == StepPhase::Run || !step.end.is_success()) {
            Some(step) if step.phase == StepPhase::Run => Ok(step),
            Some(step) => Err(bad_end(self.files, step)),
            None => Err(not_run(side)),
        }
    }
}

pub(super) fn not_run(side: Side) -> JobProblem {
    JobProblem {
        step: Some(StepRef { side, phase: StepPhase::Run }),
        ..ProblemCause::NotRun.into()
    }
}

pub(super) fn read_result(job: &ExecJob, files: &dyn JobFiles) -> Result<ExecResult, JobProblem> {
    let names = files.names();
    let in_last_step = |cause: ProblemCause| {
        let logs = names.iter().filter_map(|name| Some((protocol::step_of_log(name)?, name)));
        match logs.max_by_key(|&((number, ..), _)| number) {
            Some(((_, side, phase), log)) => JobProblem {
                step: Some(StepRef { side, phase }),
                log: log_end(files, log),
                ..cause.into()
            },
            None => cause.into(),
        }
    };
    if !names.iter().any(|name| name == RESULT_FILE) {
        if names.iter().any(|name| name == protocol::SETUP_LOG) {
            let log = log_end(files, protocol::SETUP_LOG);
            return Err(JobProblem { log, ..ProblemCause::NotStarted.into() });
        }
        return Err(in_last_step(ProblemCause::NoResult));
    }
    let result = parse(files).map_err(|cause| in_last_step(ProblemCause::DamagedResult(cause)))?;
    if (&result.id, &result.base, &result.head) != (&job.id, &job.base, &job.head) {
        return Err(ProblemCause::OtherJob.into());
    }
    if let Some(programs) = &result.runner_lacks {
        return Err(ProblemCause::RunnerLacks(clipped(programs)).into());
    }
    Ok(result)
}

fn parse(files: &dyn JobFiles) -> Result<ExecResult, String> {
    let bytes = files.read(RESULT_FILE).map_err(|error| error.cause)?.bytes;
    if bytes.len() > MAX_RESULT_BYTES {
        return Err(format!("it is larger than {} MiB", MAX_RESULT_BYTES >> 20));
    }
    let mut result: ExecResult =
        protocol::parse(&bytes).map_err(|error| clipped(&error.to_string()))?;
    if result.machine.as_str().len() > MAX_TEXT_BYTES {
        return Err(format!("its machine's name is longer than {MAX_TEXT_BYTES} bytes"));
    }
    if result.steps.len() > MAX_STEPS {
        return Err(format!("it lists more than {MAX_STEPS} steps"));
    }
    // Else a small artifact could have one large file read over and over.
    let mut folders = BTreeSet::new();
    if !result.steps.iter().all(|step| folders.insert(&step.folder)) {
        return Err("two steps share a folder".into());
    }
    if result.outputs.as_ref().is_some_and(|packed| packed.sha256.as_str().len() != SHA256_DIGITS) {
        return Err("the digest of its outputs is no SHA-256".into());
    }
    result.sources.retain(|_, path| path.len() <= MAX_TEXT_BYTES);
    for step in &mut result.steps {
        if let StepEnd::Error(cause) = &mut step.end {
            *cause = clipped(cause);
        }
        if let Some(
            ScriptReach::CalledScript { name, .. }
            | ScriptReach::FailFast(name)
            | ScriptReach::MakeTarget(name),
        ) = &mut step.reach
        {
            *name = clipped(name);
        }
    }
    Ok(result)
}

fn clipped(text: &str) -> String {
    text[..text.floor_char_boundary(MAX_TEXT_BYTES)].into()
}

/// Whether the step is one of the check's own scripts, which ran to its end and failed.
pub(super) fn script_failed(step: &ExecStep) -> bool {
    let ran = matches!(step.end, StepEnd::Exit(_) | StepEnd::Signal(_));
    step.phase != StepPhase::Checkout && ran && !step.end.is_success()
}
