//! The server's routes.

mod assets;
mod builds;
pub mod dashboard;
mod operations;
pub mod page;
mod secret;
pub mod setup;
mod webhook;

use std::sync::Arc;

use axum::{
    Router,
    routing::{get, post},
};

use crate::engine::Engine;

pub fn router(engine: Arc<Engine>) -> Router {
    let routes = Router::new()
        .route("/webhook", post(webhook::receive))
        .route("/builds/{platform}/{sha256}", get(builds::download))
        .merge(setup::locked())
        .route("/healthz", get(operations::health))
        .route("/metrics", get(operations::metrics));
    page::finish(routes.merge(dashboard::routes(engine.clone()))).with_state(engine)
}
