//! Why a request gets no page.

use axum::{
    Extension,
    http::StatusCode,
    response::{IntoResponse, Response},
};

use super::lookups::AccessUnknown;
use crate::{
    engine::{self, ActionError},
    store,
};

pub type PageResult<T = Response> = std::result::Result<T, PageError>;

#[derive(Debug, Clone)]
pub struct PageError {
    pub status: StatusCode,
    pub title: &'static str,
    pub advice: String,
}

impl PageError {
    pub fn new(status: StatusCode, title: &'static str, advice: impl Into<String>) -> Self {
        Self { status, title, advice: advice.into() }
    }

    /// A missing page and a private one get this same answer.
    pub fn not_found() -> Self {
        let advice = "There is no such page, or it belongs to a private repository that you cannot \
                      read, or that GitHub could not be asked about just now. Finished jobs are \
                      forgotten after a time.";
        Self::new(StatusCode::NOT_FOUND, "Not found", advice)
    }

    pub fn forbidden(advice: &str) -> Self {
        Self::new(StatusCode::FORBIDDEN, "Not allowed", advice)
    }

    pub fn bad_request(advice: impl Into<String>) -> Self {
        Self::new(StatusCode::BAD_REQUEST, "That did not work", advice)
    }

    pub fn github_unreachable() -> Self {
        let advice = "This needs an answer from GitHub, and none came. Try again in a minute.";
        Self::new(StatusCode::SERVICE_UNAVAILABLE, "GitHub cannot be reached", advice)
    }

    /// The cause goes to the log only, as anyone may ask.
    fn internal(error: &dyn std::fmt::Display) -> Self {
        tracing::error!(%error, "cannot make a page");
        let advice = "The server's log has the cause.";
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, "Something went wrong", advice)
    }
}

/// Only attaches the error to the response. The middleware knows the visitor, and makes the page.
impl IntoResponse for PageError {
    fn into_response(self) -> Response {
        (self.status, Extension(self)).into_response()
    }
}

impl From<AccessUnknown> for PageError {
    fn from(_: AccessUnknown) -> Self {
        Self::github_unreachable()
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
                Self::github_unreachable()
            }
            other => Self::internal(&other),
        }
    }
}

impl From<ActionError> for PageError {
    fn from(error: ActionError) -> Self {
        match error {
            ActionError::Mistake(message) => Self::bad_request(message),
            ActionError::Failed(error) => error.into(),
        }
    }
}
