use std::time::Duration;

use axum::{Router, body::Bytes, routing::post};
use http::{HeaderMap, StatusCode};
use serde_json::{Value, json};

use super::Setup;
use crate::{
    fake::{
        APP_ID, Commit, Delivery, Fault, WEBHOOK_SECRET, contract_violations, jwt, private_key_pem,
        send,
    },
    support::serve,
};

fn app_jwt(it: &Setup) -> String {
    let now = it.github.clock().now().as_second();
    let key = jsonwebtoken::EncodingKey::from_rsa_pem(private_key_pem().as_bytes()).unwrap();
    let header = jsonwebtoken::Header::new(jsonwebtoken::Algorithm::RS256);
    let claims = json!({ "iss": APP_ID, "iat": now - 60, "exp": now + 540 });
    jsonwebtoken::encode(&header, &claims, &key).unwrap()
}

#[test]
fn credentials_are_judged_by_the_clock() {
    let it = Setup::new();
    let now = it.github.clock().now().as_second();
    let status = |token: &str| it.call_as(token, "GET", "/app", &Value::Null).status;
    let claims = |iss, iat, exp| jwt(&json!({ "iss": iss, "iat": now + iat, "exp": now + exp }));
    assert_eq!(status(&claims(APP_ID, 0, 600)), 200);
    let forged = format!("x{}", claims(APP_ID, 0, 600));
    for bad in [claims(APP_ID, 0, 601), claims(APP_ID, 1, 60), claims(APP_ID, -9, 0), forged] {
        assert_eq!(status(&bad), 401);
    }
    assert_eq!(status(&claims(1, 0, 60)), 401);

    let grant =
        || it.call_as(&app_jwt(&it), "POST", "/app/installations/501/access_tokens", &json!({}));
    let token = grant().json()["token"].as_str().unwrap().to_owned();
    it.wait(3599);
    assert_eq!(it.call_as(&token, "GET", "~", &Value::Null).status, 200);
    it.wait(1);
    assert_eq!(it.call_as(&token, "GET", "~", &Value::Null).status, 401);
    it.repo.installation().suspend();
    assert_eq!(grant().status, 403);
}

#[test]
fn check_runs_are_limited_in_bytes_and_never_reopen() {
    let it = Setup::new();
    let create =
        json!({ "name": "lint", "head_sha": it.repo.sha("main"), "conclusion": "failure" });
    let path = format!("~/check-runs/{}", it.call("POST", "~/check-runs", create).json()["id"]);
    let note = json!({
        "path": "a", "start_line": 1, "end_line": 1, "annotation_level": "notice", "message": "m",
    });
    let output = |summary: String, notes: usize| json!({ "output": { "title": "t", "summary": summary, "annotations": vec![&note; notes] } });
    let button =
        |label| json!({ "actions": [{ "label": label, "identifier": "i", "description": "d" }] });
    for (body, status) in [
        (output("x".repeat(65_535), 50), 200),
        (output("x".into(), 50), 200),
        (output("é".repeat(32_768), 0), 422),
        (output("x".into(), 51), 422),
        (button("x".repeat(20)), 200),
        (button("x".repeat(21)), 422),
        (json!({ "conclusion": "stale" }), 422),
        (json!({ "status": "completed" }), 422),
        (json!({ "details_url": null }), 422),
        (json!({ "status": "in_progress" }), 200),
    ] {
        assert_eq!(it.call("PATCH", &path, body).status, status);
    }
    let check = it.repo.check("main", "lint");
    assert_eq!((&*check.status, check.annotations.len()), ("completed", 100));
    assert_eq!(it.repo.check_history().len(), 5);
}

#[test]
fn comments_are_limited_and_lag_in_lists() {
    let it = Setup::new();
    it.repo.open_pr("fix", Commit::new().write("a", "1"));
    it.github.set_list_lag(Duration::from_secs(5));
    it.wait(7);
    let post = |size| it.call("POST", "~/issues/1/comments", json!({ "body": "x".repeat(size) }));
    assert_eq!([post(65_537).status, post(65_536).status], [422, 201]);
    assert_eq!(it.get("~/issues/1/comments").json(), json!([]));
    it.wait(5);
    assert_eq!(it.get("~/issues/1/comments").json()[0]["performed_via_github_app"]["id"], APP_ID);
    assert_eq!(it.get("~/pulls").json()[0]["updated_at"], "2026-03-01T00:00:07Z");
}

#[test]
fn calls_count_against_the_limit_unless_nothing_changed() {
    let it = Setup::new();
    let installation = it.repo.installation();
    installation.set_remaining_calls(2);
    let etag = it.get("~").headers["etag"].clone();
    let headers = [("authorization", format!("token {}", it.token)), ("if-none-match", etag)];
    assert_eq!(send("GET", &it.url("~"), &headers, b"").unwrap().status, 304);
    assert_eq!(it.get("~").headers["x-ratelimit-remaining"], "0");
    assert_eq!((it.get("~").status, installation.counted_calls()), (403, 2));
    installation.impose_secondary_limit(Duration::from_secs(90));
    assert_eq!(it.get("~").headers["retry-after"], "90");
}

