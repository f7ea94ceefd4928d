//! `/healthz` and `/metrics`.

use std::sync::Arc;

use axum::{
    extract::State,
    http::{HeaderMap, StatusCode, header},
    response::{IntoResponse, Response},
};
use secrecy::ExposeSecret as _;

use super::secret::is_secret;
use crate::{engine::Engine, settings::MetricsAccess};

const OPENMETRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

pub async fn health(State(engine): State<Arc<Engine>>) -> Response {
    match engine.health().await {
        Ok(()) => "ok\n".into_response(),
        Err(error) => unavailable(&error),
    }
}

pub async fn metrics(State(engine): State<Arc<Engine>>, headers: HeaderMap) -> Response {
    let given = headers
        .get(header::AUTHORIZATION)
        .and_then(|value| value.as_bytes().strip_prefix(b"Bearer "));
    let allowed = match &engine.settings.metrics {
        MetricsAccess::Closed => false,
        MetricsAccess::Public => true,
        MetricsAccess::Token(token) => given.is_some_and(|it| is_secret(it, token.expose_secret())),
    };
    if !allowed {
        let hint = "metrics are private: set metrics_token and send it as a bearer token\n";
        return (StatusCode::UNAUTHORIZED, [(header::WWW_AUTHENTICATE, "Bearer")], hint)
            .into_response();
    }
    match engine.metrics().await {
        Ok(text) => ([(header::CONTENT_TYPE, OPENMETRICS)], text).into_response(),
        Err(error) => unavailable(&error),
    }
}

/// The cause goes to the log only, as anyone may ask.
fn unavailable(error: &crate::engine::Error) -> Response {
    tracing::error!(%error, "unhealthy");
    (StatusCode::SERVICE_UNAVAILABLE, "the database or the worker is down\n").into_response()
}
