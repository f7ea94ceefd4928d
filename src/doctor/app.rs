//! The App, its webhook and its installations.

use std::sync::Arc;

use http::StatusCode;

use crate::{
    audit::{self, Access, Grants, Matter, Place, Problem, Report},
    github::{GitHub, HookConfig, InstalledFor, NEEDED_GRANTS, Registration, RepoApi, Repository},
    model::{AppId, RepoName},
    settings::Settings,
};

pub(super) struct Visit<'a> {
    pub settings: &'a Settings,
    pub github: &'a Arc<GitHub>,
    pub only: &'a [RepoName],
    pub report: &'a mut Report,
}

type Served = Vec<(RepoApi, Repository)>;

impl Visit<'_> {
    /// Returns the repositories to audit next.
    pub async fn app(&mut self, id: AppId) -> Served {
        let app = match self.github.as_app().registration().await {
            Ok(app) => app,
            Err(error) => {
                let problem = match error.is(StatusCode::UNAUTHORIZED) || error.is_final() {
                    true => Problem::KeyRefused { app: id, cause: error.to_string() },
                    false => Problem::unread(Matter::App, error),
                };
                self.report.add(&Place::App, [problem]);
                return Vec::new();
            }
        };
        self.report.app = Some(app.slug.clone());
        self.report.add(&Place::App, app.grants.lacks(&self.needed()));
        self.report.add(&Place::App, app.grants.exceeds(&self.needed()));
        let is_open = self.settings.allowed_owners.is_empty();
        self.report.add(&Place::App, is_open.then_some(Problem::OwnersUnrestricted));
        self.webhook().await;
        self.installations(&app).await
    }

    /// The manifest's, and the right to push if the settings name results repositories.
    fn needed(&self) -> Grants {
        let mut needed = NEEDED_GRANTS.clone();
        if !self.settings.results_repositories.is_empty() {
            needed.permissions.insert("contents".into(), Access::Write);
        }
        needed
    }

    async fn webhook(&mut self) {
        let api = self.github.as_app();
        let problems = match api.hook_config().await {
            Ok(Some(config)) => self.hook_problems(config),
            Ok(None) => return self.report.add(&Place::App, [Problem::WebhookOff]),
            Err(error) => vec![Problem::unread(Matter::Webhook, error)],
        };
        self.report.add(&Place::App, problems);
        let failed = match api.delivery_attempts().await {
            Ok(log) => audit::failed_deliveries(&log),
            Err(error) => Some(Problem::unread(Matter::Deliveries, error)),
        };
        self.report.add(&Place::App, failed);
    }

    fn hook_problems(&self, config: HookConfig) -> Vec<Problem> {
        let unverified = (!config.verifies_tls()).then_some(Problem::WebhookUnverified);
        let Some(url) = config.url.filter(|url| !url.is_empty()) else {
            return vec![Problem::WebhookOff];
        };
        let elsewhere = match self.settings.on_server("/webhook") {
            Some(expected) => (expected != url).then_some(expected),
            None => (!url.ends_with("/webhook")).then(|| "PUBLIC_URL/webhook".into()),
        };
        let elsewhere = elsewhere.map(|expected| Problem::WebhookElsewhere { url, expected });
        let unsigned = config.secret.is_none().then_some(Problem::WebhookUnsigned);
        [elsewhere, unsigned, unverified].into_iter().flatten().collect()
    }

    async fn installations(&mut self, app: &Registration) -> Served {
        let installations = match self.github.as_app().installed_for().await {
            Ok(installations) => installations,
            Err(error) => {
                self.report.add(&Place::App, [Problem::unread(Matter::Installations, error)]);
                return Vec::new();
            }
        };
        let not_installed =
            || [Problem::NotInstalled { url: format!("{}/installations/new", app.html_url) }];
        if installations.is_empty() && self.only.is_empty() {
            self.report.add(&Place::App, not_installed());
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
            self.report.add(&Place::Repository(name.clone()), not_installed());
        }
        // A results repository needs the App, but no policy.
        served.retain(|(_, repo)| !results.iter().any(|name| is_named(repo, name)));
        served
    }

    /// `None` if a finding says why its repositories cannot be audited.
    async fn installation(&mut self, app: &Registration, it: &InstalledFor) -> Option<Served> {
        let place = Place::Installation(it.account.login.clone());
        let obstacle = match (self.settings.serves(it.account.login.as_str()), &it.suspended_at) {
            (false, _) if self.only.is_empty() => Some(Problem::OwnerNotAllowed),
            (false, _) => Some(Problem::RepositoryNotServed),
            (true, Some(_)) => Some(Problem::Suspended),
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
                self.report.add(&place, [Problem::unread(Matter::Repositories, error)]);
                return None;
            }
        };
        if !self.only.is_empty() {
            repositories.retain(|repo| self.only.iter().any(|name| is_named(repo, name)));
        }
        repositories.sort_by(|a, b| a.full_name.cmp(&b.full_name));
        let with_api = |repo: Repository| (api.clone().repo(repo.full_name.clone()), repo);
        Some(repositories.into_iter().map(with_api).collect())
    }
}

fn is_named(repo: &Repository, name: &RepoName) -> bool {
    repo.full_name.as_str().eq_ignore_ascii_case(name.as_str())
}
