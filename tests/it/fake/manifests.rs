//! The pages on which a person creates the App from a manifest and installs it, and the conversion.

use std::{collections::BTreeMap, time::Duration};

use axum::{
    Form, Router,
    extract::{Path, Query, State},
    response::{Html, IntoResponse, Redirect, Response},
    routing::{get, post},
};
use http::StatusCode;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::{
    App, GitHub, Repo, WEBHOOK_SECRET,
    exchange::{Handled, Reply, found, merged},
    private_key_pem,
    repos::MAINTAINER,
    world::{Shared, Site, user_json},
};

type Fields = BTreeMap<String, String>;

/// GitHub refuses an event without its permission, and those that it always sends.
pub const EVENT_PERMISSIONS: [(&str, &str); 8] = [
    ("check_run", "checks"),
    ("check_suite", "checks"),
    ("issue_comment", "issues"),
    ("merge_group", "merge_queues"),
    ("pull_request", "pull_requests"),
    ("push", "contents"),
    ("repository", "metadata"),
    ("workflow_run", "actions"),
];

const FIELDS: &str = "url name description public hook_attributes redirect_url callback_urls \
    setup_url setup_on_update request_oauth_on_install default_events default_permissions";

pub struct Registration {
    manifest: Value,
    owner: String,
    state: String,
    created_at: Option<Timestamp>,
    converted: bool,
}

pub fn pages() -> Router<Shared> {
    Router::new()
        .route("/settings/apps/new", post(review))
        .route("/organizations/{owner}/settings/apps/new", post(review))
        .route("/settings/apps/create/{index}", post(create))
        .route("/apps/proofgate/installations/new", get(offer).post(install))
}

fn page(action: &str, fields: &str, button: &str) -> Response {
    let head = "<!doctype html><title>GitHub</title><link rel=icon href=data:,><h1>GitHub</h1>";
    let form =
        format!(r#"<form method="post" action="{action}">{fields}<button>{button}</button>"#);
    Html(format!("{head}{form}</form>")).into_response()
}

fn app_of(manifest: &Value) -> Option<App> {
    let app = App {
        permissions: serde_json::from_value(manifest["default_permissions"].clone()).ok()?,
        events: serde_json::from_value(manifest["default_events"].clone()).ok()?,
    };
    let is_permitted = |event: &String| {
        EVENT_PERMISSIONS
            .iter()
            .any(|(it, needs)| it == event && app.permissions.contains_key(*needs))
    };
    let is_valid = manifest.as_object()?.keys().all(|key| FIELDS.split(' ').any(|it| it == key))
        && manifest["url"].is_string()
        && manifest["name"].as_str()?.len() <= 34
        && app.events.iter().all(is_permitted);
    is_valid.then_some(app)
}

async fn review(
    State(shared): State<Shared>,
    owner: Option<Path<String>>,
    Query(query): Query<Fields>,
    Form(form): Form<Fields>,
) -> Response {
    let manifest = form.get("manifest").and_then(|text| serde_json::from_str(text).ok());
    let Some(manifest) = manifest.filter(|manifest| app_of(manifest).is_some()) else {
        return (StatusCode::UNPROCESSABLE_ENTITY, "Invalid GitHub App configuration")
            .into_response();
    };
    let owner = owner.map_or(MAINTAINER.into(), |Path(owner)| owner);
    let state = query.get("state").cloned().unwrap_or_default();
    let registrations = &mut shared.lock().site.registrations;
    registrations.push(Registration { manifest, owner, state, created_at: None, converted: false });
    page(&format!("/settings/apps/create/{}", registrations.len() - 1), "", "Create GitHub App")
}

async fn create(State(shared): State<Shared>, Path(index): Path<usize>) -> Redirect {
    let site = &mut shared.lock().site;
    site.registrations[index].created_at = Some(site.now());
    let Registration { manifest, state, .. } = &site.registrations[index];
    let back = manifest["redirect_url"].as_str().unwrap();
    Redirect::to(&format!("{back}?code=code-{index}&state={state}"))
}

async fn offer() -> Response {
    page("/apps/proofgate/installations/new", r#"<input name="repository" value="">"#, "Install")
}

async fn install(State(shared): State<Shared>, Form(form): Form<Fields>) -> Redirect {
    let id = shared.lock().find(&form["repository"]).expect("a known repository").id;
    let installation = Repo { shared: shared.clone(), id }.install().id;
    let manifest = shared.lock().site.converted_manifest();
    let next = manifest["setup_url"].as_str().unwrap();
    Redirect::to(&format!("{next}?installation_id={installation}&setup_action=install"))
}

impl Site {
    /// A code works once, for an hour. The fake has one App, which becomes the manifest's.
    pub fn convert_manifest(&mut self, code: &str) -> Handled {
        let now = self.now();
        let index =
            found(code.strip_prefix("code-").and_then(|index| index.parse::<usize>().ok()))?;
        let registration = found(self.registrations.get_mut(index).filter(|it| {
            !it.converted && it.created_at.is_some_and(|at| now < at + Duration::from_hours(1))
        }))?;
        registration.converted = true;
        self.app = app_of(&registration.manifest).unwrap();
        self.webhooks.url =
            registration.manifest["hook_attributes"]["url"].as_str().unwrap().into();
        let secrets = json!({
            "owner": user_json(&registration.owner),
            "pem": private_key_pem(),
            "webhook_secret": WEBHOOK_SECRET,
            "client_secret": super::CLIENT_SECRET,
        });
        Ok(Reply::json(201, &merged(self.app_json(), secrets)))
    }

    fn converted_manifest(&self) -> Value {
        let made = self.registrations.iter().rfind(|it| it.converted);
        made.expect("the App was made from a manifest").manifest.clone()
    }
}

impl GitHub {
    /// The one that the App was made from.
    pub fn manifest(&self) -> Value {
        self.shared.lock().site.converted_manifest()
    }
}
