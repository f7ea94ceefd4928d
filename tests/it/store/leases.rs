use futures_util::future::join_all;
use proofgate::internals::{
    model::{RepoId, RunnerId},
    queue::{RepoWork, WorkKey, WorkPriority},
    store::{Error, LEASE, Store, WorkLease},
};

use super::*;
use crate::support::SECOND;

on_both_databases!(
    a_work_item_has_one_holder_until_the_lease_runs_out,
    the_last_holder_is_fenced_out,
    what_is_enqueued_during_a_reconcile_is_not_lost,
    a_wake_up_comes_when_asked_for,
    the_most_urgent_goes_first_and_a_crowded_repository_waits,
    racing_replicas_claim_each_work_item_once,
    racing_replicas_take_no_more_slots_than_there_are,
);

async fn a_work_item_has_one_holder_until_the_lease_runs_out(stage: Stage) {
    let lease = stage.lease(&pull(1)).await;
    stage.store.enqueue(&pull(1)).await.unwrap();
    for _ in 0..2 {
        stage.clock.advance(LEASE - SECOND);
        assert!(stage.claim().await.is_none());
        stage.store.renew(&lease).await.unwrap();
    }
    stage.clock.advance(LEASE);
    assert_eq!(stage.claim().await.unwrap().key, pull(1));
}

async fn the_last_holder_is_fenced_out(stage: Stage) {
    let old = stage.lease(&pull(1)).await;
    let mut tx = stage.store.fenced(&old).await.unwrap();
    tx.save_state(&old, &"saved \0 in time".to_owned()).await.unwrap();
    tx.commit().await.unwrap();
    stage.clock.advance(LEASE);
    let new = stage.other.claim(&[], &[]).await.unwrap().unwrap();
    assert_eq!(new.state::<String>().unwrap(), "saved \0 in time");

    assert!(matches!(stage.store.fenced(&old).await, Err(Error::LeaseLost)));
    stage.store.release(&old, None, 0, true).await.unwrap();
    stage.other.renew(&new).await.unwrap();
}

async fn what_is_enqueued_during_a_reconcile_is_not_lost(stage: Stage) {
    let lease = stage.lease(&pull(1)).await;
    stage.other.enqueue(&pull(1)).await.unwrap();
    stage.store.release(&lease, None, 0, true).await.unwrap();
    let again = stage.claim().await.unwrap();
    stage.store.release(&again, None, 0, true).await.unwrap();
    stage.clock.advance(10 * LEASE);
    assert!(stage.claim().await.is_none());
}

async fn a_wake_up_comes_when_asked_for(stage: Stage) {
    let lease = stage.lease(&pull(1)).await;
    stage.store.release(&lease, Some(stage.clock.now() + 2 * SECOND), 3, true).await.unwrap();
    stage.clock.advance(SECOND);
    assert!(stage.claim().await.is_none());
    stage.clock.advance(SECOND);
    assert_eq!(stage.claim().await.unwrap().failures, 3);
}

async fn the_most_urgent_goes_first_and_a_crowded_repository_waits(stage: Stage) {
    let publish = WorkKey::Repo(REPO, RepoWork::Publish("a".repeat(40).parse().unwrap()));
    let elsewhere = WorkKey::Repo(RepoId(11), RepoWork::Resync);
    let mut tx = stage.store.begin().await.unwrap();
    tx.enqueue_with(&pull(1), WorkPriority::Backlog).await.unwrap();
    for key in [&pull(2), &elsewhere, &publish] {
        tx.enqueue(key).await.unwrap();
    }
    tx.commit().await.unwrap();

    let (crowded, free) = (&[REPO][..], &[][..]);
    for (busy, full, expected) in [
        (crowded, crowded, Some(elsewhere)),
        (crowded, free, Some(publish)),
        (crowded, free, None),
        (free, free, Some(pull(2))),
        (free, free, Some(pull(1))),
    ] {
        let claimed = stage.store.claim(busy, full).await.unwrap();
        assert_eq!(claimed.map(|lease| lease.key), expected);
    }
}

async fn racing_replicas_claim_each_work_item_once(stage: Stage) {
    for number in 10..40 {
        stage.store.enqueue(&pull(number)).await.unwrap();
    }
    let claim_all = async |store: &Store| {
        let mut claimed = Vec::new();
        while let Some(lease) = store.claim(&[], &[]).await.unwrap() {
            claimed.push(lease.key.to_string());
        }
        claimed
    };
    let racers = [&stage.store, &stage.other].repeat(3);
    let mut claimed = join_all(racers.into_iter().map(claim_all)).await.concat();
    claimed.sort();
    assert_eq!(claimed, (10..40).map(|number| pull(number).to_string()).collect::<Vec<_>>());
}

async fn racing_replicas_take_no_more_slots_than_there_are(stage: Stage) {
    let mut leases = Vec::new();
    for number in 0..8 {
        leases.push(stage.lease(&pull(number)).await);
    }
    let runner = RunnerId::new("gpu");
    let take = async |(lease, store): (&WorkLease, &Store)| {
        let mut tx = store.fenced(lease).await.unwrap();
        if tx.line(REPO, &runner).await.unwrap().taken < 3 {
            let job = upkeep::sample_job(&lease.key.to_string());
            tx.save_job(REPO, &lease.key, &job).await.unwrap();
        }
        tx.commit().await.unwrap();
    };
    join_all(leases.iter().zip([&stage.store, &stage.other].repeat(4)).map(take)).await;
    assert_eq!(stage.database.count("jobs").await, 3);
}
