//! The App's key, and the tokens of installations, people and runners.

use std::sync::LazyLock;

use aws_lc_rs::{
    encoding::AsDer,
    rand::SystemRandom,
    rsa::{KeyPair, KeySize},
    signature::{KeyPair as _, RSA_PKCS1_2048_8192_SHA256, RSA_PKCS1_SHA256, UnparsedPublicKey},
};
use base64::{
    Engine,
    engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD},
};
use jiff::Timestamp;
use serde_json::{Value, json};

use super::{
    APP_ID, CLIENT_ID, GitHub,
    exchange::{Call, Handled, Reply, found, refuse, sha256},
    world::Site,
};
use crate::support::HOUR;

static KEY: LazyLock<KeyPair> = LazyLock::new(|| KeyPair::generate(KeySize::Rsa2048).unwrap());

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Caller {
    App,
    Installation(u64),
    User(String),
    /// A job's `GITHUB_TOKEN`, which can only fetch this repository and its artifacts.
    Runner(u64),
}

pub struct Token {
    caller: Caller,
    issued: Timestamp,
    expires: Timestamp,
}

/// In PKCS#1, as GitHub hands it out.
pub fn private_key_pem() -> String {
    const PKCS8_HEADER_BYTES: usize = 26;
    let text = STANDARD.encode(&KEY.as_der().unwrap().as_ref()[PKCS8_HEADER_BYTES..]);
    let lines: Vec<_> = text.as_bytes().chunks(64).map(String::from_utf8_lossy).collect();
    let label = "RSA PRIVATE KEY";
    format!("-----BEGIN {label}-----\n{}\n-----END {label}-----\n", lines.join("\n"))
}

/// These claims, signed with the App's key.
pub fn jwt(claims: &Value) -> String {
    let parts = [&json!({ "alg": "RS256", "typ": "JWT" }), claims];
    let signed = parts.map(|part| URL_SAFE_NO_PAD.encode(part.to_string())).join(".");
    let mut signature = vec![0; KEY.public_modulus_len()];
    KEY.sign(&RSA_PKCS1_SHA256, &SystemRandom::new(), signed.as_bytes(), &mut signature).unwrap();
    format!("{signed}.{}", URL_SAFE_NO_PAD.encode(signature))
}

fn verified_claims(jwt: &str) -> Option<Value> {
    let (signed, signature) = jwt.rsplit_once('.')?;
    UnparsedPublicKey::new(&RSA_PKCS1_2048_8192_SHA256, KEY.public_key().as_ref())
        .verify(signed.as_bytes(), &URL_SAFE_NO_PAD.decode(signature).ok()?)
        .ok()?;
    let (header, claims) = signed.split_once('.')?;
    let read = |part| serde_json::from_slice::<Value>(&URL_SAFE_NO_PAD.decode(part).ok()?).ok();
    read(claims).filter(|_| read(header).is_some_and(|header| header["alg"] == "RS256"))
}

impl Site {
    pub fn authenticate(&self, call: &Call) -> Handled<Caller> {
        match call.header("authorization").and_then(|value| value.split_once(' ')) {
            None => refuse(401, "Requires authentication"),
            Some((_, token)) if token.starts_with("gh") => self.holder(token),
            Some((scheme, jwt)) if scheme.eq_ignore_ascii_case("bearer") => self.verify(jwt),
            Some(_) => refuse(401, "Bad credentials"),
        }
    }

    pub fn holder(&self, token: &str) -> Handled<Caller> {
        let Some(token) = self.tokens.get(token).filter(|token| self.now() < token.expires) else {
            return refuse(401, "Bad credentials");
        };
        if let Caller::Installation(id) = token.caller {
            let Some(installed) = self.installations.get(&id) else {
                return refuse(401, "Bad credentials");
            };
            installed.require_active()?;
        }
        Ok(token.caller.clone())
    }

    /// Whether git has yet to hear of a token that the API takes already.
    pub fn is_new_to_git(&self, token: &str) -> bool {
        self.tokens.get(token).is_some_and(|token| self.now() < token.issued + self.git_token_lag)
    }

    fn verify(&self, jwt: &str) -> Handled<Caller> {
        let Some(claims) = verified_claims(jwt) else {
            return refuse(401, "A JSON web token could not be decoded");
        };
        if ![json!(APP_ID), json!(APP_ID.to_string()), json!(CLIENT_ID)].contains(&claims["iss"]) {
            return refuse(401, "'Issuer' claim ('iss') names no integration");
        }
        let now = self.now().as_second();
        if claims["iat"].as_i64().is_none_or(|issued| issued > now) {
            return refuse(401, "'Issued at' claim ('iat') must be a time in the past");
        }
        match claims["exp"].as_i64().map(|expires| expires - now) {
            Some(1..=600) => Ok(Caller::App),
            Some(601..) => refuse(401, "'Expiration time' claim ('exp') is too far in the future"),
            _ => refuse(401, "'Expiration time' claim ('exp') must be a time in the future"),
        }
    }

    pub fn issue(&mut self, caller: Caller) -> String {
        let (prefix, hours) = match caller {
            Caller::User(_) => ("ghu", 8),
            Caller::Runner(_) => ("ghs", 24),
            _ => ("ghs", 1),
        };
        let noise = sha256(&self.next_id("token", 1).to_be_bytes());
        let token = format!("{prefix}_{APP_ID}_{noise}.{}.{noise}-{noise}", noise.repeat(5));
        self.tokens.insert(
            token.clone(),
            Token { caller, issued: self.now(), expires: self.now() + HOUR * hours },
        );
        token
    }

    pub fn grant_token(&mut self, installation: u64) -> Handled {
        let installed = found(self.installations.get(&installation))?;
        installed.require_active()?;
        let body = json!({
            "permissions": installed.app.permissions.clone(),
            "token": self.issue(Caller::Installation(installation)),
            "expires_at": self.now() + HOUR,
            "repository_selection": "selected",
        });
        Ok(Reply::json(201, &body))
    }
}

impl GitHub {
    pub fn user_token(&self, login: &str) -> String {
        self.shared.lock().site.issue(Caller::User(login.to_owned()))
    }

    /// A job's `GITHUB_TOKEN`.
    pub fn runner_token(&self, repo: u64) -> String {
        self.shared.lock().site.issue(Caller::Runner(repo))
    }

    /// git answers a token with "not found" until it is this old.
    pub fn set_git_token_lag(&self, lag: std::time::Duration) {
        self.shared.lock().site.git_token_lag = lag;
    }

    /// Every token handed out, to prove that none reached a log.
    pub fn tokens(&self) -> Vec<String> {
        self.shared.lock().site.tokens.keys().cloned().collect()
    }

    /// Ends every token ahead of its time.
    pub fn revoke_tokens(&self) {
        let site = &mut self.shared.lock().site;
        site.tokens.values_mut().for_each(|token| token.expires = Timestamp::MIN);
    }
}