#[test]
fn lists_are_paged_and_old_names_redirect() {
    let it = Setup::new();
    for branch in ["a", "b", "c"] {
        it.repo.open_pr(branch, Commit::new().write(branch, "1"));
    }
    let next = format!("<{}>; rel=\"next\"", it.url("~/pulls?page=2&per_page=2"));
    assert!(it.get("~/pulls?per_page=2").headers["link"].contains(&next));
    assert_eq!(it.get("~/pulls?page=2&per_page=2").json()[0]["number"], 1);
    it.repo.rename("acme/renamed");
    assert_eq!(it.get("~/pulls/2").headers["location"], it.url("/repositories/1001/pulls/2"));
    assert_eq!(it.get("/repositories/1001/pulls/2").json()["head"]["ref"], "b");
}

#[tokio::test]
async fn a_fault_strikes_before_or_after_the_effect() {
    let it = Setup::new();
    let pr = it.repo.open_pr("fix", Commit::new().write("a", "1"));
    for (fault, comments) in [(Fault::FailBefore(502), 0), (Fault::FailAfter(502), 1)] {
        it.github.fault_once("POST", "/comments", fault);
        assert_eq!(it.call("POST", "~/issues/1/comments", json!({ "body": "x" })).status, 502);
        assert_eq!(pr.comments().len(), comments);
    }
    for (fault, comments) in [(Fault::HangBefore, 1), (Fault::HangAfter, 3)] {
        it.github.fault_once("POST", "/comments", fault);
        let url = it.url("~/issues/1/comments");
        let headers = [("authorization", format!("token {}", it.token))];
        let client = std::thread::spawn(move || send("POST", &url, &headers, br#"{"body":"x"}"#));
        assert!(it.github.hung().await.is("POST", "/comments"));
        assert_eq!(pr.comments().len(), comments);
        it.github.release();
        assert_eq!(client.join().unwrap().unwrap().status, 201);
    }
}

#[tokio::test]
async fn the_log_tells_delivered_webhooks_from_lost_ones() {
    let it = Setup::new();
    it.repo.open_pr("fix", Commit::new().write("a", "1"));
    let receive = async |headers: HeaderMap, body: Bytes| {
        let payload = serde_json::from_slice(&body).unwrap();
        let expected = Delivery { guid: String::new(), event: String::new(), payload };
        let (name, signature) = expected.headers(WEBHOOK_SECRET).pop().unwrap();
        if headers[name] == signature { StatusCode::ACCEPTED } else { StatusCode::UNAUTHORIZED }
    };
    let url = serve(Router::new().route("/", post(receive))).await;
    assert_eq!(it.github.deliver(&it.github.take_deliveries()[1], &url).await, Some(202));

    let get = |path: &str| it.call_as(&app_jwt(&it), "GET", path, &Value::Null);
    let page = get("/app/hook/deliveries?per_page=2");
    assert!(page.headers["link"].contains("cursor="));
    let [lost, delivered] = [0, 1].map(|index| page.json()[index].clone());
    assert_eq!((&lost["status_code"], &delivered["status"]), (&json!(0), &json!("OK")));
    let lost = get(&format!("/app/hook/deliveries/{}", lost["id"])).json();
    assert_eq!(lost["request"]["payload"]["pull_request"]["number"], 1);
}

#[test]
#[ignore = "needs ../shared"]
fn the_contract_rejects_what_the_description_does_not_allow() {
    let it = Setup::new();
    it.get("~/commits/release/1/check-runs?filter=all&app_id=1");
    it.get("~/issues/comments/1");
    it.get("~/contents/.github/proofgate.yml?ref=main");
    it.call(
        "POST",
        "~/check-runs",
        json!({ "name": "a", "head_sha": "b", "conclusion": "success" }),
    );
    it.call(
        "POST",
        "~/actions/workflows/a.yml/dispatches",
        json!({ "ref": "x", "inputs": { "a": "" } }),
    );
    it.github.assert_contract();

    for (method, path, body, fault) in [
        ("GET", "~/nothing", Value::Null, "no such operation"),
        ("PUT", "~/pulls", Value::Null, "no such operation"),
        ("GET", "~/pulls?since=1", Value::Null, "unknown parameter `since`"),
        ("GET", "~/pulls?state=merged", Value::Null, "`state` cannot be `merged`"),
        ("POST", "~/check-runs", json!({ "name": "a" }), "head_sha"),
        ("PATCH", "~/check-runs/1", json!({ "details_url": null }), "/details_url"),
        ("PATCH", "~/check-runs/1", json!({ "started_at": "noon" }), "/started_at"),
        ("PATCH", "~/check-runs/1", json!({ "externalId": "x" }), "externalId"),
    ] {
        it.call(method, path, body);
        let found = contract_violations(&[it.github.requests().pop().unwrap()]);
        assert!(found.iter().any(|line| line.contains(fault)), "{fault} is not in {found:?}");
    }
}
