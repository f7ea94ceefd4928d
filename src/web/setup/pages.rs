//! Set-up's pages.

use askama::Template;
use axum::{http::StatusCode, response::Response};
use url::Url;

use super::choice::{SetupChoice, SetupForm};
use crate::{github::CreatedApp, settings::Settings, web::page};

/// A heading, and what to do.
pub type PageMessage = (&'static str, &'static str);

pub const NOT_SET_UP: PageMessage =
    ("This server is not set up yet", "Open the set-up link that it printed when it started.");

pub const WRONG_LINK: PageMessage = (
    "This is not the set-up link",
    "Open the whole link that the server printed when it last started. Each start makes a new one.",
);

pub const LOCKED: PageMessage = (
    "Set-up is finished",
    "This server has its App, and cannot be given another from here. On the server, \
    “proofgate doctor” says whether anything is left to do, such as installing the App.",
);

pub const UNKNOWN_FLOW: PageMessage = (
    "This server did not start that set-up",
    "If it has been restarted since, delete the new App on GitHub, and begin again with the link \
    that the server printed last.",
);

pub const NOT_CONVERTED: PageMessage = (
    "GitHub did not hand over the App's credentials",
    "Reload this page to try again. GitHub allows an hour; after that, delete the new App there \
    and begin again with the set-up link.",
);

pub const NOT_STORED: PageMessage = (
    "The App's credentials could not be stored",
    "Keep the server running, as it holds the only copy. Make its data folder writable, then \
    reload this page.",
);

#[derive(Template)]
#[template(path = "setup/message.html")]
struct Message<'a> {
    root: String,
    words: PageMessage,
    cause: Option<String>,
    install_url: Option<&'a str>,
}

pub fn message(
    settings: &Settings,
    status: StatusCode,
    words: PageMessage,
    cause: Option<String>,
) -> Response {
    page::html(status, &Message { root: page::root(settings), words, cause, install_url: None })
}

/// For someone who comes back to the last step, and may not have installed the App yet.
pub fn locked_with_install(settings: &Settings, install_url: Option<&str>) -> Response {
    let page = Message { root: page::root(settings), words: LOCKED, cause: None, install_url };
    page::html(StatusCode::GONE, &page)
}

#[derive(Template)]
#[template(path = "setup/ask.html")]
pub struct FormPage<'a> {
    pub root: String,
    pub answers: &'a SetupForm,
    /// An address that the settings fix is shown, not asked for.
    pub public_url: Option<&'a Url>,
    pub github_url: Option<&'a Url>,
    pub mistake: Option<&'static str>,
}

#[derive(Template)]
#[template(path = "setup/confirm.html")]
pub struct ConfirmPage<'a> {
    pub root: String,
    pub choice: &'a SetupChoice,
    pub action: String,
    pub manifest: String,
    /// Each permission's name, access level and purpose.
    pub permissions: Vec<(&'a str, &'a str, &'a str)>,
    pub back: String,
}

#[derive(Template)]
#[template(path = "setup/created.html")]
pub struct CreatedPage<'a> {
    pub root: String,
    pub app: &'a CreatedApp,
    pub install_url: String,
    pub file: String,
    pub is_served: bool,
}

#[derive(Template)]
#[template(path = "setup/installed.html")]
pub struct InstalledPage {
    pub root: String,
}
