//! The App's web flow, by which people sign in.

use std::collections::BTreeMap;

use axum::{
    Form,
    extract::{Query, State},
};
use base64::{Engine as _, prelude::BASE64_URL_SAFE_NO_PAD};
use serde_json::json;
use sha2::{Digest as _, Sha256};
use url::Url;

use super::{CLIENT_ID, GitHub, auth::Caller, exchange::Reply, world::Shared};

pub const CLIENT_SECRET: &str = "the fake's client secret";

type Fields = BTreeMap<String, String>;

#[derive(Default)]
pub struct WebFlow {
    /// Who presses "Authorize". Without one, the person presses "Cancel".
    person: Option<String>,
    /// For each unused code, its person and the request that it answered.
    codes: BTreeMap<String, (String, Fields)>,
}

impl GitHub {
    pub fn authorize_as(&self, login: Option<&str>) {
        self.shared.lock().site.web_flow.person = login.map(Into::into);
    }
}

pub async fn authorize(State(shared): State<Shared>, Query(asked): Query<Fields>) -> Reply {
    if asked["client_id"] != CLIENT_ID {
        return Reply::error(404, "Not Found");
    }
    let site = &mut shared.lock().site;
    let answer = match site.web_flow.person.clone() {
        None => ("error", "access_denied".into()),
        Some(login) => {
            let code = format!("{:020x}", site.next_id("code", 1));
            site.web_flow.codes.insert(code.clone(), (login, asked.clone()));
            ("code", code)
        }
    };
    let back =
        Url::parse_with_params(&asked["redirect_uri"], [answer, ("state", asked["state"].clone())]);
    Reply::empty(302).header("location", back.unwrap())
}

/// As on GitHub, a refusal has status 200.
pub async fn access_token(State(shared): State<Shared>, Form(sent): Form<Fields>) -> Reply {
    let refuse = |error| Reply::json(200, &json!({ "error": error }));
    if (&*sent["client_id"], &*sent["client_secret"]) != (CLIENT_ID, CLIENT_SECRET) {
        return refuse("incorrect_client_credentials");
    }
    let site = &mut shared.lock().site;
    let challenge =
        sent.get("code_verifier").map(|it| BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(it)));
    let granted = site.web_flow.codes.remove(&sent["code"]).filter(|(_, asked)| {
        asked.get("code_challenge") == challenge.as_ref()
            && asked["redirect_uri"] == sent["redirect_uri"]
    });
    let Some((login, _)) = granted else { return refuse("bad_verification_code") };
    let token = site.issue(Caller::User(login));
    Reply::json(
        200,
        &json!({ "access_token": token, "token_type": "bearer", "expires_in": 28_800 }),
    )
}
