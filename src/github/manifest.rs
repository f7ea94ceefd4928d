//! The App as `app-manifest/` describes it, and the exchange that creates it from that.

use std::sync::LazyLock;

use http::{Request, header};
use secrecy::SecretString;
use serde::Deserialize;
use serde_json::Value;
use url::Url;

use super::{GitHubUser, HttpTransport, Result, escape};
use crate::{audit::AppGrants, model::AppId};

const MANIFEST: &str = include_str!("../../app-manifest/manifest.json");
const PLACEHOLDER_URL: &str = "https://proofgate.example.com";

/// All that the server needs of GitHub, and no more.
pub static NEEDED_GRANTS: LazyLock<AppGrants> =
    LazyLock::new(|| serde_json::from_str(MANIFEST).expect("the shipped manifest is valid"));

/// The manifest for a server at `public_url`. GitHub sends the browser back to `redirect_url`.
pub fn manifest(name: &str, public_url: &Url, redirect_url: &str) -> Value {
    // A parsed address holds nothing that JSON would have to escape.
    let text = MANIFEST.replace(PLACEHOLDER_URL, public_url.as_str().trim_end_matches('/'));
    let mut manifest: Value = serde_json::from_str(&text).expect("the shipped manifest is valid");
    manifest["name"] = name.into();
    manifest["redirect_url"] = redirect_url.into();
    manifest
}

/// A new App with its secrets, which GitHub shows only once.
#[derive(Debug, Clone, Deserialize)]
pub struct CreatedApp {
    pub id: AppId,
    pub slug: String,
    pub html_url: Url,
    pub owner: GitHubUser,
    pub pem: SecretString,
    pub webhook_secret: SecretString,
    pub client_id: String,
    pub client_secret: SecretString,
}

impl HttpTransport {
    /// Exchanges `code` for the new App. The code needs no other credential, and works once.
    pub async fn convert_manifest(&self, api_url: &Url, code: &str) -> Result<CreatedApp> {
        let root = api_url.as_str().trim_end_matches('/');
        let code = escape(code).replace('/', "%2F");
        let request = Request::post(format!("{root}/app-manifests/{code}/conversions"))
            .header(header::ACCEPT, "application/vnd.github+json")
            .header(header::CONTENT_LENGTH, 0)
            .body(String::new())?;
        self.send(request).await?.successful()?.json()
    }
}
