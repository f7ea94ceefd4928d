//! Judging what `exec` saved. The server's own job says how; the result only says what happened.

use std::collections::BTreeSet;

use super::{
    Cause, Finding, Judgement, Outcome, Place, Prior, Trouble, benchmarks,
    saved::{bad_end, log_end},
    tests,
};
use crate::{
    model::{Files, Kind, Side, Verdict},
    protocol::{self, End, Job, JobResult, Phase, RESULT_FILE, Reach, Step},
};

const MAX_RESULT_BYTES: usize = 64 << 20;

/// Far more than the most rounds or retries give.
const MAX_STEPS: usize = 1_000;

/// For each text in a result that is stored with its outcome.
const MAX_TEXT_BYTES: usize = 1_000;

pub fn exec_result(job: &Job, files: &dyn Files, prior: &Prior) -> Judgement {
    let result = match read_result(job, files) {
        Ok(result) => result,
        Err(trouble) => return Outcome::from(trouble).into(),
    };
    let saved = Saved { job, result: &result, files };
    let judged = match &job.judge {
        Kind::Plain => plain(&saved),
        Kind::Tests { reports, rules } => tests::judge(&saved, reports.of_head(), rules, prior),
        Kind::Benchmark { reports, rules } => {
            benchmarks::judge(&saved, reports.of_head(), rules, prior)
        }
    };
    let judgement = judged.unwrap_or_else(|trouble| Outcome::from(trouble).into());
    Judgement { machine: Some(result.machine), ..judgement }
}

/// A result that belongs to its job.
pub(super) struct Saved<'a> {
    pub job: &'a Job,
    pub result: &'a JobResult,
    pub files: &'a dyn Files,
}

impl Saved<'_> {
    pub fn runs(&self, side: Side) -> impl Iterator<Item = &Step> {
        self.result.steps.iter().filter(move |step| step.side == side && step.phase == Phase::Run)
    }

    pub fn first_failure(&self) -> Option<&Step> {
        self.result.steps.iter().find(|step| !step.end.is_success())
    }

    /// A side's rounds, each with a step for every script that was started.
    pub fn rounds(&self, side: Side) -> Vec<Vec<&Step>> {
        let steps: Vec<&Step> = self.runs(side).collect();
        steps.chunks(self.job.scripts.run.as_slice().len().max(1)).map(Vec::from).collect()
    }

    /// The steps of a side's first round, or what kept one of them from starting.
    pub fn first_round(&self, side: Side) -> Result<Vec<&Step>, Trouble> {
        self.first_run(side)?;
        let steps = self.rounds(side).swap_remove(0);
        if steps.len() == self.job.scripts.run.as_slice().len() {
            return Ok(steps);
        }
        let stopped = steps.last().filter(|step| !matches!(step.end, End::Exit(_)));
        Err(stopped.map_or_else(|| not_run(side), |step| bad_end(self.files, step)))
    }

    /// A side's first run, or what kept it from starting.
    pub fn first_run(&self, side: Side) -> Result<&Step, Trouble> {
        let mut steps = self.result.steps.iter().filter(|step| step.side == side);
        match steps.find(|step| step.phase == Phase::Run || !step.end.is_success()) {
            Some(step) if step.phase == Phase::Run => Ok(step),
            Some(step) => Err(bad_end(self.files, step)),
            None => Err(not_run(side)),
        }
    }
}

pub(super) fn not_run(side: Side) -> Trouble {
    Trouble { place: Some(Place { side, phase: Phase::Run }), ..Cause::NotRun.into() }
}

fn read_result(job: &Job, files: &dyn Files) -> Result<JobResult, Trouble> {
    let names = files.names();
    let in_last_step = |cause: Cause| {
        let logs = names.iter().filter_map(|name| Some((protocol::step_of_log(name)?, name)));
        match logs.max_by_key(|&((number, ..), _)| number) {
            Some(((_, side, phase), log)) => {
                Trouble { cause, place: Some(Place { side, phase }), log: log_end(files, log) }
            }
            None => cause.into(),
        }
    };
    if !names.iter().any(|name| name == RESULT_FILE) {
        return Err(in_last_step(Cause::NoResult));
    }
    let result = parse(files).map_err(|cause| in_last_step(Cause::DamagedResult(cause)))?;
    if (&result.id, &result.base, &result.head) != (&job.id, &job.base, &job.head) {
        return Err(Cause::OtherJob.into());
    }
    Ok(result)
}

fn parse(files: &dyn Files) -> Result<JobResult, String> {
    let bytes = files.read(RESULT_FILE).map_err(|error| error.cause)?.bytes;
    if bytes.len() > MAX_RESULT_BYTES {
        return Err(format!("it is larger than {} MiB", MAX_RESULT_BYTES >> 20));
    }
    let mut result: JobResult =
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
    result.sources.retain(|_, path| path.len() <= MAX_TEXT_BYTES);
    for step in &mut result.steps {
        if let End::Error(cause) = &mut step.end {
            *cause = clipped(cause);
        }
        if let Some(
            Reach::CalledScript { name, .. } | Reach::FailFast(name) | Reach::MakeTarget(name),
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

fn plain(saved: &Saved<'_>) -> Result<Judgement, Trouble> {
    let Some(step) = saved.first_failure() else {
        saved.first_round(Side::Head)?;
        return Ok(Outcome::new(Verdict::Pass, Finding::Success).into());
    };
    let verdict = if script_failed(step) { Verdict::Fail } else { Verdict::Unknown };
    Ok(Outcome { verdict, ..bad_end(saved.files, step).into() }.into())
}

/// Whether the step is one of the check's own scripts, which ran to its end and failed.
pub(super) fn script_failed(step: &Step) -> bool {
    let ran = matches!(step.end, End::Exit(_) | End::Signal(_));
    step.phase != Phase::Checkout && ran && !step.end.is_success()
}
