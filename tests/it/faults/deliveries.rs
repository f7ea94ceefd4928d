//! `POST /webhook`

use aws_lc_rs::hmac;
use proofgate::internals::github::webhook::{MAX_DELIVERY_BYTES, essence, is_signed, read};

use super::*;
use crate::{fake::WEBHOOK_SECRET, support::shared};

const JSON: &str = "application/json";

async fn post(world: &World, event: &str, guid: &str, kind: &str, body: Vec<u8>) -> u16 {
    let tag = hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, WEBHOOK_SECRET.as_bytes()), &body);
    let headers = vec![
        ("content-type", kind.into()),
        ("x-github-event", event.into()),
        ("x-github-delivery", guid.into()),
        ("x-hub-signature-256", format!("sha256={}", hex::encode(tag))),
    ];
    ask("POST", world.server.webhook_url(), headers, body).await.status
}

fn opened(world: &World) -> (Pr, Vec<u8>) {
    let pr = world.repo.open_pr("tidy", source(""));
    let mut deliveries = world.github.take_deliveries().into_iter();
    (pr, deliveries.find(|one| one.event == "pull_request").unwrap().body())
}

#[test]
fn githubs_example_signature_is_accepted_and_no_other() {
    let digest = "757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17";
    let check = |body: &str, signature: String| {
        is_signed(b"It's a Secret to Everybody", body.as_bytes(), signature.as_bytes())
    };
    assert!(check("Hello, World!", format!("sha256={digest}")));
    assert!(!check("Hello, World?", format!("sha256={digest}")));
    for wrong in [digest.into(), format!("sha256={}", &digest[..32]), "sha256=".into()] {
        assert!(!check("Hello, World!", wrong));
    }
}

#[tokio::test]
async fn a_form_body_is_read_like_json() {
    let world = World::new(LINT).await;
    let (pr, body) = opened(&world);
    let form =
        serde_urlencoded::to_string([("payload", String::from_utf8(body).unwrap())]).unwrap();
    let kind = "application/x-www-form-urlencoded";
    assert_eq!(post(&world, "pull_request", "form", kind, form.into()).await, 202);
    world.settle().await;
    assert_eq!(pr.check("lint").state(), "queued");
}

#[tokio::test]
async fn twenty_five_megabytes_are_accepted_and_a_byte_more_is_refused() {
    let world = World::new(LINT).await;
    let (pr, mut body) = opened(&world);
    body.resize(MAX_DELIVERY_BYTES + 1, b' ');
    assert_eq!(post(&world, "pull_request", "larger", JSON, body.clone()).await, 413);
    body.pop();
    assert_eq!(post(&world, "pull_request", "large", JSON, body).await, 202);
    let stored = world.server.engine.store.unread_deliveries(9).await.unwrap();
    assert!(matches!(&stored[..], [only] if only.body.len() < 1000), "{stored:?}");
    world.settle().await;
    assert_eq!(pr.check("lint").state(), "queued");
}

