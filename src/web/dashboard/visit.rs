//! One request: who asks, for what, and in which format.

use std::{collections::BTreeMap, fmt::Display, sync::Arc};

use askama::Template;
use axum::{
    Json,
    extract::{FromRequestParts, Request, State},
    http::{HeaderValue, StatusCode, header, request::Parts},
    middleware::Next,
    response::{IntoResponse, Response},
};
use axum_extra::extract::CookieJar;
use jiff::Timestamp;
use serde::Serialize;

use super::{
    Site,
    access::VisitorRights,
    place::{DashboardTab, RepoRequest},
    problem::{PageError, PageResult},
    session::{BrowserSession, SESSION},
};
use crate::{
    engine::Engine,
    render::dashboard::ago,
    store::{ServedRepo, Store},
    web::{assets, page},
};

/// Of a query or a form.
pub type FormFields = BTreeMap<String, String>;

#[derive(Clone)]
pub struct PageRequest {
    pub(super) site: Arc<Site>,
    pub session: Option<BrowserSession>,
    pub now: Timestamp,
    pub wants_json: bool,
    pub query: FormFields,
    /// The path and the query to come back to after signing in.
    target: String,
}

#[derive(Template)]
#[template(path = "dashboard/frame.html")]
struct Frame<'a> {
    root: &'a str,
    title: &'a str,
    visit: &'a PageRequest,
    within: Option<(&'a RepoRequest, DashboardTab)>,
    script: String,
    body: &'a dyn Display,
}

/// Runs around every handler: finds the session before it, and words a [`PageError`] after it.
pub async fn receive(State(site): State<Arc<Site>>, mut request: Request, next: Next) -> Response {
    let (mut visit, jar) =
        (PageRequest::new(site, &request), CookieJar::from_headers(request.headers()));
    let token = visit.engine().ok().and_then(|engine| SESSION.read(&engine.settings, &jar));
    if let Some(token) = token {
        match BrowserSession::find(visit.store(), &token).await {
            Ok(session) => visit.session = session,
            Err(error) => return PageError::from(error).shown_to(&visit),
        }
    }
    request.extensions_mut().insert(visit.clone());
    let mut response = next.run(request).await;
    if let Some(problem) = response.extensions_mut().remove::<PageError>() {
        response = problem.shown_to(&visit);
    }
    response.headers_mut().insert(header::VARY, HeaderValue::from_static("accept, cookie"));
    response
}

impl<S: Sync> FromRequestParts<S> for PageRequest {
    type Rejection = PageError;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> PageResult<Self> {
        parts.extensions.remove().ok_or_else(PageError::not_found)
    }
}

impl PageRequest {
    fn new(site: Arc<Site>, request: &Request) -> Self {
        let query = url::form_urlencoded::parse(request.uri().query().unwrap_or("").as_bytes());
        let query: FormFields = query.into_owned().filter(|(_, value)| !value.is_empty()).collect();
        let accept = request.headers().get(header::ACCEPT).and_then(|value| value.to_str().ok());
        let wants_json = match query.get("format") {
            Some(format) => format == "json",
            None => accept.is_some_and(|accept| accept.starts_with("application/json")),
        };
        let target = request.uri().path_and_query().filter(|_| request.method().is_safe());
        let target = target.map_or("/", |target| target.as_str()).into();
        Self { now: site.clock.now(), site, session: None, wants_json, query, target }
    }

    pub fn store(&self) -> &Store {
        &self.site.store
    }

    pub fn root(&self) -> &str {
        &self.site.root
    }

    /// The demo has none.
    pub fn engine(&self) -> PageResult<&Engine> {
        self.site.engine.as_deref().ok_or_else(PageError::not_found)
    }

    /// Empty if it is absent.
    pub fn param(&self, name: &str) -> &str {
        field(&self.query, name)
    }

    /// This page with other parameters. An empty value takes one away.
    pub fn link(&self, changes: &[(&str, &str)]) -> String {
        let kept = self.query.iter().map(|(name, value)| (name.as_str(), value.as_str()));
        let mut query: BTreeMap<_, _> = kept.chain(changes.iter().copied()).collect();
        query.retain(|name, value| !value.is_empty() && *name != "done");
        format!("?{}", query_string(query))
    }

    pub fn json_link(&self) -> String {
        self.link(&[("format", "json"), ("page", "")])
    }

    /// If signing in is possible, and has not been done.
    pub fn sign_in_link(&self) -> Option<String> {
        self.engine().ok()?.settings.oauth.as_ref().filter(|_| self.session.is_none())?;
        let query = query_string([("next", self.target.as_str())]);
        Some(format!("{}/auth/sign-in?{query}", self.root()))
    }

    pub fn ago(&self, time: &Timestamp) -> String {
        ago(*time, self.now)
    }

    pub async fn rights(&self, repo: &ServedRepo) -> PageResult<VisitorRights> {
        let Some(engine) = &self.site.engine else { return Ok(VisitorRights::Read) };
        let account = self.session.as_ref().map(|session| &session.account);
        Ok(self.site.access.rights(engine, repo, account).await?)
    }

    /// Spares the question about the visitor where everyone may read.
    pub async fn may_read(&self, repo: &ServedRepo) -> PageResult<bool> {
        let Some(engine) = &self.site.engine else { return Ok(true) };
        let is_public = self.site.access.rights(engine, repo, None).await? != VisitorRights::None;
        Ok(is_public || self.rights(repo).await? != VisitorRights::None)
    }

    /// The session, if this form comes from one of its pages.
    pub fn sender_of(&self, form: &FormFields) -> PageResult<&BrowserSession> {
        let session = self.session.as_ref();
        let session = session.ok_or_else(|| PageError::forbidden("Sign in first."))?;
        match form.get("csrf_token").is_some_and(|token| session.made(token)) {
            true => Ok(session),
            false => {
                Err(PageError::forbidden("The form is out of date. Reload it, and try again."))
            }
        }
    }

    /// The page in its frame, or its data as JSON.
    pub fn show(
        &self,
        title: &str,
        within: Option<(&RepoRequest, DashboardTab)>,
        body: &(impl Template + Serialize),
    ) -> Response {
        if self.wants_json {
            return Json(body).into_response();
        }
        let (root, script) = (self.root(), assets::SCRIPT.url());
        page::html(StatusCode::OK, &Frame { root, title, visit: self, within, script, body })
    }
}

pub fn query_string<'a>(pairs: impl IntoIterator<Item = (&'a str, &'a str)>) -> String {
    url::form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs).finish()
}

/// Empty if it is absent.
pub fn field<'a>(fields: &'a FormFields, name: &str) -> &'a str {
    fields.get(name).map_or("", String::as_str)
}
