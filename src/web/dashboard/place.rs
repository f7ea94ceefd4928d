//! A request for a repository that the visitor may see. Handlers reach a repository only this way.

use std::ops::Deref;

use askama::Template;
use axum::{
    extract::{FromRequestParts, Path},
    http::request::Parts,
    response::Response,
};
use serde::Serialize;
use tokio::sync::OwnedSemaphorePermit;

use super::{
    access,
    access::VisitorRights,
    frame::{self, RepoHeader, TabLink},
    problem::{PageError, PageResult},
    request::{FormFields, PageRequest, query_string},
};
use crate::{
    change::LoadedPolicy,
    engine,
    history::TestHistory,
    model::{BisectionId, Branch, JobId, Login, RepoName, Sha, TrackId},
    overview::CellJobRef,
    queue::{ChangeKey, WorkKey},
    render::check::RepoLinks,
    store::ServedRepo,
};

pub struct RepoRequest {
    request: PageRequest,
    pub repo: ServedRepo,
    /// The path of the repository's overview page.
    pub home: String,
    /// `None` in the demo, whose commits are on no GitHub.
    pub links: Option<RepoLinks>,
    pub may_write: bool,
    rights: VisitorRights,
    segments: FormFields,
    permit: Option<OwnedSemaphorePermit>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DashboardTab {
    Overview,
    Benchmarks,
    Tests,
    Searches,
    Queue,
    Jobs,
    Run,
}

const TABS: [(DashboardTab, &str, &str); 7] = [
    (DashboardTab::Overview, "Overview", ""),
    (DashboardTab::Benchmarks, "Benchmarks", "/tracks"),
    (DashboardTab::Tests, "Tests", "/tests"),
    (DashboardTab::Searches, "Culprits", "/searches"),
    (DashboardTab::Queue, "Queue", "/queue"),
    (DashboardTab::Jobs, "Jobs", "/jobs"),
    (DashboardTab::Run, "Run", "/run"),
];

impl<S: Send + Sync> FromRequestParts<S> for RepoRequest {
    type Rejection = PageError;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> PageResult<Self> {
        let request = PageRequest::from_request_parts(parts, state).await?;
        let segments = Path::<FormFields>::from_request_parts(parts, state).await;
        let Path(segments) = segments.map_err(|_| PageError::not_found())?;
        // PostgreSQL refuses a NUL, which would turn "not found" into an error.
        if segments.values().chain(request.query.values()).any(|text| text.contains('\0')) {
            return Err(PageError::not_found());
        }
        let name = format!("{}/{}", segments["owner"], segments["name"]).parse::<RepoName>();
        let name = name.map_err(|_| PageError::not_found())?;
        let repo = request.store().active_repo_named(name.as_str()).await?;
        let rights = match &repo {
            Some(repo) => request.rights(repo).await?,
            None => VisitorRights::None,
        };
        let Some(repo) = repo.filter(|_| rights != VisitorRights::None) else {
            request.rule_out_outage().await?;
            return Err(PageError::not_found());
        };
        Ok(Self {
            home: format!("{}/repos/{}", request.root(), repo.name),
            links: request.engine().ok().map(|engine| engine.links(&repo)),
            may_write: rights == VisitorRights::Write,
            permit: request.state.page_permits.clone().acquire_owned().await.ok(),
            rights,
            segments,
            repo,
            request,
        })
    }
}

impl Deref for RepoRequest {
    type Target = PageRequest;

    fn deref(&self) -> &PageRequest {
        &self.request
    }
}

impl RepoRequest {
    /// The value of `{name}` in the route's path.
    pub fn segment(&self, name: &str) -> &str {
        &self.segments[name]
    }

    /// Call this before waiting for GitHub, so that the wait holds up no other page.
    pub fn release_permit(&mut self) {
        self.permit = None;
    }

    /// The login of the form's sender, if GitHub says now that they may write to the repository.
    pub async fn require_writer(&mut self, form: &FormFields) -> PageResult<Login> {
        self.release_permit();
        let account = &self.verify_form(form)?.account;
        if !access::may_write(self.engine()?, &self.repo, account).await? {
            return Err(PageError::forbidden("This needs write access to the repository."));
        }
        Ok(account.login.clone())
    }

    /// For a page that only writers may see.
    pub fn require_write_access(&self, refusal: &str) -> PageResult<()> {
        match self.rights {
            VisitorRights::Write => Ok(()),
            VisitorRights::AtLeastRead => Err(PageError::github_unreachable()),
            VisitorRights::Read | VisitorRights::None => Err(PageError::forbidden(refusal)),
        }
    }

