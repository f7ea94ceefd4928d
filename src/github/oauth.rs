//! Finding out who a visitor is, by the App's web flow, and what they may do.

use base64::{Engine as _, prelude::BASE64_URL_SAFE_NO_PAD};
use http::{Request, StatusCode, header};
use secrecy::{ExposeSecret as _, SecretString};
use serde::Deserialize;
use sha2::{Digest as _, Sha256};

use super::{
    CollaboratorPermission, Error, GitHub, GitHubRepository, RepoApi, Result, escape, found,
};
use crate::{
    model::{RepoName, UserAccount},
    settings::{OAuthCredentials, Settings},
};

pub const CALLBACK_PATH: &str = "/auth/callback";

/// One attempt to sign in.
pub struct WebFlow<'a> {
    pub settings: &'a Settings,
    pub oauth: &'a OAuthCredentials,
    /// PKCE's verifier, known only to the browser that began the attempt. `state` derives from it.
    pub secret: &'a str,
}

impl WebFlow<'_> {
    pub fn state(&self) -> String {
        hex::encode(Sha256::digest(format!("state {}", self.secret)))
    }

    pub fn authorize_url(&self) -> String {
        let challenge = BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(self.secret));
        let query = self.form(&[
            ("state", &self.state()),
            ("code_challenge", &challenge),
            ("code_challenge_method", "S256"),
        ]);
        self.settings.on_github(&format!("/login/oauth/authorize?{query}"))
    }

    /// Who has signed in. The user's token serves for this one request, and is not kept.
    pub async fn account(&self, github: &GitHub, code: &str) -> Result<UserAccount> {
        let token = self.token(github, code).await?;
        let request = Request::get(format!("{}/user", github.api_url))
            .header(header::ACCEPT, "application/vnd.github+json")
            .header(header::AUTHORIZATION, format!("Bearer {}", token.expose_secret()))
            .body(String::new());
        github.transport.send(request?).await?.successful()?.json()
    }

    async fn token(&self, github: &GitHub, code: &str) -> Result<SecretString> {
        #[derive(Deserialize)]
        struct Grant {
            access_token: Option<SecretString>,
            error: Option<String>,
        }
        let request = Request::post(self.settings.on_github("/login/oauth/access_token"))
            .header(header::ACCEPT, "application/json")
            .header(header::CONTENT_TYPE, "application/x-www-form-urlencoded")
            .body(self.form(&[
                ("client_secret", self.oauth.client_secret.expose_secret()),
                ("code", code),
                ("code_verifier", self.secret),
            ]));
        let response = github.transport.send(request?).await?;
        // A refusal comes with status 200 too.
        let Grant { access_token, error } = response.successful()?.json()?;
        access_token.ok_or_else(|| Error::Refused {
            status: StatusCode::BAD_REQUEST,
            message: error.unwrap_or_else(|| "no token".into()),
        })
    }

    fn form(&self, fields: &[(&str, &str)]) -> String {
        let callback = self.settings.on_server(CALLBACK_PATH);
        url::form_urlencoded::Serializer::new(String::new())
            .append_pair("client_id", &self.oauth.client_id)
            .extend_pairs(callback.map(|url| ("redirect_uri", url)))
            .extend_pairs(fields)
            .finish()
    }
}

impl GitHub {
    /// Whether someone who is not signed in can see the repository. An Enterprise Server in private
    /// mode shows nothing to them, and still calls its repositories public.
    pub async fn shows_to_anyone(&self, repo: &RepoName) -> Result<bool> {
        let request = Request::get(format!("{}/repos/{repo}", self.api_url))
            .header(header::ACCEPT, "application/vnd.github+json")
            .body(String::new());
        let response = self.transport.send(request?).await?;
        if matches!(
            response.status,
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN | StatusCode::NOT_FOUND
        ) {
            return Ok(false);
        }
        // A sign-in page at the end of a redirect has status 200 too.
        let shown = response.successful()?.json::<GitHubRepository>();
        Ok(shown.is_ok_and(|shown| shown.private == Some(false)))
    }
}

impl RepoApi {
    /// The account has no permission once its login has passed to someone else.
    pub async fn permission_of(&self, account: &UserAccount) -> Result<CollaboratorPermission> {
        #[derive(Clone, Deserialize)]
        struct Granted {
            permission: CollaboratorPermission,
            user: Option<UserAccount>,
        }
        let login = escape(account.login.as_str());
        let path = self.path(format!("/collaborators/{login}/permission"));
        let granted = found(self.get::<Granted>(&path).await)?;
        let is_theirs = |to: &Granted| to.user.as_ref().is_some_and(|user| user.id == account.id);
        Ok(granted
            .filter(is_theirs)
            .map_or(CollaboratorPermission::None, |granted| granted.permission))
    }
}
