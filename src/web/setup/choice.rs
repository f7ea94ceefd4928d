//! What the form asks: whose App it is, on which GitHub, and where this server is.

use serde::Deserialize;
use url::{Host, Url};

use crate::settings::{RawSettings, Settings};

/// GitHub refuses a longer name for an App.
const MAX_NAME_BYTES: usize = 34;

/// The form's fields, as they were typed.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct SetupForm {
    pub token: String,
    pub organization: String,
    pub public_url: String,
    pub github_url: String,
}

pub struct SetupChoice {
    /// The server's settings, with the form's addresses where the settings give none.
    pub settings: Settings,
    pub public_url: Url,
    /// The App's owner. `None` stands for the person's own account.
    pub organization: Option<String>,
}

pub fn asks_for_github(source: &RawSettings) -> bool {
    !source.has("github_url") && !source.has("github_api_url")
}

impl SetupChoice {
    pub fn new(source: &RawSettings, answers: &SetupForm) -> Result<Self, &'static str> {
        let organization = answers.organization.trim().trim_start_matches('@');
        if !organization.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c)) {
            return Err("Write the organisation as it stands in its address, such as acme.");
        }
        let no_address = "Write this server's public address, such as https://ci.example.com.";
        let no_github = "Write GitHub's address, such as https://github.example.com.";
        let mut source = source.clone();
        let is_typed = !source.has("public_url");
        if is_typed {
            source = source.with("public_url", answers.public_url.trim());
        }
        let public_url = Settings::new(source.clone()).ok().and_then(|it| it.public_url);
        let public_url = public_url.ok_or(no_address)?;
        let is_bare =
            public_url.path() == "/" && public_url.query().or(public_url.fragment()).is_none();
        if is_typed && !is_bare {
            return Err("Write this server's public address without a path, such as \
                https://ci.example.com. If a proxy serves it below a path, set public_url in its settings.");
        }
        if asks_for_github(&source) {
            source = source.with("github_url", answers.github_url.trim());
        }
        // GitHub is never below a path, so one that was pasted with it is a mistake.
        let settings = Settings::new(source).ok().filter(|it| it.github_url.path() == "/");
        Ok(Self {
            settings: settings.ok_or(no_github)?,
            public_url,
            organization: (!organization.is_empty()).then(|| organization.into()),
        })
    }

    /// A suggested name. GitHub's page lets the person change it, as it must be unique there.
    pub fn app_name(&self) -> String {
        let owner = self.organization.as_deref().or(self.public_url.domain()).unwrap_or_default();
        let name = format!("Proofgate {owner}");
        name[..name.floor_char_boundary(MAX_NAME_BYTES)].trim().into()
    }

    /// Where the browser posts the manifest.
    pub fn registration_url(&self, state: &str) -> String {
        let owner = match &self.organization {
            Some(name) => format!("/organizations/{name}"),
            None => String::new(),
        };
        self.settings.on_github(&format!("{owner}/settings/apps/new?state={state}"))
    }

    pub fn is_out_of_githubs_reach(&self) -> bool {
        is_loopback(&self.public_url) && !is_loopback(&self.settings.github_url)
    }
}

fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        _ => url.domain() == Some("localhost"),
    }
}
