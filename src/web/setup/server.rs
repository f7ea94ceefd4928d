//! The state of a server that is waiting for its App.

use std::{collections::VecDeque, sync::Arc};

use axum::{http::StatusCode, response::Response};
use tokio::sync::Mutex;
use tokio_util::sync::CancellationToken;

use super::pages;
use crate::{
    github::{CreatedApp, HttpTransport},
    model::Digest,
    settings::{RawSettings, Settings},
    web::secret::{is_secret, random_token},
};

pub struct SetupServer {
    pub(super) source: RawSettings,
    pub(super) settings: Settings,
    token: String,
    pub(super) transport: HttpTransport,
    /// The lock is held while a flow finishes, so that only one App is ever stored.
    pub(super) flows: Mutex<VecDeque<ManifestFlow>>,
    /// Cancelled once the credentials are stored.
    pub(super) done: CancellationToken,
}

/// A browser that has been sent to GitHub.
pub(super) struct ManifestFlow {
    pub(super) state: Digest,
    /// The server's settings, with the addresses from the form.
    pub(super) settings: Settings,
    /// The new App, kept in case it cannot be stored at once: GitHub does not show it again.
    pub(super) created: Option<CreatedApp>,
}

impl SetupServer {
    /// `settings` must have been parsed from `source`.
    pub fn new(
        source: RawSettings,
        settings: Settings,
        transport: HttpTransport,
        done: CancellationToken,
    ) -> Arc<Self> {
        Arc::new(Self {
            source,
            settings,
            token: random_token(),
            transport,
            flows: Mutex::default(),
            done,
        })
    }

    /// The one-time link, without the server's address.
    pub fn path(&self) -> String {
        format!("/setup?token={}", self.token)
    }

    /// The page that refuses a wrong token, or any token once set-up is done.
    pub(super) fn refusal(&self, token: &str) -> Option<Response> {
        if !is_secret(token, &self.token) {
            return Some(self.message_page(StatusCode::FORBIDDEN, pages::WRONG_LINK));
        }
        self.done.is_cancelled().then(|| self.message_page(StatusCode::GONE, pages::LOCKED))
    }

    pub(super) fn message_page(&self, status: StatusCode, words: pages::PageMessage) -> Response {
        pages::message(&self.settings, status, words, None)
    }
}
