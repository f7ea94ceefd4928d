//! A signed-in browser, and the cookies that it is known by.

use std::time::Duration;

use axum_extra::extract::cookie::{Cookie, CookieJar, SameSite};

use crate::{
    model::{Digest, UserAccount},
    settings::Settings,
    store,
    store::Store,
    web::secret::is_secret,
};

pub const SESSION: CookieSpec =
    CookieSpec { name: "proofgate-session", lifetime: Duration::from_hours(12) };
pub const SIGN_IN: CookieSpec =
    CookieSpec { name: "proofgate-sign-in", lifetime: Duration::from_mins(10) };

#[derive(Clone)]
pub struct BrowserSession {
    pub account: UserAccount,
    /// The session's key in the store: a digest of the cookie's token.
    pub key: Digest,
    /// Every form carries this token. No other site can read it or work it out.
    pub csrf_token: Digest,
}

impl BrowserSession {
    pub fn key_of(token: &str) -> Digest {
        Digest::of_bytes(token.as_bytes())
    }

    pub async fn find(store: &Store, token: &str) -> store::Result<Option<Self>> {
        let key = Self::key_of(token);
        let csrf_token = Digest::of(&("csrf", token));
        Ok(store.session(&key).await?.map(|account| Self { account, key, csrf_token }))
    }

    pub fn has_csrf_token(&self, csrf_token: &str) -> bool {
        is_secret(csrf_token, self.csrf_token.as_str())
    }
}

pub struct CookieSpec {
    name: &'static str,
    pub lifetime: Duration,
}

impl CookieSpec {
    pub fn read(&self, settings: &Settings, jar: &CookieJar) -> Option<String> {
        jar.get(&self.full_name(settings)).map(|cookie| cookie.value().into())
    }

    pub fn with_value(&self, settings: &Settings, value: String) -> Cookie<'static> {
        self.cookie(settings, value, self.lifetime)
    }

    pub fn removed(&self, settings: &Settings) -> Cookie<'static> {
        self.cookie(settings, String::new(), Duration::ZERO)
    }

    fn cookie(&self, settings: &Settings, value: String, lifetime: Duration) -> Cookie<'static> {
        Cookie::build((self.full_name(settings), value))
            .path("/")
            .http_only(true)
            .secure(is_https(settings))
            // Not `Strict`: a check's details link comes from GitHub, and so does the callback.
            .same_site(SameSite::Lax)
            .max_age(lifetime.try_into().unwrap_or_default())
            .build()
    }

    /// `__Host-` keeps another subdomain from planting the cookie. Browsers allow it only on HTTPS.
    fn full_name(&self, settings: &Settings) -> String {
        format!("{}{}", if is_https(settings) { "__Host-" } else { "" }, self.name)
    }
}

fn is_https(settings: &Settings) -> bool {
    settings.public_url.as_ref().is_some_and(|url| url.scheme() == "https")
}
