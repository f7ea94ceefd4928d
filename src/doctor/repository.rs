//! A repository's default branch and its protected ones: the policy and the rules of each.

use std::collections::BTreeSet;

use super::workflows::Workflows;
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

/// Each costs a few requests, and an organisation's ruleset can protect every branch there is.
const MAX_BRANCHES: usize = 100;

enum Found {
    Absent,
    Unusable,
    Valid(Policy),
}

pub(super) async fn examine(
    api: &RepoApi,
    repo: &GitHubRepository,
    app: AppId,
) -> Vec<AuditFinding> {
    let mut report = AuditReport::default();
    let place = AuditTarget::Repository(repo.full_name.clone());
    let default = match default_branch(api, repo).await {
        Ok(branch) => branch,
        Err(problem) => return vec![AuditFinding { place, problem }],
    };
    let mut others = api.protected_branches().await.unwrap_or_else(|error| {
        report.add(&place, [AuditProblem::unread(UnreadResource::Branches, error)]);
        Vec::new()
    });
    others.retain(|branch| branch.name != default.name);
    if others.len() > MAX_BRANCHES {
        let cause = format!("only {MAX_BRANCHES} of {} are audited", others.len());
        report.add(&place, [AuditProblem::unread(UnreadResource::Branches, cause)]);
        others.truncate(MAX_BRANCHES);
    }

    let mut workflows = Workflows::new(api, &default);
    for branch in [&default].into_iter().chain(&others) {
        let (found, mut problems) = policy_of(api, branch).await;
        let reported = match &found {
            Found::Absent => {
                problems
                    .extend((branch.name == default.name).then_some(AuditProblem::PolicyMissing));
                ReportedCheckNames::Nothing
            }
            Found::Unusable => ReportedCheckNames::Unknown,
            Found::Valid(policy) => {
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

async fn policy_of(api: &RepoApi, branch: &BranchSummary) -> (Found, Vec<AuditProblem>) {
    let bytes = match api.file(&branch.commit.sha, POLICY_PATH).await {
        Ok(Some(FileContent::Bytes(bytes))) => bytes,
        Ok(Some(FileContent::NotServed)) => {
            return (Found::Unusable, vec![AuditProblem::NotAFile { path: POLICY_PATH.into() }]);
        }
        Ok(None) => return (Found::Absent, Vec::new()),
        Err(error) => {
            return (Found::Unusable, vec![AuditProblem::unread(UnreadResource::Policy, error)]);
        }
    };
    match policy::parse(&bytes) {
        Ok(valid) => {
            let warnings = valid.warnings.into_iter().map(AuditProblem::PolicyWarning);
            (Found::Valid(valid.policy), warnings.collect())
        }
        Err(invalid) => {
            (Found::Unusable, invalid.errors.into_iter().map(AuditProblem::PolicyInvalid).collect())
        }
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
    let (mut required, mut problems) = (BTreeSet::new(), Vec::new());
    for (matter, read) in sources {
        match read {
            Ok(requirements) => required.extend(requirements),
            Err(error) => problems.push(AuditProblem::unread(matter, error)),
        }
    }
    let is_complete = problems.is_empty();
    problems.extend(audit::branch_rules(&required, is_complete, reported, app));
    problems
}
