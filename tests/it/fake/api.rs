//! The REST routes, and who may call them.

use percent_encoding::percent_decode_str;
use serde_json::json;

use super::{
    auth::Caller,
    exchange::{Call, Handled, Reply, found, number, ok, refuse, sha256},
    world::{Scope, World, user_json},
};

pub fn answer(world: &mut World, call: &Call) -> Handled {
    if call.body.is_string() {
        return refuse(400, "Problems parsing JSON");
    }
    let decoded = percent_decode_str(&call.path).decode_utf8_lossy();
    let path: Vec<_> = decoded.split('/').skip(1).collect();
    if let ("POST", ["app-manifests", code, "conversions"]) = (call.method.as_str(), &path[..]) {
        return world.site.convert_manifest(code);
    }
    if let ("GET", ["repos", owner, name], None) =
        (call.method.as_str(), &path[..], call.header("authorization"))
        && !world.site.private_mode
    {
        let id = found(world.find(&format!("{owner}/{name}")).filter(|repo| !repo.private))?.id;
        return ok(world.scope(id).repo_json());
    }
    let caller = world.site.authenticate(call)?;
    let respond = |world: &mut World| conditional(call, route(world, call, &caller, &path)?);
    match caller {
        Caller::Installation(id) => world.metered(id, call, respond),
        _ => respond(world),
    }
}

fn conditional(call: &Call, reply: Reply) -> Handled {
    if call.method != "GET" || reply.status != 200 {
        return Ok(reply);
    }
    let etag = format!("W/\"{}\"", sha256(&reply.body));
    let unchanged = call.header("if-none-match") == Some(&etag);
    Ok(if unchanged { Reply::empty(304) } else { reply }.header("etag", etag))
}

fn route(world: &mut World, call: &Call, caller: &Caller, path: &[&str]) -> Handled {
    match (call.method.as_str(), path, caller) {
        (_, ["app", rest @ ..], Caller::App) => route_app(world, call, rest),
        (_, ["app", ..], _) => refuse(401, "A JSON web token could not be decoded"),
        ("GET", ["installation", "repositories"], Caller::Installation(id)) => {
            world.list_repositories(*id, call)
        }
        ("GET", ["user"], Caller::User(login)) => ok(user_json(login)),
        (_, ["repos", owner, name, rest @ ..], _) => {
            let name = format!("{owner}/{name}");
            let repo = found(world.find(&name))?;
            let (id, renamed) = (repo.id, !repo.name.eq_ignore_ascii_case(&name));
            if renamed {
                return Ok(redirect(&world.site.api_url(), id, call));
            }
            enter(&mut world.scope(id), call, caller, rest)
        }
        (_, ["repositories", id, rest @ ..], _) => {
            let id = found(world.repos.get(&number(id)?).filter(|repo| !repo.deleted))?.id;
            enter(&mut world.scope(id), call, caller, rest)
        }
        _ => found(None),
    }
}

fn redirect(api_url: &str, repo: u64, call: &Call) -> Reply {
    let mut url = format!("{api_url}/repositories/{repo}");
    url.extend(call.path.split('/').skip(4).flat_map(|segment| ["/", segment]));
    if !call.query.is_empty() {
        url = format!("{url}?{}", serde_urlencoded::to_string(&call.query).unwrap());
    }
    let status = if call.method == "GET" { 301 } else { 307 };
    Reply::json(status, &json!({ "message": "Moved Permanently", "url": url }))
        .header("location", url)
}

fn route_app(world: &mut World, call: &Call, path: &[&str]) -> Handled {
    let site = &mut world.site;
    match (call.method.as_str(), path) {
        ("GET", []) => ok(site.app_json()),
        ("GET", ["installations"]) => {
            call.page(site.installations.values().map(|installed| installed.json()))
        }
        ("POST", ["installations", id, "access_tokens"]) => site.grant_token(number(id)?),
        ("GET", ["hook", "config"]) => ok(site.webhooks.config()),
        ("GET", ["hook", "deliveries"]) => site.webhooks.list(call),
        ("GET", ["hook", "deliveries", id]) => site.webhooks.get(number(id)?),
        _ => found(None),
    }
}

