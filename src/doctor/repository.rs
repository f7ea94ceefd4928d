//! A repository's default branch and its protected ones: the policy and the rules of each.

use std::collections::BTreeSet;

use super::workflows::{WorkflowAuditor, WorkflowHost};
use crate::{
    audit,
    audit::{
        AuditFinding, AuditProblem, AuditReport, AuditTarget, ReportedCheckNames, UnreadResource,
    },
    github::{BranchSummary, FileContent, GitHubRepository, RepoApi},
    model::{AppId, POLICY_PATH},
    policy,
    policy::Policy,
};

/// Each branch costs a few requests, and an organisation's ruleset can protect every branch there is.
const MAX_BRANCHES: usize = 100;

enum BranchPolicy {
    Absent,
    Unusable,
    Valid(Policy),
}

pub(super) async fn examine(
    api: &RepoApi,
    repo: &GitHubRepository,
    app: AppId,
    host: &WorkflowHost,
) -> Vec<AuditFinding> {
    let mut report = AuditReport::default();
    let target = AuditTarget::Repository(repo.full_name.clone());
    let default = match default_branch(api, repo).await {
        Ok(branch) => branch,
        Err(problem) => return vec![AuditFinding { target, problem }],
    };
    let mut others = api.protected_branches().await.unwrap_or_else(|error| {
        report.add(&target, [AuditProblem::unread(UnreadResource::Branches, error)]);
        Vec::new()
    });
    others.retain(|branch| branch.name != default.name);
    if others.len() > MAX_BRANCHES {
        let cause = format!("only {MAX_BRANCHES} of {} are audited", others.len());
        report.add(&target, [AuditProblem::unread(UnreadResource::Branches, cause)]);
        others.truncate(MAX_BRANCHES);
    }

    let mut workflows = WorkflowAuditor::new(api, &default, host);
    for branch in [&default].into_iter().chain(&others) {
        let (branch_policy, mut problems) = policy_of(api, branch).await;
        let reported = match &branch_policy {
            BranchPolicy::Absent => {
                if branch.name == default.name {
                    problems.push(AuditProblem::PolicyMissing);
                }
                ReportedCheckNames::Nothing
            }
            BranchPolicy::Unusable => ReportedCheckNames::Unknown,
            BranchPolicy::Valid(policy) => {
                problems.extend(workflows.examine(policy, &branch.name).await);
                ReportedCheckNames::By(policy)
            }
        };
        problems.extend(rules_of(api, branch, reported, app).await);
        report.add(&AuditTarget::Branch(repo.full_name.clone(), branch.name.clone()), problems);
    }
    report.findings
}

async fn default_branch(
    api: &RepoApi,
    repo: &GitHubRepository,
) -> Result<BranchSummary, AuditProblem> {
    let unnamed =
        || AuditProblem::unread(UnreadResource::Repository, "GitHub names no default branch");
    let name = repo.default_branch.as_ref().ok_or_else(unnamed)?;
    let branch = api.branch_summary(name).await;
    branch
        .map_err(|error| AuditProblem::unread(UnreadResource::Repository, error))?
        .ok_or(AuditProblem::PolicyMissing)
}

async fn policy_of(api: &RepoApi, branch: &BranchSummary) -> (BranchPolicy, Vec<AuditProblem>) {
    let unusable = |problem| (BranchPolicy::Unusable, vec![problem]);
    let bytes = match api.file(&branch.commit.sha, POLICY_PATH).await {
        Ok(Some(FileContent::Bytes(bytes))) => bytes,
        Ok(Some(FileContent::NotServed)) => {
            return unusable(AuditProblem::NotAFile { path: POLICY_PATH.into() });
        }
        Ok(None) => return (BranchPolicy::Absent, Vec::new()),
        Err(error) => return unusable(AuditProblem::unread(UnreadResource::Policy, error)),
    };
    match policy::parse(&bytes) {
        Ok(parsed) => {
            let warnings = parsed.warnings.into_iter().map(AuditProblem::PolicyWarning);
            (BranchPolicy::Valid(parsed.policy), warnings.collect())
        }
        Err(invalid) => (
            BranchPolicy::Unusable,
            invalid.errors.into_iter().map(AuditProblem::PolicyInvalid).collect(),
        ),
    }
}

async fn rules_of(
    api: &RepoApi,
    branch: &BranchSummary,
    reported: ReportedCheckNames<'_>,
    app: AppId,
) -> Vec<AuditProblem> {
    let sources = [
        (UnreadResource::Rulesets, api.required_by_rulesets(&branch.name).await),
        (UnreadResource::ClassicProtection, api.required_by_protection(branch).await),
    ];
    let mut required = BTreeSet::new();
    let mut problems = Vec::new();
    for (resource, rules) in sources {
        match rules {
            Ok(rules) => required.extend(rules),
            Err(error) => problems.push(AuditProblem::unread(resource, error)),
        }
    }
    let is_complete = problems.is_empty();
    problems.extend(audit::branch_rules(&required, is_complete, reported, app));
    problems
}
