//! What GitHub Actions is sent for a job. It is put together when needed, and never stored.

use std::collections::BTreeMap;

use super::{attempt::Job, spec::JobWork};
use crate::{
    bench,
    model::CheckKind,
    model::{KnownFlakes, json},
    protocol,
    protocol::RepeatedRuns,
    protocol::{BuildDownloads, DispatchedJob, ExecJob, StoredBaseline},
    run_reason::ProbeOrder,
};

/// How much longer than its own time-out a job may hold a runner, to save and upload its result.
const UPLOAD_MINUTES: u64 = 10;

impl Job {
    /// The job as `proofgate exec` reads it. `None` for a team's own workflow.
    pub fn exec_job(&self) -> Option<ExecJob> {
        let spec = self.spec.scripts()?.clone();
        let mut job = ExecJob {
            version: protocol::version_for(&spec.scripts, &self.handed),
            id: self.dispatch_id.clone(),
            check: spec.check,
            event: self.reason.event(),
            pr: spec.pull_request,
            base: spec.base,
            head: spec.head,
            merge_into: spec.merge_into,
            scripts: spec.scripts,
            judge: self.cells.first()?.judging.kind.clone(),
            timeout_seconds: self.timeout.as_secs(),
            runner_timeout_minutes: (self.timeout + self.time_for_outputs()).as_secs().div_ceil(60)
                + UPLOAD_MINUTES,
            env: spec.env,
            inputs: spec.inputs,
            matrix: spec.matrix,
            flags: spec.flags,
            stored_baselines: Vec::new(),
            known_flakes: KnownFlakes::new(),
            part: self.part().cloned(),
            handed: self.handed.clone(),
            repeat: None,
        };
        if let Some(order) = self.reason.probe() {
            repeat_for_probe(&mut job, order);
        }
        Some(job)
    }

    pub fn dispatch_inputs(
        &self,
        stored_baselines: Vec<StoredBaseline>,
        known_flakes: KnownFlakes,
        builds: &BuildDownloads,
    ) -> BTreeMap<String, String> {
        let container = match &self.spec.work {
            JobWork::Workflow(workflow) => return workflow.inputs.clone(),
            JobWork::Scripts(spec) => spec.container.as_ref(),
        };
        let runs_on = &self.placement.runs_on;
        let runs_on = match runs_on.group {
            Some(_) => json::compact(runs_on),
            None => json::compact(&runs_on.labels),
        };
        let job = self.exec_job().map(|job| DispatchedJob {
            job: ExecJob { stored_baselines, known_flakes, ..job },
            builds,
        });
        BTreeMap::from([
            ("id".into(), self.dispatch_id.to_string()),
            ("runs-on".into(), runs_on),
            ("container".into(), container.map_or_else(String::new, json::compact)),
            ("job".into(), json::compact(&job)),
        ])
    }
}

/// A test runs again until it passes, and a benchmark as often as it is told.
fn repeat_for_probe(job: &mut ExecJob, order: &ProbeOrder) {
    match &mut job.judge {
        CheckKind::Plain => {}
        CheckKind::Tests { rules, .. } => rules.retries = order.runs.saturating_sub(1),
        CheckKind::Benchmark { .. } => {
            let series = bench::names_in_files(&order.names).unwrap_or_default();
            job.repeat = Some(RepeatedRuns { runs: order.runs, series });
        }
    }
}
