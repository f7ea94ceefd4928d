//! Set-up mode: a server without credentials creates its App through GitHub's manifest flow.
//!
//! Only the holder of the printed link can start the flow, and only a flow that was started here
//! can finish. Once the credentials are stored, these routes are gone.

mod choice;
mod finish;
mod pages;
mod server;
mod start;

use std::sync::Arc;

use axum::{
    Router,
    extract::State,
    http::StatusCode,
    routing::{get, post},
};
pub use server::SetupServer;

use super::page;
use crate::engine::Engine;

pub fn router(setup: Arc<SetupServer>) -> Router {
    let refuse = async || (StatusCode::SERVICE_UNAVAILABLE, "the App is not set up yet\n");
    let routes = Router::new()
        .route("/setup", get(start::ask).post(start::confirm))
        .route("/setup/created", get(finish::created))
        .route("/healthz", get(async || "ok\n"))
        .route("/webhook", post(refuse))
        .fallback(async |State(setup): State<Arc<SetupServer>>| {
            setup.message_page(StatusCode::SERVICE_UNAVAILABLE, pages::NOT_SET_UP)
        });
    page::finish(routes).with_state(setup)
}

/// The routes that are left of set-up on a server that has its App.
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