#[tokio::test]
async fn what_cannot_be_used_is_answered_and_not_stored() {
    let world = World::new(LINT).await;
    for (event, body, status) in [
        ("ping", r#"{"zen": "Hello"}"#, 200),
        ("pull_request", r#"{"action": "assigned"}"#, 200),
        ("pull_request", r#"{"action": "opened", "pull_request": {"number": "x"}}"#, 200),
        ("pull_request", r#"{"action": "opened""#, 400),
        ("push", "7", 400),
    ] {
        assert_eq!(post(&world, event, "guid", JSON, body.into()).await, status, "{body}");
    }
    assert_eq!(post(&world, "push", &"g".repeat(200), JSON, "{}".into()).await, 400);
    assert_eq!(world.server.engine.store.unread_count().await.unwrap(), 0);
}

#[tokio::test]
async fn a_delivery_that_cannot_be_stored_gets_503_and_counts_when_it_comes_again() {
    let world = World::new(LINT).await;
    let ((pr, body), database) = (opened(&world), world.server.database());
    database.execute("ALTER TABLE deliveries RENAME TO elsewhere").await;
    assert_eq!(post(&world, "pull_request", "guid", JSON, body.clone()).await, 503);
    database.execute("ALTER TABLE elsewhere RENAME TO deliveries").await;
    assert_eq!(post(&world, "pull_request", "guid", JSON, body).await, 202);
    world.settle().await;
    assert_eq!(pr.check("lint").state(), "queued");
}

#[tokio::test]
async fn a_full_inbox_refuses_until_it_has_been_read() {
    let world = World::with(LINT, Commit::new(), &[("inbox_limit", "2")]).await;
    let (_, body) = opened(&world);
    for (guid, status) in [("a", 202), ("b", 202), ("c", 503)] {
        assert_eq!(post(&world, "pull_request", guid, JSON, body.clone()).await, status);
    }
    world.server.drain().await;
    assert_eq!(post(&world, "pull_request", "c", JSON, body).await, 202);
}

#[tokio::test]
async fn the_same_delivery_before_and_after_a_restart_is_obeyed_once() {
    let mut world = World::new(LINT).await;
    let pr = world.open("typo", &["docs/a.md"]).await;
    pr.comment("writer", "/test lint");
    let delivery = world.github.take_deliveries().remove(0);
    for _ in 0..2 {
        assert_eq!(world.github.deliver(&delivery, &world.server.webhook_url()).await, Some(202));
        world.settle().await;
        assert_ends_green(&world, &pr).await;
        world.server.restart().await;
    }
    assert_eq!(world.repo.runs().len(), 1);
    let replies = pr.app_comments().into_iter().filter(|one| one.body.contains("proofgate:reply"));
    assert_eq!(replies.count(), 1);
}

#[tokio::test]
async fn a_runs_events_end_the_same_in_all_six_orders() {
    let world = World::new(LINT).await;
    for order in [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]] {
        let branch = format!("order-{}{}", order[0], order[1]);
        let pr = world.repo.open_pr(branch.as_str(), source(&branch));
        world.github.deliver_all(&world.server.webhook_url()).await;
        world.server.drain().await;
        finish(&world.repo.live_runs()[0], 0);
        let mut events = world.github.take_deliveries();
        events.retain(|delivery| delivery.event == "workflow_run");
        assert_eq!(events.len(), 3);
        for index in order {
            world.github.deliver(&events[index], &world.server.webhook_url()).await;
            world.server.drain().await;
        }
        assert_eq!(states(&pr.checks()), GREEN, "{order:?}");
        assert_eq!(world.repo.all_checks(&pr.head()).len(), 2);
    }
}

#[tokio::test]
#[ignore = "needs ../shared"]
async fn every_example_webhook_is_accepted_and_read_without_harm() {
    let (world, pr, _) = dispatched().await;
    let folder = shared("github/webhooks");
    let index = std::fs::read_to_string(folder.join("INDEX.tsv")).unwrap();
    let mut stored = 0;
    for file in index.lines().skip(1).filter_map(|row| row.split('\t').next()) {
        let event = file.split('/').next().unwrap();
        let body = std::fs::read_to_string(folder.join(file)).unwrap();
        match essence(event, body.as_bytes()) {
            Ok(kept) => {
                let told = |body| format!("{:?}", read(event, body).unwrap());
                assert_eq!(told(&kept), told(&body), "{file}");
                stored += 1;
            }
            Err(error) => assert!(error.to_string().contains("no concern"), "{file}: {error}"),
        }
        assert!(matches!(post(&world, event, file, JSON, body.into()).await, 200 | 202), "{file}");
    }
    assert_eq!(world.server.engine.store.unread_count().await.unwrap(), stored);
    world.wait(MINUTE).await;
    assert_eq!(world.server.database().count("deliveries WHERE attempts > 0").await, 0);
    assert_eq!(world.server.engine.store.unread_count().await.unwrap(), 0);
    assert_ends_green(&world, &pr).await;
}
