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
use tokio::sync::OnceCell;

use super::page;
use crate::{engine::Engine, github};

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
    let install_url = Arc::new(OnceCell::new());
    let created = move |State(engine): State<Arc<Engine>>| async move {
        let url = install_url.get_or_try_init(|| fetch_install_url(&engine)).await;
        pages::locked_with_install(&engine.settings, url.ok().map(String::as_str))
    };
    let installed = async |State(engine): State<Arc<Engine>>| {
        page::html(StatusCode::OK, &pages::InstalledPage { root: page::root(&engine.settings) })
    };
    Router::new()
        .route("/setup", get(locked).post(locked))
        .route("/setup/created", get(created))
        .route("/setup/installed", get(installed))
}

async fn fetch_install_url(engine: &Engine) -> github::Result<String> {
    let app = engine.github.as_app().registration().await?;
    Ok(format!("{}/installations/new", app.html_url))
}
