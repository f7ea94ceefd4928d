//! GitHub sends the browser back with a code, which buys the new App's credentials.

use std::sync::Arc;

use axum::{
    extract::{Query, State},
    http::StatusCode,
    response::{IntoResponse as _, Response},
};
use serde::Deserialize;

use super::{
    pages,
    server::{ManifestFlow, SetupServer},
};
use crate::{
    github::CreatedApp,
    model::Digest,
    settings::{AppCredentials, CREDENTIALS_FILE, OAuthCredentials, Settings},
    web::page,
};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ManifestCallback {
    code: String,
    state: String,
}

pub async fn created(
    State(setup): State<Arc<SetupServer>>,
    Query(query): Query<ManifestCallback>,
) -> Response {
    // In a task of its own, so that a browser that goes away cannot cost the only copy of the key.
    let finished = tokio::spawn(async move { finish(&setup, &query).await }).await;
    finished.unwrap_or_else(|_| StatusCode::INTERNAL_SERVER_ERROR.into_response())
}

async fn finish(
    setup: &SetupServer,
    ManifestCallback { code, state }: &ManifestCallback,
) -> Response {
    let fail = |status, words, cause: &dyn std::fmt::Display| {
        tracing::error!(%cause, "set-up did not finish");
        pages::message(&setup.settings, status, words, Some(cause.to_string()))
    };
    let mut flows = setup.flows.lock().await;
    if setup.done.is_cancelled() {
        let app = flows.iter().find_map(|flow| flow.created.as_ref());
        let install_url = app.map(|app| format!("{}/installations/new", app.html_url));
        return pages::locked_with_install(&setup.settings, install_url.as_deref());
    }
    let state = Digest::of(state);
    let Some(ManifestFlow { settings, created, .. }) =
        flows.iter_mut().find(|flow| flow.state == state)
    else {
        return setup.message_page(StatusCode::FORBIDDEN, pages::UNKNOWN_FLOW);
    };
    let app = match created {
        Some(app) => app,
        None => match setup.transport.convert_manifest(&settings.github_api_url, code).await {
            Ok(app) => created.insert(app),
            Err(error) => return fail(StatusCode::BAD_GATEWAY, pages::NOT_CONVERTED, &error),
        },
    };
    if let Err(error) = store_credentials(settings, app) {
        return fail(StatusCode::INTERNAL_SERVER_ERROR, pages::NOT_STORED, &error);
    }
    let install_url = format!("{}/installations/new", app.html_url);
    tracing::info!(app = app.slug, install = install_url, "the App is set up");
    setup.done.cancel();
    let file = settings.data_dir.join(CREDENTIALS_FILE);
    let created = pages::CreatedPage {
        root: page::root(&setup.settings),
        app,
        install_url,
        file: std::path::absolute(&file).unwrap_or(file).display().to_string(),
        is_served: settings.serves(app.owner.login.as_str()),
    };
    page::html(StatusCode::OK, &created)
}

fn store_credentials(settings: &Settings, created: &CreatedApp) -> std::io::Result<()> {
    let CreatedApp { id, owner, pem, webhook_secret, client_id, client_secret, .. } =
        created.clone();
    let app = AppCredentials { id, private_key: pem, webhook_secret };
    let oauth = OAuthCredentials { client_id, client_secret };
    settings.store_credentials(&app, &oauth, owner.login.as_str())
}
