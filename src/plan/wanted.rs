//! The work that a cell calls for, whether or not a job has done it.

use crate::{
    job::{CellKey, Fingerprint, JobContext, JobPlacement, JobSpec, JudgingRules, WorkIdentity},
    policy::Check,
};

pub(super) struct WantedWork<'a> {
    pub check: &'a Check,
    pub key: CellKey,
    pub context: JobContext,
    pub fingerprint: Fingerprint,
    pub runner_fingerprint: Option<Fingerprint>,
    pub judging: JudgingRules,
}

impl<'a> WantedWork<'a> {
    pub fn new(check: &'a Check, key: CellKey, context: JobContext) -> Self {
        let values = context.template_values(&key, None);
        let spec = JobSpec::new(check, &context, &values);
        let runs_on = JobPlacement::new(check, &values).runs_on;
        Self {
            check,
            fingerprint: Fingerprint::of_spec(&spec),
            runner_fingerprint: Fingerprint::of_runner(&spec, &runs_on),
            judging: JudgingRules::new(check, &values),
            key,
            context,
        }
    }

    pub fn identity(&self) -> WorkIdentity<'_> {
        WorkIdentity {
            key: &self.key,
            fingerprint: &self.fingerprint,
            runner_fingerprint: self.runner_fingerprint.as_ref(),
            judging: &self.judging,
        }
    }
}
