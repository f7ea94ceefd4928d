//! Scheduled runs. The clock starts at noon, and the slot is at six in the morning.

use super::nights::Nightly;
use crate::support::{DAY, HOUR, SECOND};

#[tokio::test]
async fn a_slot_runs_once_on_the_tip_whatever_restarts_and_replicas_there_are() {
    let mut nightly = Nightly::new(&[]).await;
    let replica = nightly.server.replica(&nightly.github).await;
    let tip = nightly.commit("main");
    nightly.wait(18 * HOUR - 2 * SECOND).await;
    assert!(nightly.repo.runs().is_empty());

    nightly.clock.advance(SECOND);
    tokio::join!(nightly.settle(), replica.drain());
    assert_eq!(nightly.repo.runs()[0].inputs["head"], tip);
    nightly.measure(100.0).await;
    nightly.0.server.restart().await;
    nightly.wait(HOUR).await;
    assert_eq!(nightly.repo.runs().len(), 1);

    nightly.wait(23 * HOUR).await;
    assert_eq!(nightly.repo.runs().len(), 2, "an unchanged commit is measured again");
}

#[tokio::test]
async fn after_downtime_one_run_catches_up() {
    let mut nightly = Nightly::new(&[]).await;
    nightly.clock.advance(5 * DAY);
    nightly.0.server.restart().await;
    nightly.settle().await;
    nightly.wait(HOUR).await;
    assert_eq!(nightly.repo.runs().len(), 1);
}

#[tokio::test]
async fn neither_a_push_nor_the_next_slot_cancels_a_run() {
    let policy = super::nights::POLICY.replace("0 6 * * *", "0,30 6 * * *");
    let nightly = Nightly::under(&policy, &[]).await;
    nightly.wait(18 * HOUR).await;
    let first = nightly.repo.sha("main");
    nightly.repo.runs()[0].start();
    nightly.commit("main");
    nightly.wait(HOUR / 2).await;
    assert_eq!(nightly.repo.live_runs().len(), 2);

    nightly.measure(100.0).await;
    assert!(nightly.repo.check(&first, "perf [schedule]").title.contains("Too little history"));
}