    /// That of `?branch=`, or else the default branch.
    pub fn chosen_branch(&self) -> Option<Branch> {
        match self.param("branch") {
            "" => self.repo.default_branch.clone(),
            name => Some(Branch::new(name)),
        }
    }

    fn tabs(&self, current: DashboardTab) -> Vec<TabLink> {
        let shown =
            TABS.into_iter().filter(|(tab, ..)| *tab != DashboardTab::Run || self.may_write);
        shown
            .map(|(tab, label, path)| TabLink { label, path, is_current: tab == current })
            .collect()
    }

    /// A URL below the repository's page on GitHub. `path` starts with a slash.
    pub fn on_github(&self, path: &str) -> Option<String> {
        self.github_url().map(|repo| format!("{repo}{path}"))
    }

    pub fn commit_url(&self, commit: &Sha) -> Option<String> {
        self.on_github(&format!("/commit/{commit}"))
    }

    pub fn job_url(&self, job: &JobId) -> String {
        format!("{}/jobs/{job}", self.home)
    }

    pub fn job_cell_url(&self, job: &CellJobRef) -> String {
        format!("{}?part={}", self.job_url(&job.job), job.cell)
    }

    pub fn change_url(&self, change: &ChangeKey) -> String {
        format!("{}/changes/{}", self.home, change.url_path())
    }

    /// Every job of the change that is still kept.
    pub fn jobs_url(&self, change: &ChangeKey) -> String {
        format!("{}/jobs?change={}", self.home, change.url_path())
    }

    /// The change that a URL names, as in `pull/12`.
    pub fn change_named(&self, name: &str) -> PageResult<WorkKey> {
        let key = format!("{}/{name}", self.repo.id).parse().ok();
        key.filter(WorkKey::is_change).ok_or_else(PageError::not_found)
    }

    /// The test's runs on the branch that this page is of.
    pub fn test_url(&self, test: &TestHistory<'_>) -> String {
        let query = [("check", test.check), ("name", test.name), ("branch", self.param("branch"))];
        let query = query_string(query.into_iter().filter(|(_, value)| !value.is_empty()));
        format!("{}/tests/runs?{query}", self.home)
    }

    pub fn search_url(&self, search: &BisectionId) -> String {
        format!("{}/searches/{search}", self.home)
    }

    /// That of the default branch.
    pub async fn policy_at_tip(&self) -> PageResult<LoadedPolicy> {
        let engine = self.engine()?;
        let Some(branch) = &self.repo.default_branch else { return Ok(LoadedPolicy::Absent) };
        let api = engine.api(&self.repo);
        let tip = api.tip(branch).await.map_err(engine::Error::from)?;
        Ok(engine.policy_at(&api, self.repo.id, &tip).await?)
    }

    pub fn track_url(&self, track: &TrackId) -> String {
        format!("{}/tracks/{track}", self.home)
    }

    pub fn series_url(&self, track: &TrackId, name: &str) -> String {
        format!("{}/series?{}", self.track_url(track), query_string([("name", name)]))
    }

    pub fn github_url(&self) -> Option<&str> {
        self.links.as_ref().map(|links| links.github.as_str())
    }

    /// The message for `?done=`, which a form's redirect sets. A link cannot bring its own text.
    fn notice(&self) -> Option<&'static str> {
        Some(match self.param("done") {
            "started" => "The run was asked for. Its jobs appear here in a moment.",
            "swept" => "The releases were asked for. Their jobs appear here in a moment.",
            "nothing" => {
                "Every release that matches is measured already, or is being measured. If the machine is new, say so in the form."
            }
            "excluded" => "The point no longer counts.",
            "included" => "The point counts again.",
            "stopped" => "The search is being stopped.",
            "reopened" => "The acceptance is undone.",
            "accepted" => "The step is accepted.",
            _ => return None,
        })
    }

    pub fn page(
        &self,
        tab: DashboardTab,
        title: &str,
        body: &(impl Template + Serialize),
    ) -> Response {
        let header = RepoHeader {
            name: &self.repo.name,
            home: &self.home,
            github_url: self.github_url(),
            tabs: self.tabs(tab),
            notice: self.notice(),
            are_rights_unknown: self.rights == VisitorRights::AtLeastRead,
        };
        frame::respond(self, &format!("{title} · {}", self.repo.name), Some(header), body)
    }
}
