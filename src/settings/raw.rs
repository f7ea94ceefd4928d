//! Settings as text, before they are given their types. No error quotes a value: it may be secret.

use std::{
    collections::BTreeMap,
    fmt::Display,
    io,
    path::{Path, PathBuf},
};

use itertools::Itertools as _;
use secrecy::SecretString;

use crate::policy::nearest;

/// Each key is also an environment variable: `PROOFGATE_` and the key in capitals.
pub const KEYS: &[&str] = &[
    "allowed_owners",
    "label_repos",
    "app_id",
    "builds_dir",
    "client_id",
    "client_secret",
    "data_dir",
    "database_url",
    "evidence_mib",
    "github_api_url",
    "github_url",
    "inbox_limit",
    "judging_mib",
    "listen",
    "log_format",
    "metrics_public",
    "metrics_token",
    "mirror_mib",
    "private_key_file",
    "public_pages",
    "public_url",
    "results_pages_branch",
    "results_repositories",
    "retention",
    "slack_webhook_url",
    "sweep_interval",
    "webhook_secret",
];

/// What set-up leaves in the data folder, in the format of the settings file.
pub const CREDENTIALS_FILE: &str = "credentials.toml";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot read {}", path.display())]
    Unreadable { path: PathBuf, source: io::Error },
    #[error("{}, line {line}: {cause}", path.display())]
    Syntax { path: PathBuf, line: usize, cause: String },
    #[error("`{key}` is not a setting{}", suggestion(key))]
    UnknownKey { key: String },
    #[error("setting `{key}` ({}): {cause}", variable(key))]
    Invalid { key: String, cause: String },
    #[error(
        "some of the App's credentials are set, but `{missing}` ({}) is not",
        variable(missing)
    )]
    Incomplete { missing: &'static str },
}

fn suggestion(key: &str) -> String {
    let near = nearest(key, KEYS.iter().copied());
    near.map(|near| format!("; did you mean `{near}`?")).unwrap_or_default()
}

fn variable(key: &str) -> String {
    format!("PROOFGATE_{}", key.to_ascii_uppercase())
}

#[derive(Clone, Default)]
pub struct RawSettings(BTreeMap<String, String>);

impl RawSettings {
    /// Reads the file, if there is one. The process's environment overrides it.
    pub fn load(file: Option<&Path>) -> Result<Self, Error> {
        let mut raw = file.map(Self::read).transpose()?.unwrap_or_default();
        for key in KEYS {
            if let Some(value) = std::env::var_os(variable(key)) {
                raw = raw.with(key, value.to_string_lossy());
            }
        }
        Ok(raw)
    }

    /// An empty value sets nothing, as Compose and systemd pass unset variables that way.
    pub fn with(mut self, key: &str, value: impl Display) -> Self {
        let value = value.to_string();
        if !value.is_empty() {
            self.0.insert(key.into(), value);
        }
        self
    }

    pub fn has(&self, key: &str) -> bool {
        self.0.contains_key(key)
    }

    fn read(path: &Path) -> Result<Self, Error> {
        let bytes = std::fs::read(path)
            .map_err(|source| Error::Unreadable { path: path.into(), source })?;
        let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
        let table: toml::Table = text.parse().map_err(|error: toml::de::Error| {
            let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
            let line = before.matches('\n').count() + 1;
            Error::Syntax { path: path.into(), line, cause: error.message().into() }
        })?;
        let mut raw = Self::default();
        for (key, value) in table {
            let key = key.replace('-', "_");
            if !KEYS.contains(&key.as_str()) {
                return Err(Error::UnknownKey { key });
            }
            raw = raw.with(&key, flatten(&value));
        }
        Ok(raw)
    }

    pub(super) fn over_stored_credentials(self, data_dir: &Path) -> Result<Self, Error> {
        let path = data_dir.join(CREDENTIALS_FILE);
        if !path.exists() {
            return Ok(self);
        }
        let mut stored = Self::read(&path)?;
        // The key's path is relative to the data folder, so that the folder can be moved.
        if let Some(file) = stored.0.get_mut("private_key_file") {
            *file = data_dir.join(&*file).to_string_lossy().into_owned();
        }
        stored.0.extend(self.0);
        Ok(stored)
    }

    pub(super) fn text(&self, key: &str) -> Option<&str> {
        self.0.get(key).map(String::as_str)
    }

    pub(super) fn secret(&self, key: &str) -> Option<SecretString> {
        self.text(key).map(Into::into)
    }

    pub(super) fn parse<'a, T, E: Display>(
        &'a self,
        key: &str,
        parse: impl FnOnce(&'a str) -> Result<T, E>,
    ) -> Result<Option<T>, Error> {
        self.text(key).map(parse).transpose().map_err(|cause| invalid(key, cause))
    }

    pub(super) fn parse_or<'a, T, E: Display>(
        &'a self,
        key: &str,
        default: &'a str,
        parse: impl FnOnce(&'a str) -> Result<T, E>,
    ) -> Result<T, Error> {
        parse(self.text(key).unwrap_or(default)).map_err(|cause| invalid(key, cause))
    }
}

fn invalid(key: &str, cause: impl Display) -> Error {
    Error::Invalid { key: key.into(), cause: cause.to_string() }
}

fn flatten(value: &toml::Value) -> String {
    match value {
        toml::Value::String(text) => text.clone(),
        toml::Value::Array(items) => items.iter().map(flatten).join(","),
        other => other.to_string(),
    }
}
