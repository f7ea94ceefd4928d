//! The server's routes.

mod operations;
mod webhook;

use std::sync::Arc;

use axum::{
    Router,
    routing::{get, post},
};

use crate::engine::Engine;

pub fn router(engine: Arc<Engine>) -> Router {
    Router::new()
        .route("/webhook", post(webhook::receive))
        .route("/healthz", get(operations::health))
        .route("/metrics", get(operations::metrics))
        .with_state(engine)
}
