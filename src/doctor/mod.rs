//! Reads an installation from GitHub and audits it. It changes nothing there, and opens neither
//! the database nor the data folder, so it works beside a running server.

mod app;
mod repository;
mod workflows;

use futures_util::{StreamExt as _, stream};

use crate::{
    audit::{AuditProblem, AuditReport, AuditTarget},
    clock::Clock,
    github::{GitHub, HttpTransport},
    model::RepoName,
    settings::{AppCredentials, Settings},
};

/// Few enough to stay clear of GitHub's secondary rate limit.
const REPOSITORIES_AT_ONCE: usize = 4;

/// Audits the App and `only` these repositories, or all that it serves if there are none.
pub async fn examine(
    settings: &Settings,
    credentials: &AppCredentials,
    transport: HttpTransport,
    only: &[RepoName],
) -> AuditReport {
    let mut report = AuditReport::default();
    let Ok(github) = GitHub::new(transport, &settings.github_api_url, credentials, Clock::System)
    else {
        report.add(&AuditTarget::App, [AuditProblem::KeyInvalid]);
        return report;
    };
    let mut auditor = app::AppAuditor { settings, github: &github, only, report: &mut report };
    let served = auditor.app(credentials.id).await;
    report.repositories = served.iter().map(|(_, repo)| repo.full_name.clone()).collect();
    let audits = served.iter().map(|(api, repo)| repository::examine(api, repo, credentials.id));
    let findings: Vec<_> = stream::iter(audits).buffered(REPOSITORIES_AT_ONCE).collect().await;
    report.findings.extend(findings.into_iter().flatten());
    report
}
