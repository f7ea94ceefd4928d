//! One request: who asks, for what, and in which format.

use std::{collections::BTreeMap, sync::Arc};

use axum::{
    extract::{FromRequestParts, Request},
    http::{header, request::Parts},
};
use jiff::Timestamp;

use super::{
    access::VisitorRights,
    problem::{PageError, PageResult},
    session::BrowserSession,
    state::DashboardState,
};
use crate::{
    engine::Engine,
    render::dashboard::ago,
    store::{ServedRepo, Store},
};

/// The fields of a query string or a form.
pub type FormFields = BTreeMap<String, String>;

#[derive(Clone)]
pub struct PageRequest {
    pub(super) state: Arc<DashboardState>,
    pub session: Option<BrowserSession>,
    pub now: Timestamp,
    pub wants_json: bool,
    pub query: FormFields,
    /// The path and the query to come back to after signing in.
    pub return_path: String,
}

impl<S: Sync> FromRequestParts<S> for PageRequest {
    type Rejection = PageError;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> PageResult<Self> {
        parts.extensions.remove().ok_or_else(PageError::not_found)
    }
}

impl PageRequest {
    pub(super) fn new(state: Arc<DashboardState>, request: &Request) -> Self {
        let query = url::form_urlencoded::parse(request.uri().query().unwrap_or("").as_bytes());
        let query: FormFields = query.into_owned().filter(|(_, value)| !value.is_empty()).collect();
        let accept = request.headers().get(header::ACCEPT).and_then(|value| value.to_str().ok());
        let wants_json = match query.get("format") {
            Some(format) => format == "json",
            None => accept.is_some_and(|accept| accept.starts_with("application/json")),
        };
        let return_path = match request.uri().path_and_query() {
            Some(path) if request.method().is_safe() => path.to_string(),
            _ => "/".into(),
        };
        Self { now: state.clock.now(), state, session: None, wants_json, query, return_path }
    }

    pub fn store(&self) -> &Store {
        &self.state.store
    }

    pub fn root(&self) -> &str {
        &self.state.root
    }

    /// Fails with "not found" in the demo, which has no engine.
    pub fn engine(&self) -> PageResult<&Engine> {
        self.state.engine.as_deref().ok_or_else(PageError::not_found)
    }

    /// The value of a query parameter, or an empty string.
    pub fn param(&self, name: &str) -> &str {
        field(&self.query, name)
    }

    /// A link to this page with changed parameters. An empty value removes its parameter.
    pub fn link(&self, changes: &[(&str, &str)]) -> String {
        let kept = self.query.iter().map(|(name, value)| (name.as_str(), value.as_str()));
        let mut query: BTreeMap<_, _> = kept.chain(changes.iter().copied()).collect();
        query.retain(|name, value| !value.is_empty() && *name != "done");
        format!("?{}", query_string(query))
    }

    pub fn json_link(&self) -> String {
        self.link(&[("format", "json"), ("page", "")])
    }

    /// `None` if the visitor is signed in, or if sign-in is not set up.
    pub fn sign_in_link(&self) -> Option<String> {
        if self.session.is_some() || self.engine().ok()?.settings.oauth.is_none() {
            return None;
        }
        let query = query_string([("next", self.return_path.as_str())]);
        Some(format!("{}/auth/sign-in?{query}", self.root()))
    }

    pub fn csrf_token(&self) -> &str {
        self.session.as_ref().map_or("", |session| session.csrf_token.as_str())
    }

    /// Fails in an outage, if the visitor is signed in and so might have been shown more.
    pub async fn rule_out_outage(&self) -> PageResult<()> {
        if let (Some(engine), Some(_)) = (&self.state.engine, &self.session) {
            self.state.access.require_github(engine).await?;
        }
        Ok(())
    }

    pub fn ago(&self, time: &Timestamp) -> String {
        ago(*time, self.now)
    }

    pub async fn rights(&self, repo: &ServedRepo) -> PageResult<VisitorRights> {
        let Some(engine) = &self.state.engine else { return Ok(VisitorRights::Read) };
        let account = self.session.as_ref().map(|session| &session.account);
        Ok(self.state.access.rights(engine, repo, account).await?)
    }

    /// Asks GitHub about the visitor only if the repository is not public.
    pub async fn may_read(&self, repo: &ServedRepo) -> PageResult<bool> {
        let Some(engine) = &self.state.engine else { return Ok(true) };
        let is_public = self.state.access.rights(engine, repo, None).await? != VisitorRights::None;
        Ok(is_public || self.rights(repo).await? != VisitorRights::None)
    }

    /// The visitor's session, if the form carries that session's CSRF token.
    pub fn verify_form(&self, form: &FormFields) -> PageResult<&BrowserSession> {
        let Some(session) = &self.session else {
            return Err(PageError::forbidden("Sign in first."));
        };
        if !form.get("csrf_token").is_some_and(|token| session.has_csrf_token(token)) {
            return Err(PageError::forbidden(
                "The form is from an earlier sign-in. Send it again.",
            ));
        }
        Ok(session)
    }
}

pub fn query_string<'a>(pairs: impl IntoIterator<Item = (&'a str, &'a str)>) -> String {
    url::form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs).finish()
}

/// The value of a field, or an empty string.
pub fn field<'a>(fields: &'a FormFields, name: &str) -> &'a str {
    fields.get(name).map_or("", String::as_str)
}
