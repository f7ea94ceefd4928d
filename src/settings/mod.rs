//! The server's settings: stored credentials, then a TOML file, then variables, each over the last.

mod results;
mod source;
mod stored;

use std::{net::SocketAddr, path::PathBuf, time::Duration};

pub use results::ResultsRepository;
use secrecy::SecretString;
pub use source::{CREDENTIALS_FILE, Error, KEYS, RawSettings};
use url::Url;

use crate::model::{AppId, Branch};

#[derive(Debug, Clone)]
pub struct Settings {
    pub listen: SocketAddr,
    pub data_dir: PathBuf,
    /// SQLite in the data folder without one.
    pub database_url: Option<SecretString>,
    pub public_url: Option<Url>,
    /// For the web and for git.
    pub github_url: Url,
    pub github_api_url: Url,
    /// Absent until the App has been set up.
    pub app: Option<AppCredentials>,
    /// For signing in to the dashboard.
    pub oauth: Option<OAuthCredentials>,
    /// Whose installations are served; everyone's if empty.
    pub allowed_owners: Vec<String>,
    /// Opens the pages of public repositories to all, though GitHub itself asks for sign-in.
    pub public_pages: bool,
    pub sweep_interval: Duration,
    /// How long finished work and its evidence are kept.
    pub retention: Duration,
    pub mirror_bytes: u64,
    /// What is stored of one check's result, at most.
    pub evidence_bytes: u64,
    /// With this many deliveries unread, more are refused.
    pub inbox_limit: u32,
    pub metrics: MetricsAccess,
    pub slack_webhook_url: Option<SecretString>,
    pub results_repositories: Vec<ResultsRepository>,
    /// Their branch for the static report; there is no report without one.
    pub results_pages_branch: Option<Branch>,
    pub log_format: LogFormat,
}

#[derive(Debug, Clone)]
pub struct AppCredentials {
    pub id: AppId,
    /// In PEM.
    pub private_key: SecretString,
    pub webhook_secret: SecretString,
}

#[derive(Debug, Clone)]
pub struct OAuthCredentials {
    pub client_id: String,
    pub client_secret: SecretString,
}

#[derive(Debug, Clone)]
pub enum MetricsAccess {
    Closed,
    Token(SecretString),
    Public,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LogFormat {
    Text,
    Json,
}

impl Settings {
    pub fn new(source: RawSettings) -> Result<Self, Error> {
        let data_dir = PathBuf::from(source.text("data_dir").unwrap_or("proofgate-data"));
        let source = source.over_stored_credentials(&data_dir)?;
        let github_url = source.parse_or("github_url", "https://github.com", web_address)?;
        let github_api_url = source.parse("github_api_url", web_address)?;
        let owners = source.text("allowed_owners").unwrap_or_default();
        Ok(Self {
            listen: source.parse_or("listen", "127.0.0.1:8080", str::parse)?,
            database_url: source.parse("database_url", database_address)?,
            public_url: source.parse("public_url", web_address)?,
            github_api_url: github_api_url.unwrap_or_else(|| api_of(&github_url)),
            github_url,
            app: app_credentials(&source)?,
            oauth: oauth_credentials(&source)?,
            allowed_owners: owners
                .split([',', ' '])
                .filter(|owner| !owner.is_empty())
                .map(Into::into)
                .collect(),
            public_pages: source.parse_or("public_pages", "false", str::parse)?,
            sweep_interval: source.parse_or("sweep_interval", "60s", period)?,
            retention: source.parse_or("retention", "180d", period)?,
            mirror_bytes: source.parse_or("mirror_mib", "10240", mebibytes)?,
            evidence_bytes: source.parse_or("evidence_mib", "32", mebibytes)?,
            inbox_limit: source.parse_or("inbox_limit", "200000", count)?,
            metrics: match source.secret("metrics_token") {
                Some(token) => MetricsAccess::Token(token),
                None if source.parse_or("metrics_public", "false", str::parse)? => {
                    MetricsAccess::Public
                }
                None => MetricsAccess::Closed,
            },
            slack_webhook_url: source.parse("slack_webhook_url", secret_address)?,
            results_repositories: source.parse_or(
                "results_repositories",
                "",
                ResultsRepository::parse_list,
            )?,
            results_pages_branch: source.parse("results_pages_branch", results::branch)?,
            log_format: source.parse_or("log_format", "text", |format| match format {
                "text" => Ok(LogFormat::Text),
                "json" => Ok(LogFormat::Json),
                _ => Err("write `text` or `json`"),
            })?,
            data_dir,
        })
    }

