//! The header, tabs and footer around every page.

use std::fmt::Display;

use askama::Template;
use axum::{
    Json,
    http::StatusCode,
    response::{IntoResponse as _, Response},
};
use serde::Serialize;

use super::request::PageRequest;
use crate::{
    model::RepoName,
    web::{assets, page},
};

#[derive(Template)]
#[template(path = "dashboard/frame.html")]
struct Frame<'a> {
    root: &'a str,
    title: &'a str,
    request: &'a PageRequest,
    repo: Option<RepoHeader<'a>>,
    script: String,
    body: &'a dyn Display,
}

/// What the frame shows of the repository that a page belongs to.
pub struct RepoHeader<'a> {
    pub name: &'a RepoName,
    pub home: &'a str,
    pub github_url: Option<&'a str>,
    pub tabs: Vec<TabLink>,
    pub notice: Option<&'static str>,
    /// GitHub has not said whether the visitor may write.
    pub are_rights_unknown: bool,
}

pub struct TabLink {
    pub label: &'static str,
    pub path: &'static str,
    pub is_current: bool,
}

/// Answers with the page in its frame, or with the page's data if the request wants JSON.
pub fn respond(
    request: &PageRequest,
    title: &str,
    repo: Option<RepoHeader<'_>>,
    body: &(impl Template + Serialize),
) -> Response {
    if request.wants_json {
        return Json(body).into_response();
    }
    let script = assets::SCRIPT.url();
    page::html(StatusCode::OK, &Frame { root: request.root(), title, request, repo, script, body })
}
