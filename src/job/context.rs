//! From a check in the policy to the job that a runner gets.

use std::collections::BTreeMap;

use crate::{
    model::{Branch, CheckKind, DispatchId, EventName, PrNumber, Sha},
    policy::{Check, CheckWork, InputValues, MatrixCell, TemplateValues},
    protocol,
};

/// How much longer than its own time-out a job may hold a runner, to save and upload its result.
const UPLOAD_MINUTES: u64 = 10;

/// What a subject's jobs have in common.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct JobContext {
    pub event: EventName,
    pub pr: Option<PrNumber>,
    pub head: Sha,
    /// The merge base, or where a push starts.
    pub base: Option<Sha>,
    pub base_ref: Option<Branch>,
    /// A merge preview and its first parent, which `exec` tests in place of the head and the base.
    pub preview: Option<(Sha, Sha)>,
    pub flags: BTreeMap<String, bool>,
}

impl JobContext {
    pub fn values<'a>(
        &'a self,
        id: &'a str,
        cell: &'a MatrixCell,
        inputs: &'a InputValues,
    ) -> TemplateValues<'a> {
        TemplateValues {
            id,
            pr: self.pr,
            head: Some(&self.head),
            base: self.base.as_ref(),
            base_ref: self.base_ref.as_ref(),
            inputs,
            matrix: cell,
            flags: &self.flags,
        }
    }
}

/// The job for one cell, or `None` if a team's own workflow does the check's work.
pub fn job_for(
    check: &Check,
    cell: &MatrixCell,
    inputs: &InputValues,
    occasion: &JobContext,
    id: DispatchId,
) -> Option<protocol::ExecJob> {
    let CheckWork::Exec(exec) = &check.work else { return None };
    let values = occasion.values(id.as_str(), cell, inputs);
    let env = exec.env.iter().map(|(name, value)| (name.clone(), value.fill(&values))).collect();
    let (head, base) = match &occasion.preview {
        Some((merge, parent)) => (merge.clone(), Some(parent.clone())),
        None => (occasion.head.clone(), occasion.base.clone()),
    };
    let is_point =
        matches!(check.kind, CheckKind::Benchmark { .. }) && occasion.event.is_on_a_branch();
    Some(protocol::ExecJob {
        version: protocol::version_for(&exec.scripts),
        id,
        check: check.id.clone(),
        event: occasion.event,
        pr: occasion.pr,
        base: base.filter(|_| !is_point),
        head,
        scripts: exec.scripts.clone(),
        judge: check.kind.clone(),
        timeout_seconds: check.timeout.as_secs(),
        runner_timeout_minutes: check.timeout.as_secs().div_ceil(60) + UPLOAD_MINUTES,
        env,
        inputs: inputs.clone(),
        matrix: cell.clone().into_iter().collect(),
        flags: occasion.flags.clone(),
        stored_baselines: Vec::new(),
    })
}