    pub fn serves(&self, owner: &str) -> bool {
        self.allowed_owners.is_empty()
            || self.allowed_owners.iter().any(|allowed| allowed.eq_ignore_ascii_case(owner))
    }

    pub fn is_github_com(&self) -> bool {
        self.github_url.host_str() == Some("github.com")
    }

    /// An address on GitHub's web site. `path` starts with a slash.
    pub fn on_github(&self, path: &str) -> String {
        below(&self.github_url, path)
    }

    /// An address on this server, if it has a public one. `path` starts with a slash.
    pub fn on_server(&self, path: &str) -> Option<String> {
        self.public_url.as_ref().map(|url| below(url, path))
    }
}

fn below(root: &Url, path: &str) -> String {
    format!("{}{path}", root.as_str().trim_end_matches('/'))
}

fn api_of(web: &Url) -> Url {
    let api = match web.host_str() {
        Some(host) if host == "github.com" || host.ends_with(".ghe.com") => {
            format!("https://api.{host}")
        }
        _ => below(web, "/api/v3"),
    };
    api.parse().expect("made from a valid address")
}

fn web_address(text: &str) -> Result<Url, &'static str> {
    let is_plain = |url: &Url| {
        matches!(url.scheme(), "http" | "https")
            && url.username().is_empty()
            && url.password().is_none()
            && url.query().is_none()
            && url.fragment().is_none()
    };
    Url::parse(text).ok().filter(is_plain).ok_or("write an address such as `https://example.com`")
}

fn secret_address(text: &str) -> Result<SecretString, &'static str> {
    let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    url.map(|url| url.as_str().into()).ok_or("write the whole address, from `https://`")
}

fn database_address(text: &str) -> Result<SecretString, &'static str> {
    let is_known = |url: Url| matches!(url.scheme(), "postgres" | "postgresql" | "sqlite");
    let hint = "write `postgres://USER:PASSWORD@HOST/DATABASE`, with the password percent-encoded";
    Url::parse(text).is_ok_and(is_known).then(|| text.into()).ok_or(hint)
}

fn count(text: &str) -> Result<u32, &'static str> {
    text.parse().ok().filter(|count| *count > 0).ok_or("write a whole number from 1")
}

fn mebibytes(text: &str) -> Result<u64, &'static str> {
    Ok(u64::from(count(text)?) << 20)
}

fn text_of(file: &str) -> std::io::Result<String> {
    Ok(encoding_rs::UTF_8.decode(&std::fs::read(file)?).0.into())
}

fn period(text: &str) -> Result<Duration, &'static str> {
    let sensible = Duration::from_millis(100)..=Duration::from_hours(24 * 36_500);
    humantime::parse_duration(text)
        .ok()
        .filter(|period| sensible.contains(period))
        .ok_or("write a time with its unit, such as `60s` or `180d`")
}

fn app_credentials(source: &RawSettings) -> Result<Option<AppCredentials>, Error> {
    let id = source.parse("app_id", str::parse)?.map(AppId);
    let private_key = source.parse("private_key_file", text_of)?;
    let missing = |key| Err(Error::Incomplete { missing: key });
    match (id, private_key, source.secret("webhook_secret")) {
        (None, None, None) => Ok(None),
        (Some(id), Some(key), Some(webhook_secret)) => {
            Ok(Some(AppCredentials { id, private_key: key.into(), webhook_secret }))
        }
        (None, ..) => missing("app_id"),
        (_, None, _) => missing("private_key_file"),
        (.., None) => missing("webhook_secret"),
    }
}

fn oauth_credentials(source: &RawSettings) -> Result<Option<OAuthCredentials>, Error> {
    match (source.text("client_id"), source.secret("client_secret")) {
        (None, None) => Ok(None),
        (Some(id), Some(client_secret)) => {
            Ok(Some(OAuthCredentials { client_id: id.into(), client_secret }))
        }
        (None, _) => Err(Error::Incomplete { missing: "client_id" }),
        (_, None) => Err(Error::Incomplete { missing: "client_secret" }),
    }
}