/// Lets the caller into a repository, if it may do what it asks.
fn enter(scope: &mut Scope, call: &Call, caller: &Caller, path: &[&str]) -> Handled {
    let reads = call.method == "GET";
    let installed = scope.repo.installation.and_then(|id| scope.site.installations.get(&id));
    match caller {
        Caller::App => return refuse(401, "Bad credentials"),
        Caller::Installation(id) => {
            let installed = found(installed.filter(|installed| installed.id == *id))?;
            let needed = permission_for(path);
            let held = installed.app.permissions.get(needed);
            if !held.is_some_and(|level| reads || level == "write") {
                return refuse(403, "Resource not accessible by integration");
            }
        }
        Caller::Runner(repo)
            if *repo == scope.repo.id && reads && matches!(path, ["actions", "artifacts", ..]) => {}
        Caller::User(_) | Caller::Runner(_) => {
            return refuse(403, "Resource not accessible by integration");
        }
    }
    if !reads && scope.repo.archived {
        return refuse(403, "Repository was archived so is read-only.");
    }
    match path {
        ["pulls" | "issues", ..] if !scope.repo.has_pull_requests => found(None),
        ["git", ..] if scope.repo.git.references().unwrap().next().is_none() => {
            refuse(409, "Git Repository is empty.")
        }
        _ => route_repo(scope, call, path),
    }
}

pub fn permission_for(path: &[&str]) -> &'static str {
    match path {
        ["check-runs", ..] | ["commits", .., "check-runs"] => "checks",
        ["commits", _, "pulls"] => "pull_requests",
        ["git" | "commits" | "compare" | "contents", ..] => "contents",
        ["pulls" | "issues", ..] => "pull_requests",
        ["actions", ..] => "actions",
        ["branches", .., "protection", _] => "administration",
        ["branches", ..] => "contents",
        _ => "metadata",
    }
}

fn route_repo(scope: &mut Scope, call: &Call, path: &[&str]) -> Handled {
    match (call.method.as_str(), path) {
        ("GET", []) => ok(scope.repo_json()),
        ("GET", ["collaborators", login, "permission"]) => scope.get_permission(login),
        ("GET", ["rules", "branches", branch @ ..]) => scope.get_rules(&branch.join("/"), call),
        ("GET", ["branches", branch @ .., "protection", "required_status_checks"]) => {
            scope.get_protection(&branch.join("/"))
        }
        ("GET", ["branches"]) => scope.list_branches(call),
        ("GET", ["branches", branch @ ..]) => ok(found(scope.branch_json(&branch.join("/")))?),

        ("GET", ["git", "ref", name @ ..]) => scope.get_ref(&name.join("/")),
        ("GET", ["git", "matching-refs", start @ ..]) => scope.matching_refs(&start.join("/")),
        ("GET", ["git", "commits", sha]) => scope.get_git_commit(sha),
        ("GET", ["commits", name @ .., "check-runs"]) => scope.list_checks(&name.join("/"), call),
        ("GET", ["commits", sha, "pulls"]) => scope.pulls_of_commit(sha, call),
        ("GET", ["commits", name @ ..]) => scope.get_commit(&name.join("/")),
        ("GET", ["compare", range]) => scope.compare(range, call),
        ("GET", ["contents", file @ ..]) => scope.get_contents(&file.join("/"), call),

        ("GET", ["pulls"]) => scope.list_pulls(call),
        ("GET", ["pulls", pr]) => scope.get_pull(number(pr)?),

        ("POST", ["check-runs"]) => scope.create_check(call),
        ("GET", ["check-runs", id, "annotations"]) => scope.list_annotations(number(id)?, call),
        ("GET", ["check-runs", id]) => scope.get_check(number(id)?),
        ("PATCH", ["check-runs", id]) => scope.update_check(number(id)?, call),

        ("PATCH", ["issues", "comments", id]) => scope.update_comment(number(id)?, call),
        ("GET", ["issues", pr, "comments"]) => scope.list_comments(number(pr)?, call),
        ("POST", ["issues", pr, "comments"]) => scope.create_comment(number(pr)?, call),

        (_, ["actions", rest @ ..]) => route_actions(scope, call, rest),
        _ => found(None),
    }
}

fn route_actions(scope: &mut Scope, call: &Call, path: &[&str]) -> Handled {
    match (call.method.as_str(), path) {
        ("GET", ["workflows", file]) => scope.get_workflow(file),
        ("POST", ["workflows", file, "dispatches"]) => scope.dispatch(file, call),
        ("GET", ["workflows", file, "runs"]) => {
            scope.register_workflow(file)?;
            scope.list_runs(Some(file), call)
        }
        ("GET", ["runs"]) => scope.list_runs(None, call),
        ("GET", ["runs", id]) => scope.get_run(number(id)?, None),
        ("GET", ["runs", id, "attempts", n]) => scope.get_run(number(id)?, Some(number(n)?)),
        ("GET", ["runs", id, "attempts", n, "jobs"]) => {
            scope.list_jobs(number(id)?, number(n)?, call)
        }
        ("POST", ["runs", id, "cancel"]) => scope.cancel_run(number(id)?, false),
        ("POST", ["runs", id, "force-cancel"]) => scope.cancel_run(number(id)?, true),
        ("GET", ["runs", id, "artifacts"]) => scope.list_artifacts(number(id)?, call),
        ("GET", ["artifacts", id, "zip"]) => scope.locate_artifact(number(id)?),
        _ => found(None),
    }
}
