//! The dashboard in GitHub.

use std::time::Duration;

use insta::assert_snapshot;

use super::{MARKUP, history, push, tests, world};
use crate::{
    fake::Commit,
    world::{World, shown},
};

const NAME: &str = "proofgate dashboard";
const TEN_MINUTES: Duration = Duration::from_mins(10);

/// How often it has been created or updated.
fn writes(world: &World) -> usize {
    world.github.requests().iter().filter(|request| request.body["name"] == NAME).count()
}

#[tokio::test]
async fn it_shows_the_repositorys_state_on_the_tip_and_never_blocks() {
    let world = world().await;
    history(&world, MARKUP, 16).await;
    let tip = push(&world, tests(&["a"], &[MARKUP])).await;
    for (branch, path) in [("one", "src/a.c"), ("two", "docs/a.md")] {
        world.open(branch, &[path]).await;
    }
    world.wait(TEN_MINUTES).await;
    let check = world.repo.check(&tip, NAME);
    assert_eq!(check.state(), "neutral");
    assert_snapshot!(shown(&check));
}

#[tokio::test]
async fn it_is_written_only_for_news_and_at_most_every_ten_minutes() {
    let world = world().await;
    world.wait(TEN_MINUTES * 3).await;
    assert_eq!(writes(&world), 0);

    world.open("one", &["docs/a.md"]).await;
    for _ in 0..6 {
        world.wait(TEN_MINUTES).await;
    }
    assert_eq!(writes(&world), 1);

    let mut tip = String::new();
    for minute in 0..10 {
        tip = world.repo.push("main", Commit::new().write("docs/b.md", minute.to_string()));
        // The first push to a branch runs its checks, since no earlier result is known.
        world.run_jobs().await;
        world.wait(Duration::from_mins(1)).await;
    }
    assert_eq!(writes(&world), 2);
    assert_eq!(world.repo.check(&tip, NAME).title, "10 spared jobs");
}

#[tokio::test]
async fn rerunning_it_starts_nothing_and_breaks_nothing() {
    let world = world().await;
    world.open("one", &["docs/a.md"]).await;
    world.wait(TEN_MINUTES).await;
    let tip = world.repo.sha("main");
    world.repo.rerun_check("writer", &world.repo.check(&tip, NAME));
    world.wait(TEN_MINUTES).await;
    assert!(world.repo.runs().is_empty());
    assert_eq!(world.repo.all_checks(&tip).len(), 1);
}
