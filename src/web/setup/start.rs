//! The form, and the page that sends the manifest to GitHub.

use std::sync::Arc;

use axum::{
    Form,
    extract::{Query, State},
    http::{HeaderMap, StatusCode, header},
    response::{IntoResponse as _, Response},
};
use url::Url;

use super::{
    choice::{SetupChoice, SetupForm, asks_for_github},
    pages,
    server::{ManifestFlow, SetupServer},
};
use crate::{
    github::{NEEDED_GRANTS, manifest},
    model::Digest,
    render::audit::{access, purpose},
    web::{page, secret::random_token},
};

/// How many unfinished flows are kept: enough for a few tabs and retries. The oldest goes first.
const MAX_FLOWS: usize = 32;

pub async fn ask(
    State(setup): State<Arc<SetupServer>>,
    Query(answers): Query<SetupForm>,
) -> Response {
    setup.refusal(&answers.token).unwrap_or_else(|| form(&setup, &answers, None))
}

fn form(setup: &SetupServer, answers: &SetupForm, mistake: Option<&'static str>) -> Response {
    let form = pages::FormPage {
        root: page::root(&setup.settings),
        answers,
        public_url: setup.settings.public_url.as_ref(),
        github_url: (!asks_for_github(&setup.source)).then_some(&setup.settings.github_url),
        mistake,
    };
    let status = if mistake.is_some() { StatusCode::UNPROCESSABLE_ENTITY } else { StatusCode::OK };
    page::html(status, &form)
}

pub async fn confirm(
    State(setup): State<Arc<SetupServer>>,
    headers: HeaderMap,
    Form(answers): Form<SetupForm>,
) -> Response {
    if let Some(refusal) = setup.refusal(&answers.token) {
        return refusal;
    }
    let choice = match SetupChoice::new(&setup.source, &answers) {
        Ok(choice) => choice,
        Err(mistake) => return form(&setup, &answers, Some(mistake)),
    };
    let state = random_token();
    let mut flows = setup.flows.lock().await;
    flows.truncate(MAX_FLOWS - 1);
    let settings = choice.settings.clone();
    flows.push_front(ManifestFlow { state: Digest::of(&state), settings, created: None });

    let redirect_url = redirect_url(&setup, &headers, &choice.public_url);
    let permissions = NEEDED_GRANTS.permissions.iter();
    let confirmation = pages::ConfirmPage {
        root: page::root(&setup.settings),
        choice: &choice,
        action: choice.registration_url(&state),
        manifest: manifest(&choice.app_name(), &choice.public_url, &redirect_url).to_string(),
        permissions: permissions
            .map(|(name, it)| (&**name, access(*it), purpose(name, *it)))
            .collect(),
        back: setup.path(),
    };
    let github = choice.settings.github_url.origin().ascii_serialization();
    let policy = [(header::CONTENT_SECURITY_POLICY, format!("{} {github}", page::CONTENT_POLICY))];
    (policy, page::html(StatusCode::OK, &confirmation)).into_response()
}

/// Where GitHub sends the browser back to. A public address that was only just typed may not work
/// yet, so the browser's current origin is used in its place.
fn redirect_url(setup: &SetupServer, headers: &HeaderMap, public_url: &Url) -> String {
    let origin = headers.get(header::ORIGIN).and_then(|origin| origin.to_str().ok());
    let origin = origin.filter(|it| setup.settings.public_url.is_none() && it.starts_with("http"));
    format!("{}/setup/created", origin.unwrap_or(public_url.as_str()).trim_end_matches('/'))
}
