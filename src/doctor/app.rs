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

pub(super) struct Visit<'a> {
    pub settings: &'a Settings,
    pub github: &'a Arc<GitHub>,
    pub only: &'a [RepoName],
    pub report: &'a mut AuditReport,
}

type Served = Vec<(RepoApi, GitHubRepository)>;

impl Visit<'_> {
    /// Returns the repositories to audit next.
    pub async fn app(&mut self, id: AppId) -> Served {
        let app = match self.github.as_app().registration().await {
            Ok(app) => app,
            Err(error) => {
                let problem = match error.is(StatusCode::UNAUTHORIZED) || error.is_final() {
                    true => AuditProblem::KeyRefused { app: id, cause: error.to_string() },
                    false => AuditProblem::unread(UnreadResource::App, error),
                };
                self.report.add(&AuditTarget::App, [problem]);
                return Vec::new();
            }
        };
        self.report.app = Some(app.slug.clone());
        self.report.add(&AuditTarget::App, app.grants.lacks(&self.needed()));
        self.report.add(&AuditTarget::App, app.grants.exceeds(&self.needed()));
        let is_open = self.settings.allowed_owners.is_empty();
        self.report.add(&AuditTarget::App, is_open.then_some(AuditProblem::OwnersUnrestricted));
        self.webhook().await;
        self.installations(&app).await
    }

    /// The manifest's, and the right to push if the settings name results repositories.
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
            Ok(Some(config)) => self.hook_problems(config),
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

    fn hook_problems(&self, config: HookConfig) -> Vec<AuditProblem> {
        let unverified = (!config.verifies_tls()).then_some(AuditProblem::WebhookUnverified);
        let Some(url) = config.url.filter(|url| !url.is_empty()) else {
            return vec![AuditProblem::WebhookOff];
        };
        let elsewhere = match self.settings.on_server("/webhook") {
            Some(expected) => (expected != url).then_some(expected),
            None => (!url.ends_with("/webhook")).then(|| "PUBLIC_URL/webhook".into()),
        };
        let elsewhere = elsewhere.map(|expected| AuditProblem::WebhookElsewhere { url, expected });
        let unsigned = config.secret.is_none().then_some(AuditProblem::WebhookUnsigned);
        [elsewhere, unsigned, unverified].into_iter().flatten().collect()
    }

    async fn installations(&mut self, app: &AppRegistration) -> Served {
        let installations = match self.github.as_app().installed_for().await {
            Ok(installations) => installations,
            Err(error) => {
                self.report.add(
                    &AuditTarget::App,
                    [AuditProblem::unread(UnreadResource::Installations, error)],
                );
                return Vec::new();
            }
        };
        let not_installed =
            || [AuditProblem::NotInstalled { url: format!("{}/installations/new", app.html_url) }];
        if installations.is_empty() && self.only.is_empty() {
            self.report.add(&AuditTarget::App, not_installed());
        }
        let mut served = Vec::new();
        let results = self.settings.results_repositories.iter().map(|entry| &entry.results);
        let results: Vec<_> = results.filter(|_| self.only.is_empty()).collect();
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
        // A results repository needs the App, but no policy.
        served.retain(|(_, repo)| !results.iter().any(|name| is_named(repo, name)));
        served
    }

    /// `None` if a finding says why its repositories cannot be audited.
    async fn installation(
        &mut self,
        app: &AppRegistration,
        it: &InstallationDetails,
    ) -> Option<Served> {
        let place = AuditTarget::Installation(it.account.login.clone());
        let obstacle = match (self.settings.serves(it.account.login.as_str()), &it.suspended_at) {
            (false, _) if self.only.is_empty() => Some(AuditProblem::OwnerNotAllowed),
            (false, _) => Some(AuditProblem::RepositoryNotServed),
            (true, Some(_)) => Some(AuditProblem::Suspended),
            (true, None) => None,
        };
        if obstacle.is_some() {
            self.report.add(&place, obstacle);
            return None;
        }
        // What the App itself lacks has been said, and no installation can have it.
        let said = app.grants.lacks(&self.needed());
        let lacking = it.grants.lacks(&self.needed());
        self.report.add(&place, lacking.into_iter().filter(|problem| !said.contains(problem)));

        let api = self.github.as_installation(it.id);
        let mut repositories = match api.installed_repositories().await {
            Ok(repositories) => repositories,
            Err(error) => {
                self.report
                    .add(&place, [AuditProblem::unread(UnreadResource::Repositories, error)]);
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
}

fn is_named(repo: &GitHubRepository, name: &RepoName) -> bool {
    repo.full_name.as_str().eq_ignore_ascii_case(name.as_str())
}
