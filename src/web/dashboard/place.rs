//! A visit to a repository that the visitor may see. A handler gets at a repository only this way.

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
    problem::{PageError, PageResult},
    visit::{FormFields, PageRequest, query_string},
};
use crate::{
    model::{JobId, Login, RepoName, Sha, TrackId},
    render::check::RepoLinks,
    store::ServedRepo,
};

pub struct RepoRequest {
    visit: PageRequest,
    pub repo: ServedRepo,
    /// The path of its overview.
    pub home: String,
    /// `None` in the demo, whose commits are on no GitHub.
    pub links: Option<RepoLinks>,
    pub may_write: bool,
    segments: FormFields,
    turn: Option<OwnedSemaphorePermit>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DashboardTab {
    Overview,
    Benchmarks,
    Tests,
    Queue,
    Jobs,
    Run,
}

const TABS: [(DashboardTab, &str, &str); 6] = [
    (DashboardTab::Overview, "Overview", ""),
    (DashboardTab::Benchmarks, "Benchmarks", "/tracks"),
    (DashboardTab::Tests, "Tests", "/tests"),
    (DashboardTab::Queue, "Queue", "/queue"),
    (DashboardTab::Jobs, "Jobs", "/jobs"),
    (DashboardTab::Run, "Run", "/run"),
];

impl<S: Send + Sync> FromRequestParts<S> for RepoRequest {
    type Rejection = PageError;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> PageResult<Self> {
        let visit = PageRequest::from_request_parts(parts, state).await?;
        let segments = Path::<FormFields>::from_request_parts(parts, state).await;
        let Path(segments) = segments.map_err(|_| PageError::not_found())?;
        // PostgreSQL refuses a NUL, which would turn "not found" into an error.
        if segments.values().chain(visit.query.values()).any(|text| text.contains('\0')) {
            return Err(PageError::not_found());
        }
        let name = format!("{}/{}", segments["owner"], segments["name"]).parse::<RepoName>();
        let name = name.map_err(|_| PageError::not_found())?;
        let repo = visit.store().active_repo_named(name.as_str()).await?;
        let repo = repo.ok_or_else(PageError::not_found)?;
        let rights = visit.rights(&repo).await?;
        if rights == VisitorRights::None {
            return Err(PageError::not_found());
        }
        Ok(Self {
            home: format!("{}/repos/{}", visit.root(), repo.name),
            links: visit.engine().ok().map(|engine| engine.links(&repo)),
            may_write: rights == VisitorRights::Write,
            turn: visit.site.turns.clone().acquire_owned().await.ok(),
            segments,
            repo,
            visit,
        })
    }
}

impl Deref for RepoRequest {
    type Target = PageRequest;

    fn deref(&self) -> &PageRequest {
        &self.visit
    }
}

impl RepoRequest {
    /// What stands for `{name}` in the route.
    pub fn segment(&self, name: &str) -> &str {
        &self.segments[name]
    }

    /// Before a wait for GitHub, which must not hold up other pages.
    pub fn give_way(&mut self) {
        self.turn = None;
    }

    /// Who sent this form, if they may act on the repository right now.
    pub async fn writer(&mut self, form: &FormFields) -> PageResult<Login> {
        self.give_way();
        let account = &self.sender_of(form)?.account;
        match access::may_write(self.engine()?, &self.repo, account).await? {
            true => Ok(account.login.clone()),
            false => Err(PageError::forbidden("This needs write access to the repository.")),
        }
    }

    pub fn csrf_token(&self) -> &str {
        self.session.as_ref().map_or("", |session| session.csrf_token.as_str())
    }

    /// Each one's path and label, and whether it is the current one.
    pub fn tabs(&self, current: &DashboardTab) -> Vec<(&'static str, &'static str, bool)> {
        let shown = TABS.iter().filter(|(tab, ..)| *tab != DashboardTab::Run || self.may_write);
        shown.map(|(tab, label, path)| (*path, *label, tab == current)).collect()
    }

    /// `path` starts with a slash.
    pub fn on_github(&self, path: &str) -> Option<String> {
        self.github_url().map(|repo| format!("{repo}{path}"))
    }

    pub fn commit_url(&self, commit: &Sha) -> Option<String> {
        self.on_github(&format!("/commit/{commit}"))
    }

    pub fn job_url(&self, job: &JobId) -> String {
        format!("{}/jobs/{job}", self.home)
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

    /// What a form's redirect asks to be said. Only these sentences can be.
    pub fn notice(&self) -> Option<&'static str> {
        Some(match self.param("done") {
            "started" => "The run was asked for. Its jobs appear here in a moment.",
            "swept" => "The releases were asked for. Their jobs appear here in a moment.",
            "nothing" => "Every release that matches is measured already, or is being measured.",
            "excluded" => "The point no longer counts.",
            "included" => "The point counts again.",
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
        self.show(&format!("{title} · {}", self.repo.name), Some((self, tab)), body)
    }
}
