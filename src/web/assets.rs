//! The files that pages load, built into the binary.

use std::sync::LazyLock;

use axum::{Router, http::header, routing::get};

use crate::{model::Digest, render::history::chart};

pub static STYLE: LazyLock<StaticAsset> = LazyLock::new(|| {
    let parts =
        [include_str!("assets/base.css"), chart::STYLE, include_str!("assets/dashboard.css")];
    StaticAsset::new("style.css", "text/css", &parts)
});

pub static SCRIPT: LazyLock<StaticAsset> = LazyLock::new(|| {
    StaticAsset::new("dashboard.js", "text/javascript", &[include_str!("assets/dashboard.js")])
});

pub static ICON: LazyLock<StaticAsset> = LazyLock::new(|| {
    StaticAsset::new("icon.svg", "image/svg+xml", &[include_str!("assets/icon.svg")])
});

pub struct StaticAsset {
    path: String,
    content_type: String,
    version: Digest,
    body: String,
}

impl StaticAsset {
    fn new(name: &str, media_type: &str, parts: &[&str]) -> Self {
        let body = parts.join("\n");
        Self {
            path: format!("/assets/{name}"),
            content_type: format!("{media_type}; charset=utf-8"),
            version: Digest::of_bytes(body.as_bytes()),
            body,
        }
    }

    /// The URL changes with the content, so browsers may cache the file.
    pub fn url(&self) -> String {
        format!("{}?v={:.12}", self.path, self.version.as_str())
    }
}

pub fn routes<S: Clone + Send + Sync + 'static>() -> Router<S> {
    [&*STYLE, &*SCRIPT, &*ICON].into_iter().fold(Router::new(), |router, asset| {
        let headers = [
            (header::CONTENT_TYPE, asset.content_type.as_str()),
            (header::CACHE_CONTROL, "public, max-age=604800"),
        ];
        router.route(&asset.path, get(async move || (headers, asset.body.as_str())))
    })
}
