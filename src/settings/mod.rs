//! The server's settings: stored credentials, then a TOML file, then variables, each over the last.

mod network;
mod raw;
mod results;
mod stored;
mod values;

use std::{net::SocketAddr, path::PathBuf, time::Duration};

pub use network::{NetworkSettings, ProxyAddress};
pub use raw::{CREDENTIALS_FILE, Error, KEYS, RawSettings};
pub use results::ResultsRepository;
use secrecy::SecretString;
use url::Url;

use crate::model::{AppId, Branch};

#[derive(Debug, Clone)]
pub struct Settings {
    pub listen: SocketAddr,
    pub data_dir: PathBuf,
    /// Holds builds for runners, under the names that they have in a release.
    pub builds_dir: PathBuf,
    /// The program's own file, which runners of its platform are offered. No key sets it.
    pub own_binary: Option<PathBuf>,
    /// `None` for SQLite in the data folder.
    pub database_url: Option<SecretString>,
    pub public_url: Option<Url>,
    /// GitHub's address for web pages and for git.
    pub github_url: Url,
    pub github_api_url: Url,
    /// Absent until the App has been set up.
    pub app: Option<AppCredentials>,
    /// The credentials for signing in to the dashboard.
    pub oauth: Option<OAuthCredentials>,
    /// Whose installations are served; everyone's if empty.
    pub allowed_owners: Vec<String>,
    /// The private repositories that any policy may read runners' labels from.
    pub label_repos: Vec<String>,
    /// Opens the pages of public repositories to all, though GitHub itself asks for sign-in.
    pub public_pages: bool,
    pub sweep_interval: Duration,
    /// How long finished work and its evidence are kept.
    pub retention: Duration,
    pub mirror_bytes: u64,
    /// The most that is stored of one check's result.
    pub evidence_bytes: u64,
    /// The most memory that goes to judging a large result.
    pub judging_bytes: u64,
    /// With this many deliveries unread, more are refused.
    pub inbox_limit: u32,
    pub metrics: MetricsAccess,
    pub slack_webhook_url: Option<SecretString>,
    pub results_repositories: Vec<ResultsRepository>,
    /// The results repositories' branch for the static report. There is no report without one.
    pub results_pages_branch: Option<Branch>,
    pub log_format: LogFormat,
}

#[derive(Debug, Clone)]
pub struct AppCredentials {
    pub id: AppId,
    /// An RSA key in PEM.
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
    pub fn new(raw: RawSettings) -> Result<Self, Error> {
        let data_dir = PathBuf::from(raw.text("data_dir").unwrap_or("proofgate-data"));
        let raw = raw.over_stored_credentials(&data_dir)?;
        let github_url = raw.parse_or("github_url", "https://github.com", values::web_address)?;
        let github_api_url = raw.parse("github_api_url", values::web_address)?;
        let list = |key| {
            let items = raw.text(key).unwrap_or_default().split([',', ' ']);
            items.filter(|item| !item.is_empty()).map(Into::into).collect()
        };
        Ok(Self {
            listen: raw.parse_or("listen", "127.0.0.1:8080", str::parse)?,
            builds_dir: raw
                .parse("builds_dir", values::folder)?
                .unwrap_or_else(|| data_dir.join("builds")),
            own_binary: None,
            database_url: raw.parse("database_url", values::database_address)?,
            public_url: raw.parse("public_url", values::web_address)?,
            github_api_url: github_api_url.unwrap_or_else(|| api_of(&github_url)),
            github_url,
            app: app_credentials(&raw)?,
            oauth: oauth_credentials(&raw)?,
            allowed_owners: list("allowed_owners"),
            label_repos: list("label_repos"),
            public_pages: raw.parse_or("public_pages", "false", str::parse)?,
            sweep_interval: raw.parse_or("sweep_interval", "60s", values::period)?,
            retention: raw.parse_or("retention", "180d", values::period)?,
            mirror_bytes: raw.parse_or("mirror_mib", "10240", values::mebibytes)?,
            evidence_bytes: raw.parse_or("evidence_mib", "32", values::mebibytes)?,
            judging_bytes: raw.parse_or("judging_mib", "1200", values::mebibytes)?,
            inbox_limit: raw.parse_or("inbox_limit", "200000", values::count)?,
            metrics: match raw.secret("metrics_token") {
                Some(token) => MetricsAccess::Token(token),
                None if raw.parse_or("metrics_public", "false", str::parse)? => {
                    MetricsAccess::Public
                }
                None => MetricsAccess::Closed,
            },
            slack_webhook_url: raw.parse("slack_webhook_url", values::secret_address)?,
            results_repositories: raw.parse_or(
                "results_repositories",
                "",
                ResultsRepository::parse_list,
            )?,
            results_pages_branch: raw.parse("results_pages_branch", values::branch)?,
            log_format: raw.parse_or("log_format", "text", |format| match format {
                "text" => Ok(LogFormat::Text),
                "json" => Ok(LogFormat::Json),
                _ => Err("write `text` or `json`"),
            })?,
            data_dir,
        })
    }

    pub fn with_own_binary(self) -> Self {
        Self { own_binary: std::env::current_exe().ok(), ..self }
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

fn app_credentials(raw: &RawSettings) -> Result<Option<AppCredentials>, Error> {
    let id = raw.parse("app_id", str::parse)?.map(AppId);
    let private_key = raw.parse("private_key_file", values::file_text)?;
    let missing = |key| Err(Error::Incomplete { missing: key });
    match (id, private_key, raw.secret("webhook_secret")) {
        (None, None, None) => Ok(None),
        (Some(id), Some(key), Some(webhook_secret)) => {
            Ok(Some(AppCredentials { id, private_key: key.into(), webhook_secret }))
        }
        (None, ..) => missing("app_id"),
        (_, None, _) => missing("private_key_file"),
        (.., None) => missing("webhook_secret"),
    }
}

fn oauth_credentials(raw: &RawSettings) -> Result<Option<OAuthCredentials>, Error> {
    match (raw.text("client_id"), raw.secret("client_secret")) {
        (None, None) => Ok(None),
        (Some(id), Some(client_secret)) => {
            Ok(Some(OAuthCredentials { client_id: id.into(), client_secret }))
        }
        (None, _) => Err(Error::Incomplete { missing: "client_id" }),
        (_, None) => Err(Error::Incomplete { missing: "client_secret" }),
    }
}
