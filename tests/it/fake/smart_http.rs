//! Real git over HTTP, through `git http-backend`.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
    process::Stdio,
};

use axum::{body::Bytes, extract::State};
use base64::{Engine, engine::general_purpose::STANDARD};
use bstr::ByteSlice;
use http::{HeaderMap, HeaderName, Method, Uri};
use tokio::{io::AsyncWriteExt, process::Command};

use super::{
    auth::Caller,
    exchange::{Handled, Reply, found, refuse},
    world::{Scope, Shared, World},
};

const SETTINGS: [&str; 6] = [
    "uploadpack.allowFilter=true",
    "uploadpack.allowAnySHA1InWant=true",
    "http.receivepack=true",
    "receive.hideRefs=refs/pull",
    "receive.autogc=false",
    "pack.threads=1",
];

pub async fn answer(
    State(shared): State<Shared>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
) -> Reply {
    let segments: Vec<_> = uri.path().splitn(4, '/').collect();
    let (name, service) = (format!("{}/{}", segments[1], segments[2]), segments[3]);
    let name = name.strip_suffix(".git").unwrap_or(&name);
    let pushes = uri.to_string().ends_with("git-receive-pack");
    if let Some(status) = shared.lock().site.git_refusals.pop() {
        return Reply::empty(status);
    }
    let id = match admit(&shared.lock(), name, &headers, pushes) {
        Ok(id) => id,
        Err(refusal) => return refusal.header("www-authenticate", "Basic realm=\"GitHub\""),
    };
    let dir = shared.lock().repos[&id].git.path().to_owned();
    let before = pushes.then(|| shared.lock().repos[&id].refs());
    let mut command = backend(&dir, &headers);
    command
        .env("REQUEST_METHOD", method.as_str())
        .env("PATH_INFO", format!("/{service}"))
        .env("QUERY_STRING", uri.query().unwrap_or(""))
        .env("CONTENT_LENGTH", body.len().to_string());
    let reply = run(command, body).await;
    if let Some(before) = before {
        announce_push(&mut shared.lock().scope(id), &before);
    }
    reply
}

pub fn admit(world: &World, name: &str, headers: &HeaderMap, pushes: bool) -> Handled<u64> {
    if world.site.git_down {
        return refuse(503, "Service Unavailable");
    }
    let repo = world.find(name);
    let Some(credentials) = headers.get("authorization") else {
        let open = repo.filter(|repo| !repo.private && !pushes);
        return open.map_or_else(|| refuse(401, "Requires authentication"), |repo| Ok(repo.id));
    };
    let Some(token) = credentials.to_str().ok().and_then(access_token) else {
        return refuse(401, "Bad credentials");
    };
    let (caller, repo) = (world.site.holder(&token)?, found(repo)?);
    let (reads, writes) = match &caller {
        Caller::Installation(id) => {
            let granted = &world.site.installations[id].app.permissions;
            let reads = repo.installation == Some(*id);
            (reads, reads && granted.get("contents").is_some_and(|level| level == "write"))
        }
        Caller::Runner(id) => (repo.id == *id, false),
        Caller::User(login) => {
            (repo.is_visible_to(login), matches!(repo.permission(login), "admin" | "write"))
        }
        Caller::App => (false, false),
    };
    if (repo.private && !reads) || world.site.is_new_to_git(&token) {
        return refuse(404, "Repository not found");
    }
    if pushes && repo.archived {
        return refuse(403, "This repository was archived so it is read-only.");
    }
    if pushes && !writes { refuse(403, "Write access not granted") } else { Ok(repo.id) }
}

fn access_token(authorization: &str) -> Option<String> {
    let (scheme, encoded) = authorization.split_once(' ')?;
    let pair = String::from_utf8(STANDARD.decode(encoded).ok()?).ok()?;
    let token = pair.strip_prefix("x-access-token:")?;
    scheme.eq_ignore_ascii_case("basic").then(|| token.to_owned())
}

fn backend(dir: &Path, headers: &HeaderMap) -> Command {
    let mut command = Command::new("git");
    command
        .args(SETTINGS.iter().flat_map(|setting| ["-c", setting]))
        .arg("http-backend")
        .current_dir(dir)
        .env_clear()
        .envs(std::env::var_os("PATH").map(|path| ("PATH", path)))
        .env("GIT_CONFIG_NOSYSTEM", "1")
        .env("GIT_PROJECT_ROOT", dir)
        .env("GIT_HTTP_EXPORT_ALL", "1");
    for (header, variable) in [
        ("content-type", "CONTENT_TYPE"),
        ("content-encoding", "HTTP_CONTENT_ENCODING"),
        ("git-protocol", "HTTP_GIT_PROTOCOL"),
    ] {
        command.envs(headers.get(header).map(|value| (variable, value.to_str().unwrap())));
    }
    command
}

async fn run(mut command: Command, body: Bytes) -> Reply {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
    let mut child = command.spawn().expect("git is installed");
    let mut stdin = child.stdin.take().unwrap();
    let feed = async move { stdin.write_all(&body).await };
    let (_, output) = tokio::join!(feed, child.wait_with_output());
    let output = output.unwrap();
    let Some((head, body)) = output.stdout.split_once_str("\r\n\r\n") else {
        return Reply::error(500, &output.stderr.to_str_lossy());
    };
    let mut reply = Reply { body: body.to_vec(), ..Reply::empty(200) };
    for (name, value) in head.to_str_lossy().lines().filter_map(|line| line.split_once(": ")) {
        if name == "Status" {
            reply.status = value[..3].parse().unwrap();
        } else {
            reply.headers.insert(name.parse::<HeaderName>().unwrap(), value.parse().unwrap());
        }
    }
    reply
}

fn announce_push(scope: &mut Scope, before: &BTreeMap<String, String>) {
    let after = scope.repo.refs();
    for name in before.keys().chain(after.keys()).collect::<BTreeSet<_>>() {
        let [before, after] = [before, &after].map(|refs| refs.get(name).map(String::as_str));
        scope.ref_moved(name, before, after);
    }
}
