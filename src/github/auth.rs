//! Being the App: its JWT, and a token for each installation.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, atomic::AtomicBool},
    time::Duration,
};

use jiff::Timestamp;
use jsonwebtoken::{Algorithm, EncodingKey, Header};
use secrecy::{ExposeSecret as _, SecretString};
use serde::Deserialize;
use url::Url;

use super::{HttpTransport, Result, cache::EtagCache, rate_limit::Quota};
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
    pub(super) cache: EtagCache,
    /// Set once a dispatch has shown that this GitHub cannot name the run that it starts.
    pub(super) refuses_run_details: AtomicBool,
    app_id: AppId,
    key: EncodingKey,
    pub(super) app: Arc<ApiIdentity>,
    installations: Mutex<HashMap<InstallationId, Arc<ApiIdentity>>>,
}

/// The App itself, or one of its installations.
#[derive(Default)]
pub(super) struct ApiIdentity {
    pub installation: Option<InstallationId>,
    pub quota: Mutex<Quota>,
    /// Locked while a token is made, so that concurrent requests share one.
    token: tokio::sync::Mutex<Option<InstallationToken>>,
}

impl ApiIdentity {
    /// The installation's token. `create` is awaited only if there is none that lasts long enough.
    pub async fn token(
        &self,
        clock: &Clock,
        create: impl Future<Output = Result<InstallationToken>>,
    ) -> Result<SecretString> {
        let mut cached = self.token.lock().await;
        let needed_until = clock.now() + TOKEN_MARGIN;
        if let Some(token) = cached.as_ref().filter(|token| token.expires_at > needed_until) {
            return Ok(token.token.clone());
        }
        Ok(cached.insert(create.await?).token.clone())
    }

    pub async fn forget_token(&self) {
        self.token.lock().await.take();
    }
}

#[derive(Clone, Deserialize)]
pub(super) struct InstallationToken {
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
            cache: EtagCache::new(),
            refuses_run_details: AtomicBool::new(false),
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

    pub(super) fn installation(&self, id: InstallationId) -> Arc<ApiIdentity> {
        let mut installations = self.installations.lock().expect("no panic under this lock");
        let new = || Arc::new(ApiIdentity { installation: Some(id), ..ApiIdentity::default() });
        installations.entry(id).or_insert_with(new).clone()
    }

    /// What each installation has left of its hourly allowance, as last seen.
    pub fn remaining_quota(&self) -> Vec<(InstallationId, u64)> {
        let installations = self.installations.lock().expect("no panic under this lock");
        let remaining = |identity: &ApiIdentity| identity.quota.lock().ok()?.remaining();
        installations
            .iter()
            .filter_map(|(id, identity)| Some((*id, remaining(identity)?)))
            .collect()
    }

    pub(super) fn jwt(&self) -> std::result::Result<SecretString, InvalidKey> {
        let now = self.clock.now().as_second();
        // GitHub allows ten minutes. The minute at each end is margin for its clock against ours.
        let claims = serde_json::json!({ "iat": now - 60, "exp": now + 540, "iss": self.app_id.to_string() });
        let jwt = jsonwebtoken::encode(&Header::new(Algorithm::RS256), &claims, &self.key);
        jwt.map(Into::into).map_err(|_| InvalidKey)
    }
}
