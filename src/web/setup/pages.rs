//! Set-up's pages.

use askama::Template;
use axum::{http::StatusCode, response::Response};
use url::Url;

use super::choice::{Answers, Choice};
use crate::{github::CreatedApp, settings::Settings, web::page};

/// A heading, and what to do.
pub type Words = (&'static str, &'static str);

pub const NOT_SET_UP: Words =
    ("This server is not set up yet", "Open the set-up link that it printed when it started.");

pub const WRONG_LINK: Words = (
    "This is not the set-up link",
    "Open the whole link that the server printed when it last started. Each start makes a new one.",
);

pub const LOCKED: Words = (
    "Set-up is finished",
    "This server has its App, and cannot be given another from here. On the server, \
    “proofgate doctor” says whether anything is left to do, such as installing the App.",
);

pub const UNKNOWN_FLOW: Words = (
    "This server did not start that set-up",
    "If it has been restarted since, delete the new App on GitHub, and begin again with the link \
    that the server printed last.",
);

pub const NOT_CONVERTED: Words = (
    "GitHub did not hand over the App's credentials",
    "Reload this page to try again. GitHub allows an hour; after that, delete the new App there \
    and begin again with the set-up link.",
);

pub const NOT_STORED: Words = (
    "The App's credentials could not be stored",
    "Keep the server running, as it holds the only copy. Make its data folder writable, then \
    reload this page.",
);

#[derive(Template)]
#[template(path = "setup/message.html")]
struct Message {
    root: String,
    words: Words,
    cause: Option<String>,
}

pub fn message(
    settings: &Settings,
    status: StatusCode,
    words: Words,
    cause: Option<String>,
) -> Response {
    page::html(status, &Message { root: page::root(settings), words, cause })
}

#[derive(Template)]
#[template(path = "setup/ask.html")]
pub struct Ask<'a> {
    pub root: String,
    pub answers: &'a Answers,
    /// An address that the settings fix is shown, not asked for.
    pub public_url: Option<&'a Url>,
    pub github_url: Option<&'a Url>,
    pub mistake: Option<&'static str>,
}

#[derive(Template)]
#[template(path = "setup/confirm.html")]
pub struct Confirm<'a> {
    pub root: String,
    pub choice: &'a Choice,
    pub action: String,
    pub manifest: String,
    /// Each with its access and its purpose.
    pub permissions: Vec<(&'a str, &'a str, &'a str)>,
    pub back: String,
}

#[derive(Template)]
#[template(path = "setup/created.html")]
pub struct Created<'a> {
    pub root: String,
    pub app: &'a CreatedApp,
    pub install_url: String,
    pub file: String,
    pub is_served: bool,
}

#[derive(Template)]
#[template(path = "setup/installed.html")]
pub struct Installed {
    pub root: String,
}
