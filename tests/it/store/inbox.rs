use proofgate::internals::{model::DeliveryId, store::WebhookDelivery};

use super::*;
use crate::support::SECOND;

on_both_databases!(a_delivery_is_kept_once, one_that_was_given_up_counts_when_it_comes_again);

fn delivery(guid: &str) -> WebhookDelivery {
    WebhookDelivery {
        guid: DeliveryId::new(guid),
        event: "push".into(),
        body: format!("\"{guid} é\""),
    }
}

async fn a_delivery_is_kept_once(stage: Stage) {
    stage.store.store_deliveries(["b", "b"].map(delivery).into()).await.unwrap();
    stage.clock.advance(SECOND);
    stage.other.store_deliveries(["a", "b"].map(delivery).into()).await.unwrap();
    assert_eq!(stage.store.unread_deliveries(9).await.unwrap(), ["b", "a"].map(delivery));

    let mut tx = stage.store.fenced(&stage.claim().await.unwrap()).await.unwrap();
    tx.deliveries_read(&[&DeliveryId::new("b")]).await.unwrap();
    tx.commit().await.unwrap();
    stage.store.store_deliveries(vec![delivery("b")]).await.unwrap();
    assert_eq!(stage.store.unread_deliveries(9).await.unwrap(), [delivery("a")]);
}

async fn one_that_was_given_up_counts_when_it_comes_again(stage: Stage) {
    stage.store.store_deliveries(vec![delivery("a")]).await.unwrap();
    let mut tx = stage.store.begin().await.unwrap();
    for _ in 0..5 {
        tx.delivery_failed(&DeliveryId::new("a")).await.unwrap();
    }
    tx.commit().await.unwrap();
    assert_eq!(stage.store.unread_count().await.unwrap(), 0);
    stage.store.store_deliveries(vec![delivery("a")]).await.unwrap();
    assert_eq!(stage.store.unread_deliveries(9).await.unwrap(), [delivery("a")]);
}
