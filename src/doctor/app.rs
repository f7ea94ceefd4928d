//! The App, its webhook and its installations.

use std::sync::Arc;

use http::StatusCode;

use crate::{
    audit,
    audit::{AppGrants, AuditProblem, AuditReport, AuditTarget, PermissionLevel, UnreadResource},
    github::{
        AppRegistration, GitHub, GitHubRepository, HookConfig, InstallationDetails, NEEDED_GRANTS,
        RepoApi,
    },
    model::{AppId, RepoName},
    settings::Settings,
};

pub(super) struct AppAuditor<'a> {
    pub settings: &'a Settings,
    pub github: &'a Arc<GitHub>,
    /// The repositories to audit; all that the App serves if empty.
    pub only: &'a [RepoName],
    pub report: &'a mut AuditReport,
}

type ServedRepositories = Vec<(RepoApi, GitHubRepository)>;

impl AppAuditor<'_> {
    /// Returns the repositories to audit next.
    pub async fn app(&mut self, id: AppId) -> ServedRepositories {
        let app = match self.github.as_app().registration().await {
            Ok(app) => app,
            Err(error) => {
                let problem = if error.is(StatusCode::UNAUTHORIZED) || error.is_final() {
                    AuditProblem::KeyRefused { app: id, cause: error.to_string() }
                } else {
                    AuditProblem::unread(UnreadResource::App, error)
                };
                self.report.add(&AuditTarget::App, [problem]);
                return Vec::new();
            }
        };
        self.report.app = Some(app.slug.clone());
        self.report.add(&AuditTarget::App, app.grants.lacks(&self.needed()));
        self.report.add(&AuditTarget::App, app.grants.exceeds(&self.needed()));
        if self.settings.allowed_owners.is_empty() {
            self.report.add(&AuditTarget::App, [AuditProblem::OwnersUnrestricted]);
        }
        self.webhook().await;
        self.installations(&app).await
    }

    /// The manifest's grants, and the right to push if the settings name results repositories.
    fn needed(&self) -> AppGrants {
        let mut needed = NEEDED_GRANTS.clone();
        if !self.settings.results_repositories.is_empty() {
            needed.permissions.insert("contents".into(), PermissionLevel::Write);
        }
        needed
    }

    async fn webhook(&mut self) {
        let api = self.github.as_app();
        let problems = match api.hook_config().await {
            Ok(Some(config)) => self.hook_problems(&config),
            Ok(None) => return self.report.add(&AuditTarget::App, [AuditProblem::WebhookOff]),
            Err(error) => vec![AuditProblem::unread(UnreadResource::Webhook, error)],
        };
        self.report.add(&AuditTarget::App, problems);
        let failed = match api.delivery_attempts().await {
            Ok(log) => audit::failed_deliveries(&log),
            Err(error) => Some(AuditProblem::unread(UnreadResource::Deliveries, error)),
        };
        self.report.add(&AuditTarget::App, failed);
    }

    fn hook_problems(&self, config: &HookConfig) -> Vec<AuditProblem> {
        let Some(url) = config.url.clone().filter(|url| !url.is_empty()) else {
            return vec![AuditProblem::WebhookOff];
        };
        let mut problems = Vec::new();
        let expected = self.settings.on_server("/webhook");
        let is_ours = expected.as_ref().map_or(url.ends_with("/webhook"), |ours| *ours == url);
        if !is_ours {
            let expected = expected.unwrap_or_else(|| "PUBLIC_URL/webhook".into());
            problems.push(AuditProblem::WebhookElsewhere { url, expected });
        }
        if config.secret.is_none() {
            problems.push(AuditProblem::WebhookUnsigned);
        }
        if !config.verifies_tls() {
            problems.push(AuditProblem::WebhookUnverified);
        }
        problems
    }

    async fn installations(&mut self, app: &AppRegistration) -> ServedRepositories {
        let installations = match self.github.as_app().installation_details().await {
            Ok(installations) => installations,
            Err(error) => {
                let problem = AuditProblem::unread(UnreadResource::Installations, error);
                self.report.add(&AuditTarget::App, [problem]);
                return Vec::new();
            }
        };
        let not_installed =
            || [AuditProblem::NotInstalled { url: format!("{}/installations/new", app.html_url) }];
        if installations.is_empty() && self.only.is_empty() {
            self.report.add(&AuditTarget::App, not_installed());
        }
        let mut served = Vec::new();
        let mut results = Vec::new();
        if self.only.is_empty() {
            results.extend(self.settings.results_repositories.iter().map(|entry| &entry.results));
        }
        let mut unseen: Vec<_> = self.only.iter().chain(results.iter().copied()).collect();
        for installation in &installations {
            let owner = installation.account.login.as_str();
            let is_theirs = |name: &RepoName| name.owner().eq_ignore_ascii_case(owner);
            if !self.only.is_empty() && !self.only.iter().any(is_theirs) {
                continue;
            }
            match self.installation(app, installation).await {
                Some(repositories) => served.extend(repositories),
                None => unseen.retain(|name| !is_theirs(name)),
            }
        }
        unseen.retain(|name| !served.iter().any(|(_, repo)| is_named(repo, name)));
        for name in unseen {
            self.report.add(&AuditTarget::Repository(name.clone()), not_installed());
        }
        // An archived repository cannot be mended, so it is mentioned only if it was named.
        for (_, repo) in served.extract_if(.., |(_, repo)| repo.archived) {
            if !self.only.is_empty() || results.iter().any(|name| is_named(&repo, name)) {
                self.report.add(&AuditTarget::Repository(repo.full_name), [AuditProblem::Archived]);
            }
        }
        // A results repository needs the App, but no policy.
        served.retain(|(_, repo)| !results.iter().any(|name| is_named(repo, name)));
        served
    }

    /// `None` if a finding says why the installation's repositories cannot be audited.
    async fn installation(
        &mut self,
        app: &AppRegistration,
        installation: &InstallationDetails,
    ) -> Option<ServedRepositories> {
        let target = AuditTarget::Installation(installation.account.login.clone());
        if let Some(obstacle) = self.why_not_served(installation) {
            self.report.add(&target, [obstacle]);
            return None;
        }
        // What the App itself lacks is already reported, and no installation can have it.
        let lacked_by_app = app.grants.lacks(&self.needed());
        let mut lacking = installation.grants.lacks(&self.needed());
        lacking.retain(|problem| !lacked_by_app.contains(problem));
        self.report.add(&target, lacking);

        let api = self.github.as_installation(installation.id);
        let mut repositories = match api.installed_repositories().await {
            Ok(repositories) => repositories,
            Err(error) => {
                let problem = AuditProblem::unread(UnreadResource::Repositories, error);
                self.report.add(&target, [problem]);
                return None;
            }
        };
        if !self.only.is_empty() {
            repositories.retain(|repo| self.only.iter().any(|name| is_named(repo, name)));
        }
        repositories.sort_by(|a, b| a.full_name.cmp(&b.full_name));
        let with_api = |repo: GitHubRepository| (api.clone().repo(repo.full_name.clone()), repo);
        Some(repositories.into_iter().map(with_api).collect())
    }

    fn why_not_served(&self, installation: &InstallationDetails) -> Option<AuditProblem> {
        if self.settings.serves(installation.account.login.as_str()) {
            installation.suspended_at.is_some().then_some(AuditProblem::Suspended)
        } else if self.only.is_empty() {
            Some(AuditProblem::OwnerNotAllowed)
        } else {
            Some(AuditProblem::RepositoryNotServed)
        }
    }
}

fn is_named(repo: &GitHubRepository, name: &RepoName) -> bool {
    repo.full_name.as_str().eq_ignore_ascii_case(name.as_str())
}
