//! Several servers on one database, each with a data folder of its own.

use proofgate::internals::store::LEASE;
use tokio_util::sync::CancellationToken;

use super::*;

#[tokio::test]
async fn one_replica_concludes_what_another_began() {
    let (world, pr, run) = dispatched().await;
    let other = world.server.replica(&world.github).await;
    finish(&run, 0);
    world.github.deliver_all(&world.server.webhook_url()).await;
    other.drain().await;
    assert_eq!(states(&world.repo.all_checks(&pr.head())), GREEN);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn replicas_that_work_at_once_send_each_job_once_and_keep_to_the_slots() {
    let world = World::new(&with_slots(2)).await;
    let other = world.server.replica(&world.github).await;
    let (servers, stop) = ([&world.server, &other], CancellationToken::new());
    let workers = servers.map(|server| tokio::spawn(server.engine.clone().run(stop.clone())));
    let open = |n: u32| world.repo.open_pr(format!("topic-{n}").as_str(), source(&n.to_string()));
    let prs: Vec<Pr> = (0..6).map(open).collect();
    let story = async {
        while !prs.iter().all(|pr| states(&pr.checks()) == GREEN) {
            for delivery in world.github.take_deliveries() {
                let deliver = async |url: String| world.github.deliver(&delivery, &url).await;
                let answers =
                    tokio::join!(deliver(servers[0].webhook_url()), deliver(other.webhook_url()));
                assert!(matches!(answers, (Some(200..300), Some(200..300))), "{answers:?}");
            }
            let live = world.repo.live_runs();
            assert!(live.len() <= 2, "{live:?}");
            if live.len() == 2 || world.repo.runs().len() == prs.len() {
                live.iter().take(1).for_each(|run| finish(run, 0));
            }
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    };
    tokio::time::timeout(3 * MINUTE, story).await.unwrap();
    stop.cancel();
    futures_util::future::try_join_all(workers).await.unwrap();
    assert_eq!(world.repo.runs().len(), prs.len());
    assert_eq!(requests(&world, "POST", "/check-runs"), 2 * prs.len());
    // The clock stands still, so a pass that failed, as on a deadlock, would not have been retried.
    assert_eq!(world.server.database().count("work_items WHERE failures > 0").await, 0);
}

/// Stalls the first replica where `stall` says, lets another take over, and wakes the first.
async fn check_fenced(stall: impl FnMut(&Request) -> Fault + Send + 'static) {
    let world = World::new(LINT).await;
    let other = world.server.replica(&world.github).await;
    let pr = world.repo.open_pr("tidy", source(""));
    world.github.deliver_all(&world.server.webhook_url()).await;
    world.github.on_request(stall);
    let mut stalled =
        Box::pin(async { while world.server.engine.step().await.unwrap().is_some() {} });
    tokio::select! {
        () = &mut stalled => panic!("it did not stall"),
        _ = world.github.hung() => world.github.clear_faults(),
    }
    for _ in 0..3 {
        world.clock.advance(LEASE + SECOND);
        other.drain().await;
    }
    assert_eq!(world.repo.runs().len(), 1);

    world.github.release();
    stalled.await;
    assert_eq!(world.repo.runs().len(), 1);
    assert_ends_green(&world, &pr).await;
    assert_eq!(world.repo.all_checks(&pr.head()).len(), 2);
}

#[tokio::test]
async fn a_replica_that_lost_its_lease_while_it_read_cannot_act() {
    check_fenced(|request| match request.is("GET", "/pulls/1") {
        true => Fault::HangAfter,
        false => Fault::Proceed,
    })
    .await;
}

#[tokio::test]
async fn a_replica_that_lost_its_lease_between_intent_and_request_cannot_act() {
    check_fenced(|request| match request {
        _ if request.is("POST", "/dispatches") => Fault::FailBefore(401),
        _ if request.is("POST", "/access_tokens") => Fault::HangAfter,
        _ => Fault::Proceed,
    })
    .await;
}
