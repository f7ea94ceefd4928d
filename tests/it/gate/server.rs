//! A repository over HTTP on the loopback interface, through `git http-backend`.

use std::{
    io::Write as _,
    path::PathBuf,
    process::Stdio,
    sync::{Arc, Mutex},
};

use axum::{
    Router,
    body::Bytes,
    extract::State,
    http::{HeaderMap, Method, Response, Uri},
};
use base64::{Engine as _, prelude::BASE64_STANDARD};
use bstr::ByteSlice as _;
use proofgate::internals::{git, git::MirrorRemote};

use super::repo::Repo;
use crate::support::serve;

pub const TOKEN: &str = "ghs_0nlyForThisTest";

#[derive(Clone)]
pub struct Server {
    pub remote: MirrorRemote,
    dir: PathBuf,
    speaks_v2: bool,
    /// The body of each request so far.
    requests: Arc<Mutex<Vec<Bytes>>>,
}

impl Server {
    pub async fn start(repo: &Repo, speaks_v2: bool) -> Self {
        let remote = MirrorRemote { token: Some(TOKEN.into()), ..repo.remote() };
        let mut server =
            Self { remote, dir: repo.path().into(), speaks_v2, requests: Arc::default() };
        server.remote.url = serve(Router::new().fallback(answer).with_state(server.clone())).await;
        server
    }

    /// The bodies of the requests since the last call.
    pub fn take_requests(&self) -> Vec<String> {
        self.requests.lock().unwrap().drain(..).map(|body| body.to_str_lossy().into()).collect()
    }
}

async fn answer(
    State(server): State<Server>,
    (method, uri, headers): (Method, Uri, HeaderMap),
    body: Bytes,
) -> Response<axum::body::Body> {
    server.requests.lock().unwrap().push(body.clone());
    let header = |name| headers.get(name).map_or("", |value| value.to_str().unwrap());
    let expected = format!("Basic {}", BASE64_STANDARD.encode(format!("x-access-token:{TOKEN}")));
    if header("authorization") != expected {
        // As a careless proxy might, this quotes the credentials.
        let line = format!("ERR refused {}", header("authorization"));
        let answer = format!("001e# service=git-upload-pack\n0000{:04x}{line}", line.len() + 4);
        let kind = "application/x-git-upload-pack-advertisement";
        return Response::builder().header("content-type", kind).body(answer.into()).unwrap();
    }
    let mut backend = git::command(&server.dir);
    backend.arg("http-backend").env("GIT_PROJECT_ROOT", &server.dir).envs([
        ("GIT_HTTP_EXPORT_ALL", "1"),
        ("REQUEST_METHOD", method.as_str()),
        ("PATH_INFO", uri.path()),
        ("QUERY_STRING", uri.query().unwrap_or_default()),
        ("CONTENT_TYPE", header("content-type")),
        ("HTTP_CONTENT_ENCODING", header("content-encoding")),
        ("GIT_PROTOCOL", if server.speaks_v2 { header("git-protocol") } else { "" }),
    ]);
    backend.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut child = backend.spawn().unwrap();
    child.stdin.take().unwrap().write_all(&body).unwrap();
    let output = child.wait_with_output().unwrap().stdout;
    let (head, content) = output.split_once_str("\r\n\r\n").unwrap();
    let fields = head.lines().filter_map(|line| line.split_once_str(": "));
    let response = fields.fold(Response::builder(), |response, (k, v)| response.header(k, v));
    response.body(content.to_vec().into()).unwrap()
}
