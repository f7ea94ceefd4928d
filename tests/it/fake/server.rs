//! Starts the fake, and takes each request through faults, handler and log.

use std::{collections::BTreeMap, net::TcpListener, time::Duration};

use axum::{
    Router,
    body::Bytes,
    extract::{DefaultBodyLimit, State},
    routing::{any, get},
};
use http::{HeaderMap, Method, Uri};
use proofgate::internals::Clock;
use serde_json::Value;
use tokio::runtime::{Builder, Runtime};

use super::{
    api, artifacts,
    exchange::{Call, Reply},
    manifests, smart_http,
    world::{Shared, Site},
};

/// Dropping it stops the servers.
pub struct GitHub {
    pub(super) shared: Shared,
    runtime: Option<Runtime>,
}

impl GitHub {
    pub fn start(clock: Clock) -> Self {
        let (site_listener, url) = listen();
        let (storage_listener, storage_url) = listen();
        let shared = Shared::new(Site {
            has_no_secondary_limits: false,
            clock,
            url,
            storage_url,
            dir: tempfile::tempdir().unwrap(),
            app: Default::default(),
            registrations: Vec::new(),
            installations: BTreeMap::new(),
            tokens: BTreeMap::new(),
            git_token_lag: Duration::ZERO,
            web_flow: Default::default(),
            webhooks: Default::default(),
            requests: Vec::new(),
            git_down: false,
            git_refusals: Vec::new(),
            list_lag: Duration::ZERO,
            bare_dispatch: false,
            enterprise: None,
            bare_branches: false,
            private_mode: false,
            ids: BTreeMap::new(),
        });
        let site = Router::new()
            .route("/api/v3/{*path}", any(answer_api))
            .route("/{owner}/{repo}/info/refs", any(smart_http::answer))
            .route("/{owner}/{repo}/git-upload-pack", any(smart_http::answer))
            .route("/{owner}/{repo}/git-receive-pack", any(smart_http::answer))
            .route("/{owner}/{repo}/info/lfs/objects/batch", any(super::lfs::batch))
            .merge(manifests::pages())
            .route("/login/oauth/authorize", get(super::oauth::authorize))
            .route("/login/oauth/access_token", axum::routing::post(super::oauth::access_token))
            .layer(DefaultBodyLimit::disable());
        let storage = Router::new()
            .route("/blobs/{repo}/{artifact}", get(answer_storage))
            .route("/lfs/{repo}/{object}", get(super::lfs::download));

        let runtime = Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        for (listener, router) in [(site_listener, site), (storage_listener, storage)] {
            let router = router.with_state(shared.clone());
            runtime.spawn(async move {
                axum::serve(tokio::net::TcpListener::from_std(listener)?, router).await
            });
        }
        Self { shared, runtime: Some(runtime) }
    }

    /// The address of the web pages and of git.
    pub fn url(&self) -> String {
        self.shared.lock().site.url.clone()
    }

    pub fn api_url(&self) -> String {
        self.shared.lock().site.api_url()
    }

    /// Where downloads of artifacts are redirected to.
    pub fn storage_url(&self) -> String {
        self.shared.lock().site.storage_url.clone()
    }

    pub fn clock(&self) -> Clock {
        self.shared.lock().site.clock.clone()
    }
}

impl Drop for GitHub {
    fn drop(&mut self) {
        // The hook may hold handles, which would keep the temporary folder alive.
        self.clear_faults();
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}

fn listen() -> (TcpListener, String) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    (listener, url)
}

async fn answer_api(
    State(shared): State<Shared>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
) -> Reply {
    let call = call(&shared, &method, &uri, headers, &body);
    let reply = shared.handle(&call, api::answer).await;
    shared.lock().site.with_version(reply)
}

async fn answer_storage(State(shared): State<Shared>, uri: Uri, headers: HeaderMap) -> Reply {
    let call = call(&shared, &Method::GET, &uri, headers, &[]);
    shared.handle(&call, artifacts::serve_blob).await
}

fn call(shared: &Shared, method: &Method, uri: &Uri, headers: HeaderMap, body: &[u8]) -> Call {
    let not_json = |_| Value::String(String::from_utf8_lossy(body).into_owned());
    Call {
        method: method.to_string(),
        url: format!("{}{}", shared.lock().site.url, uri.path()),
        path: uri.path().strip_prefix("/api/v3").unwrap_or(uri.path()).to_owned(),
        query: url::form_urlencoded::parse(uri.query().unwrap_or("").as_bytes())
            .into_owned()
            .collect(),
        headers,
        body: match body {
            [] => Value::Null,
            _ => serde_json::from_slice(body).unwrap_or_else(not_json),
        },
    }
}
