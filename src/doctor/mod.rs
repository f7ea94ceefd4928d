//! Reads an installation from GitHub and audits it. It changes nothing there, and opens neither
//! the database nor the data folder, so it works beside a running server.

mod app;
mod git;
mod repository;
mod workflows;

use std::sync::Arc;

use futures_util::{StreamExt as _, stream};
use workflows::WorkflowHost;

use crate::{
    audit::{AuditProblem, AuditReport, AuditTarget, UnreadResource},
    builds::build_sources,
    clock::Clock,
    github,
    github::{GitHub, HttpTransport},
    model::{GitHubProduct, RepoName},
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
    if served.is_empty() {
        return report;
    }
    let product = product(settings, &github).await.unwrap_or_else(|error| {
        report.add(&AuditTarget::App, [AuditProblem::unread(UnreadResource::App, error)]);
        GitHubProduct::of_remote(settings.github_url.as_str())
    });
    let host = WorkflowHost { product, offered: build_sources(settings).into_keys().collect() };
    let audits =
        served.iter().map(|(api, repo)| repository::examine(api, repo, credentials.id, &host));
    let findings: Vec<_> = stream::iter(audits).buffered(REPOSITORIES_AT_ONCE).collect().await;
    report.add(&AuditTarget::App, git::examine(settings, &github, &served).await);
    report.findings.extend(findings.into_iter().flatten());
    report
}

async fn product(settings: &Settings, github: &Arc<GitHub>) -> github::Result<GitHubProduct> {
    let is_on_ghe_com = settings.github_url.host_str().is_some_and(|it| it.ends_with(".ghe.com"));
    if settings.is_github_com() || is_on_ghe_com {
        return Ok(GitHubProduct::Cloud);
    }
    github.as_app().product().await
}
