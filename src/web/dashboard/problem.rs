//! Why a request gets no page.

use askama::Template;
use axum::{
    Extension,
    http::StatusCode,
    response::{IntoResponse, Response},
};
use serde::Serialize;

use super::{access::AccessUnknown, visit::PageRequest};
use crate::{
    engine::{self, ActionError},
    store,
};

pub type PageResult<T = Response> = std::result::Result<T, PageError>;

#[derive(Debug, Clone)]
pub struct PageError {
    status: StatusCode,
    title: &'static str,
    advice: String,
}

#[derive(Template, Serialize)]
#[template(path = "dashboard/problem.html")]
struct Page<'a> {
    error: &'a str,
    message: &'a str,
    #[serde(skip)]
    visit: &'a PageRequest,
}

impl PageError {
    pub fn new(status: StatusCode, title: &'static str, advice: impl Into<String>) -> Self {
        Self { status, title, advice: advice.into() }
    }

    /// The one answer for what is missing and for what is private.
    pub fn not_found() -> Self {
        let advice = "There is no such page, or it belongs to a private repository that you cannot \
                      read. Finished jobs are forgotten after a time.";
        Self::new(StatusCode::NOT_FOUND, "Not found", advice)
    }

    pub fn forbidden(advice: &str) -> Self {
        Self::new(StatusCode::FORBIDDEN, "Not allowed", advice)
    }

    pub fn mistake(advice: impl Into<String>) -> Self {
        Self::new(StatusCode::BAD_REQUEST, "That did not work", advice)
    }

    pub fn github_silent() -> Self {
        let advice = "This needs an answer from GitHub, and none came. Try again in a minute.";
        Self::new(StatusCode::SERVICE_UNAVAILABLE, "GitHub cannot be reached", advice)
    }

    /// The cause goes to the log only, as anyone may ask.
    fn internal(error: &dyn std::fmt::Display) -> Self {
        tracing::error!(%error, "cannot make a page");
        let advice = "The server's log has the cause.";
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, "Something went wrong", advice)
    }

    pub fn shown_to(&self, visit: &PageRequest) -> Response {
        let page = Page { error: self.title, message: &self.advice, visit };
        (self.status, visit.show(self.title, None, &page)).into_response()
    }
}

/// Only a note: [`super::visit::receive`] knows the visitor, and makes the page.
impl IntoResponse for PageError {
    fn into_response(self) -> Response {
        (self.status, Extension(self)).into_response()
    }
}

impl From<AccessUnknown> for PageError {
    fn from(_: AccessUnknown) -> Self {
        Self::github_silent()
    }
}

impl From<store::Error> for PageError {
    fn from(error: store::Error) -> Self {
        Self::internal(&error)
    }
}

impl From<engine::Error> for PageError {
    fn from(error: engine::Error) -> Self {
        match error {
            engine::Error::GitHub(error) => {
                tracing::warn!(%error, "a page needs GitHub");
                Self::github_silent()
            }
            other => Self::internal(&other),
        }
    }
}

impl From<ActionError> for PageError {
    fn from(error: ActionError) -> Self {
        match error {
            ActionError::Mistake(message) => Self::mistake(message),
            ActionError::Failed(error) => error.into(),
        }
    }
}
