//! Set-up mode: a server without credentials creates its App through GitHub's manifest flow.
//!
//! Only the holder of the printed link can start the flow, and only a flow that was started here
//! can finish. Once the credentials are stored, these routes are gone.

mod choice;
mod finish;
mod pages;
mod start;

use std::{collections::VecDeque, sync::Arc};

use axum::{
    Router,
    extract::State,
    http::StatusCode,
    response::Response,
    routing::{get, post},
};
use tokio::sync::Mutex;
use tokio_util::sync::CancellationToken;

use super::{
    page,
    secret::{is_secret, random_token},
};
use crate::{
    engine::Engine,
    github::{CreatedApp, HttpTransport},
    model::Digest,
    settings::{RawSettings, Settings},
};

pub struct SetupServer {
    source: RawSettings,
    settings: Settings,
    token: String,
    transport: HttpTransport,
    /// Held while one finishes, so that only one App is ever stored.
    flows: Mutex<VecDeque<Flow>>,
    /// Cancelled once the credentials are stored.
    done: CancellationToken,
}

/// A browser that has been sent to GitHub.
struct Flow {
    state: Digest,
    /// With the addresses that were chosen.
    settings: Settings,
    /// Kept in case it cannot be stored at once: GitHub does not show it again.
    created: Option<CreatedApp>,
}

impl SetupServer {
    /// `settings` are those of `source`.
    pub fn new(
        source: RawSettings,
        settings: Settings,
        transport: HttpTransport,
        done: CancellationToken,
    ) -> Arc<Self> {
        let (token, flows) = (random_token(), Mutex::default());
        Arc::new(Self { source, settings, token, transport, flows, done })
    }

    /// The one-time link, without the server's address.
    pub fn path(&self) -> String {
        format!("/setup?token={}", self.token)
    }

    pub fn router(self: Arc<Self>) -> Router {
        let refuse = async || (StatusCode::SERVICE_UNAVAILABLE, "the App is not set up yet\n");
        let routes = Router::new()
            .route("/setup", get(start::ask).post(start::confirm))
            .route("/setup/created", get(finish::created))
            .route("/healthz", get(async || "ok\n"))
            .route("/webhook", post(refuse))
            .fallback(async |State(setup): State<Arc<Self>>| {
                setup.say(StatusCode::SERVICE_UNAVAILABLE, pages::NOT_SET_UP)
            });
        page::finish(routes).with_state(self)
    }

    /// The refusal for anyone but the link's holder.
    fn refusal(&self, token: &str) -> Option<Response> {
        if !is_secret(token, &self.token) {
            return Some(self.say(StatusCode::FORBIDDEN, pages::WRONG_LINK));
        }
        self.done.is_cancelled().then(|| self.say(StatusCode::GONE, pages::LOCKED))
    }

    fn say(&self, status: StatusCode, words: pages::PageMessage) -> Response {
        pages::message(&self.settings, status, words, None)
    }
}

/// What is left of set-up on a server that has its App.
pub(super) fn locked() -> Router<Arc<Engine>> {
    let locked = async |State(engine): State<Arc<Engine>>| {
        pages::message(&engine.settings, StatusCode::GONE, pages::LOCKED, None)
    };
    let installed = async |State(engine): State<Arc<Engine>>| {
        page::html(StatusCode::OK, &pages::InstalledPage { root: page::root(&engine.settings) })
    };
    Router::new()
        .route("/setup", get(locked).post(locked))
        .route("/setup/created", get(locked))
        .route("/setup/installed", get(installed))
}
