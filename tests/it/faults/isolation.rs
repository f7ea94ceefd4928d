//! One delivery's or repository's trouble is its own.

use proofgate::internals::{model::DeliveryId, store::WebhookDelivery};
use tokio_util::sync::CancellationToken;

use super::*;

#[tokio::test]
async fn a_poisoned_delivery_holds_up_no_other_and_is_given_up() {
    let world = World::new(LINT).await;
    let (other, database) = (another_repo(&world, "other/library"), world.server.database());
    world.settle().await;
    database.execute("UPDATE repositories SET name = 'no name' WHERE name = 'other/library'").await;
    let damaged =
        WebhookDelivery { guid: DeliveryId::new("cut"), event: "push".into(), body: "{".into() };
    world.server.engine.receive(damaged).await.unwrap();
    other.open_pr("poisoned", source(""));
    let pr = world.open("tidy", &["src/a.c"]).await;
    assert_ends_green(&world, &pr).await;
    for _ in 0..5 {
        world.wait(5 * SECOND).await;
    }
    assert_ne!(database.count("deliveries WHERE attempts = 5").await, 0);
    assert_eq!(world.server.engine.store.unread_count().await.unwrap(), 0);
}

#[tokio::test]
async fn a_repository_that_hangs_holds_up_no_other() {
    let world = World::new(LINT).await;
    let slow = another_repo(&world, "other/library");
    world.settle().await;
    // More than a replica makes passes at once.
    for n in 0..30 {
        slow.open_pr(format!("topic-{n}").as_str(), source(&n.to_string()));
    }
    world
        .github
        .fault_always(Fault::HangBefore, |request| request.path.starts_with("/repos/other/"));
    let pr = world.repo.open_pr("tidy", source(""));
    world.clock.advance(SECOND);
    let deliveries = world.github.take_deliveries();
    let (first, last): (Vec<_>, Vec<_>) =
        deliveries.iter().partition(|one| one.payload["repository"]["name"] == "library");
    let worker = tokio::spawn(world.server.engine.clone().run(CancellationToken::new()));
    for delivery in first.into_iter().chain(last) {
        world.github.deliver(delivery, &world.server.webhook_url()).await;
    }
    eventually("the other repository is served", || pr.checks().len() == 2).await;
    let hanging = world.github.requests().into_iter().filter(|one| one.path.contains("/other/"));
    assert!(hanging.filter(|one| one.status.is_none()).count() < 24);
    worker.abort();
}
