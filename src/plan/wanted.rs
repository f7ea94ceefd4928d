//! The work that a cell calls for, whether or not a job has done it.

use std::time::Duration;

use super::names::check_run_name;
use crate::{
    job::{
        CellKey, Fingerprint, Job, JobContext, JobPlacement, JobSpec, JudgingRules, MergePreview,
        ReuseKey, WorkIdentity,
    },
    model::{CheckKind, Digest, DispatchId, Side},
    policy::limits::MAX_TIMEOUT,
    policy::{Check, Policy},
    protocol::{HandedOutputs, JobPart},
    run_reason::RunReason,
};

#[derive(Clone)]
pub(super) struct WantedWork<'a> {
    pub policy: &'a Policy,
    pub check: &'a Check,
    pub key: CellKey,
    pub context: JobContext,
    /// How the outputs that it gets are built.
    pub builds: Vec<Digest>,
    pub fingerprint: Fingerprint,
    pub runner_fingerprint: Option<Fingerprint>,
    pub judging: JudgingRules,
    /// `None` for all of the cell's work.
    pub part: Option<JobPart>,
}

impl<'a> WantedWork<'a> {
    pub fn new(
        policy: &'a Policy,
        check: &'a Check,
        key: CellKey,
        context: JobContext,
        builds: Vec<Digest>,
    ) -> Self {
        let values = context.template_values(&key, None);
        let spec = JobSpec::new(check, &context, &values).with_builds(&builds);
        Self {
            policy,
            check,
            fingerprint: Fingerprint::of_spec(&spec),
            runner_fingerprint: Fingerprint::of_placement(
                &spec,
                &JobPlacement::new(check, &values),
            ),
            judging: JudgingRules::new(check, &values),
            part: None,
            key,
            context,
            builds,
        }
    }

    pub fn on_preview(&self, merge_preview: MergePreview) -> Self {
        let context = JobContext { merge_preview, ..self.context.clone() };
        Self::new(self.policy, self.check, self.key.clone(), context, self.builds.clone())
    }

    pub fn only(&self, part: JobPart) -> Self {
        Self { part: Some(part), ..self.clone() }
    }

    pub fn identity(&self) -> WorkIdentity<'_> {
        WorkIdentity {
            key: &self.key,
            fingerprint: &self.fingerprint,
            runner_fingerprint: self.runner_fingerprint.as_ref(),
            judging: &self.judging,
            part: self.part.as_ref(),
        }
    }

    /// Without a dispatch, `${{ id }}` is empty.
    pub fn spec(&self, dispatch: Option<&DispatchId>) -> JobSpec {
        let values = self.context.template_values(&self.key, dispatch);
        JobSpec::new(self.check, &self.context, &values).with_builds(&self.builds)
    }

    pub fn placement(&self, dispatch: Option<&DispatchId>) -> JobPlacement {
        JobPlacement::new(self.check, &self.context.template_values(&self.key, dispatch))
    }

    pub fn name(&self, reason: &RunReason) -> String {
        check_run_name(self.check, &self.key, reason)
    }

    /// Whether the cell's result comes from several jobs. A test job cannot run its own base if
    /// that needs outputs, which are built only once it is known that they are needed.
    pub fn is_in_parts(&self) -> bool {
        let has_tests = matches!(self.check.kind, CheckKind::Tests { .. });
        self.shards().is_some() || (has_tests && !self.builds.is_empty())
    }

    pub fn shards(&self) -> Option<u32> {
        self.check.scripts()?.shards
    }

    /// The sides whose scripts the job runs, as far as that is known beforehand.
    pub fn sides(&self) -> Vec<Side> {
        let compares = matches!(self.check.kind, CheckKind::Benchmark { .. })
            && self.context.base.is_some()
            && !self.context.reason.is_on_a_branch();
        let runs = |side: &Side| match &self.part {
            Some(part) => !part.shards_of(*side).is_empty(),
            None => *side == Side::Head || compares,
        };
        [Side::Head, Side::Base].into_iter().filter(runs).collect()
    }

    /// A check's `timeout` is for one shard.
    pub fn timeout(&self) -> Duration {
        let shards = self.part.as_ref().map_or(1, |part| part.head.len().max(part.base.len()));
        self.check.timeout.saturating_mul(shards as u32).min(MAX_TIMEOUT)
    }
}

/// Work that is to get a job now.
pub(super) struct JobToStart<'a> {
    pub wanted: WantedWork<'a>,
    pub handed: Vec<HandedOutputs>,
    /// The job whose member did not start it, and whose place in line this one keeps.
    pub moved_from: Option<&'a Job>,
    pub reuse_key: Option<&'a ReuseKey>,
}
