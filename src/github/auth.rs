//! Being the App: its JWT, and a token for each installation.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
    time::Duration,
};

use jiff::Timestamp;
use jsonwebtoken::{Algorithm, EncodingKey, Header};
use secrecy::{ExposeSecret as _, SecretString};
use serde::Deserialize;
use url::Url;

use super::{ApiClient, Error, HttpTransport, QuotaPriority, Result, cache::Cache, quota::Quota};
use crate::{
    clock::Clock,
    model::{AppId, InstallationId},
    settings::AppCredentials,
};

/// A token is replaced while it can still carry a long fetch.
const TOKEN_MARGIN: Duration = Duration::from_mins(10);

pub struct GitHub {
    pub(super) transport: HttpTransport,
    pub(super) api_url: String,
    pub(super) clock: Clock,
    pub(super) cache: Mutex<Cache>,
    app_id: AppId,
    key: EncodingKey,
    app: Arc<Identity>,
    installations: Mutex<HashMap<InstallationId, Arc<Identity>>>,
}

/// The App itself, or one of its installations.
#[derive(Default)]
pub(super) struct Identity {
    pub installation: Option<InstallationId>,
    pub quota: Mutex<Quota>,
    /// Held while a token is made, so that concurrent requests share one.
    token: tokio::sync::Mutex<Option<Token>>,
}

#[derive(Clone, Deserialize)]
struct Token {
    token: SecretString,
    expires_at: Timestamp,
}

#[derive(Debug, thiserror::Error)]
#[error("the App's private key is not an RSA key in PEM, as GitHub's download is")]
pub struct InvalidKey;

impl GitHub {
    pub fn new(
        transport: HttpTransport,
        api_url: &Url,
        app: &AppCredentials,
        clock: Clock,
    ) -> std::result::Result<Arc<Self>, InvalidKey> {
        let pem = app.private_key.expose_secret().as_bytes();
        let github = Self {
            transport,
            api_url: api_url.as_str().trim_end_matches('/').into(),
            clock,
            cache: Mutex::default(),
            app_id: app.id,
            key: EncodingKey::from_rsa_pem(pem).map_err(|_| InvalidKey)?,
            app: Arc::default(),
            installations: Mutex::default(),
        };
        github.jwt()?;
        Ok(Arc::new(github))
    }

    pub fn transport(&self) -> &HttpTransport {
        &self.transport
    }

    pub fn as_app(self: &Arc<Self>) -> ApiClient {
        ApiClient {
            github: self.clone(),
            identity: self.app.clone(),
            pace: QuotaPriority::Normal,
            mandate: None,
        }
    }

    pub fn as_installation(self: &Arc<Self>, id: InstallationId) -> ApiClient {
        let mut installations = self.installations.lock().expect("no panic under this lock");
        let new = || Arc::new(Identity { installation: Some(id), ..Identity::default() });
        let identity = installations.entry(id).or_insert_with(new).clone();
        ApiClient { github: self.clone(), identity, pace: QuotaPriority::Normal, mandate: None }
    }

    /// What each installation has left of its hourly allowance, as last seen.
    pub fn remaining_quota(&self) -> Vec<(InstallationId, u64)> {
        let installations = self.installations.lock().expect("no panic under this lock");
        let remaining = |identity: &Identity| identity.quota.lock().ok()?.remaining();
        installations
            .iter()
            .filter_map(|(id, identity)| Some((*id, remaining(identity)?)))
            .collect()
    }

    fn jwt(&self) -> std::result::Result<SecretString, InvalidKey> {
        let now = self.clock.now().as_second();
        // A minute's slack at each end of GitHub's ten, for clocks that differ.
        let claims = serde_json::json!({ "iat": now - 60, "exp": now + 540, "iss": self.app_id.to_string() });
        let jwt = jsonwebtoken::encode(&Header::new(Algorithm::RS256), &claims, &self.key);
        jwt.map(Into::into).map_err(|_| InvalidKey)
    }
}

impl ApiClient {
    pub async fn token(&self) -> Result<SecretString> {
        let Some(installation) = self.identity.installation else {
            return self.github.jwt().map_err(|error| Error::Lost(error.to_string()));
        };
        let mut cached = self.identity.token.lock().await;
        let needed_until = self.github.clock.now() + TOKEN_MARGIN;
        if let Some(token) = cached.as_ref().filter(|token| token.expires_at > needed_until) {
            return Ok(token.token.clone());
        }
        let path = format!("/app/installations/{installation}/access_tokens");
        let app = self.github.as_app();
        let token: Token = app.post_boxed(&path).await.map_err(|error| match error {
            Error::Limited { .. } => error,
            other => Error::NoToken(Box::new(other)),
        })?;
        Ok(cached.insert(token).token.clone())
    }

    /// A request needs a token, and making a token is a request: the box ends the recursion.
    fn post_boxed<'a>(
        &'a self,
        path: &'a str,
    ) -> futures_util::future::BoxFuture<'a, Result<Token>> {
        Box::pin(async move { self.post(path, &serde_json::json!({})).await?.json() })
    }

    pub(super) async fn forget_token(&self) {
        self.identity.token.lock().await.take();
    }
}
