//! The workflows that a policy dispatches, at the refs that it dispatches them on.

use std::collections::{BTreeMap, HashMap};

use bstr::ByteSlice as _;
use itertools::Itertools as _;

use crate::{
    audit::{AuditProblem, UnreadResource},
    github,
    github::{BranchSummary, FileContent, RepoApi},
    model::{Branch, GitHubProduct, RunnerPlatform},
    policy,
    policy::{Check, CheckWork, Policy, TemplateValues, TextTemplate},
};

const UNPINNED_DOWNLOAD: &str = "PROOFGATE_RELEASES: ''";

/// Job workflows from before the server offered builds lack this.
const OFFERED_DOWNLOAD: &str = "fromJSON(inputs.job).builds";

/// What the workflows of every repository must fit.
pub(super) struct WorkflowHost {
    pub product: GitHubProduct,
    /// The platforms that the server has a build for.
    pub offered: Vec<RunnerPlatform>,
}

/// A workflow's file name, and the branch or tag that it is dispatched on.
type WorkflowAtRef = (String, String);

pub(super) struct WorkflowAuditor<'a> {
    api: &'a RepoApi,
    default: &'a BranchSummary,
    host: &'a WorkflowHost,
    /// Branches mostly share their workflows, so each is read once and each fault is reported once.
    contents: HashMap<WorkflowAtRef, Result<Vec<u8>, AuditProblem>>,
    reported: Vec<AuditProblem>,
}

impl<'a> WorkflowAuditor<'a> {
    pub fn new(api: &'a RepoApi, default: &'a BranchSummary, host: &'a WorkflowHost) -> Self {
        Self { api, default, host, contents: HashMap::new(), reported: Vec::new() }
    }

    pub async fn examine(&mut self, policy: &Policy, target: &Branch) -> Vec<AuditProblem> {
        let mut users: BTreeMap<WorkflowAtRef, Vec<&Check>> = BTreeMap::new();
        for check in policy.checks.values() {
            users.entry(self.location(check, target)).or_default().push(check);
        }
        let mut problems = Vec::new();
        for (location, checks) in users {
            if !self.contents.contains_key(&location) {
                let is_job_workflow = matches!(checks[0].work, CheckWork::Exec(_));
                let content = self.fetch(&location, is_job_workflow).await;
                self.contents.insert(location.clone(), content);
            }
            match &self.contents[&location] {
                Ok(bytes) => {
                    problems.extend(review(policy, &checks, &location.0, bytes, self.host))
                }
                Err(problem) => problems.push(problem.clone()),
            }
        }
        problems.retain(|problem| !self.reported.contains(problem));
        self.reported.extend(problems.clone());
        problems
    }

    fn location(&self, check: &Check, target: &Branch) -> WorkflowAtRef {
        let named = match &check.work {
            CheckWork::Workflow(workflow) => workflow.git_ref.as_ref(),
            CheckWork::Exec(_) => None,
        };
        let named = named.map(|git_ref| fill_with_defaults(git_ref, check, Some(target)));
        let git_ref = named.filter(|name| !name.is_empty());
        (check.workflow_file().into(), git_ref.unwrap_or_else(|| self.default.name.to_string()))
    }

    async fn fetch(
        &self,
        location: &WorkflowAtRef,
        is_job_workflow: bool,
    ) -> Result<Vec<u8>, AuditProblem> {
        let (file, git_ref) = location;
        let path = format!(".github/workflows/{file}");
        let unread = |error: github::Error| {
            AuditProblem::unread(UnreadResource::Workflow(file.clone()), error)
        };
        let missing = |git_ref: &str| AuditProblem::WorkflowMissing {
            file: file.clone(),
            git_ref: git_ref.into(),
            is_job_workflow,
        };
        let commit = if git_ref == self.default.name.as_str() {
            self.default.commit.sha.clone()
        } else {
            self.api.commit(git_ref).await.map_err(unread)?.ok_or(missing(git_ref))?.0
        };
        let bytes = match self.api.file(&commit, &path).await.map_err(unread)? {
            Some(FileContent::Bytes(bytes)) => bytes,
            Some(FileContent::NotServed) => return Err(AuditProblem::NotAFile { path }),
            None => return Err(missing(git_ref)),
        };
        // Whatever the ref, Actions dispatches only a workflow that the default branch has too.
        match self.api.workflow_state(file).await.map_err(unread)? {
            Some(state) if state == "active" => Ok(bytes),
            Some(state) => Err(AuditProblem::WorkflowDisabled { file: file.clone(), state }),
            None => Err(missing(self.default.name.as_str())),
        }
    }
}

fn review(
    policy: &Policy,
    checks: &[&Check],
    file: &str,
    bytes: &[u8],
    host: &WorkflowHost,
) -> Vec<AuditProblem> {
    let mut users = policy.clone();
    users.checks.retain(|id, _| checks.iter().any(|check| check.id == *id));
    let mut refusals = policy::dispatch_refusals(&users, file, bytes);
    refusals.extend(policy::product_misfits(&users, file, bytes, host.product));
    let mut problems = Vec::new();
    for diagnostic in policy::workflow_warnings(&users, file, bytes, host.product) {
        problems.push(if refusals.contains(&diagnostic) {
            AuditProblem::WorkflowRefuses { file: file.into(), diagnostic }
        } else {
            AuditProblem::WorkflowWarning { file: file.into(), diagnostic }
        });
    }
    if bytes.contains_str(UNPINNED_DOWNLOAD) {
        for (label, platform) in checks.iter().filter_map(|check| hosted_runner(check)).unique() {
            if !bytes.contains_str(OFFERED_DOWNLOAD) {
                problems.push(AuditProblem::DownloadUnpinned { file: file.into(), label });
            } else if !host.offered.contains(&platform) {
                problems.push(AuditProblem::BuildNotOffered { label, platform });
            }
        }
    }
    problems
}

/// The label of the GitHub-hosted runner that the check runs on. `None` for a check in a container,
/// whose image may hold the binary.
fn hosted_runner(check: &Check) -> Option<(String, RunnerPlatform)> {
    let CheckWork::Exec(exec) = &check.work else { return None };
    if exec.container.is_some() {
        return None;
    }
    let [label] = check.runner.as_ref()?.labels.as_slice() else { return None };
    let label = fill_with_defaults(label, check, None);
    let platform = RunnerPlatform::of_hosted_label(&label)?;
    Some((label, platform))
}

/// Fills the template for the check's first cell, with its default inputs.
fn fill_with_defaults(template: &TextTemplate, check: &Check, target: Option<&Branch>) -> String {
    template.fill(&TemplateValues {
        id: "",
        pr: None,
        head: None,
        base: None,
        base_ref: target,
        inputs: &check.default_inputs(),
        matrix: &check.cells[0],
        flags: &BTreeMap::new(),
    })
}
