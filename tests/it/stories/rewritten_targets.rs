//! A force push to a target can give a pull request commits that nobody judged as part of it.

use super::always_reported::{RULES, SKIPPED, WAITING, code};
use crate::{
    fake::{Commit, Fault, NewPr, Pr},
    support::MINUTE,
    world::{World, states},
};

/// A pull request of documents, on top of a commit of code that `main~1` lacks.
async fn docs_on_top_of_code() -> (World, Pr) {
    let world = World::new(RULES).await;
    world.repo.push("main", code());
    let pr = world.open("docs", &["docs/a.md"]).await;
    assert_eq!(states(&pr.checks()), SKIPPED);
    (world, pr)
}

#[tokio::test]
async fn a_skip_does_not_outlive_its_merge_base() {
    for is_delivered in [true, false] {
        let (world, pr) = docs_on_top_of_code().await;
        world.repo.force_push("main", &world.repo.sha("main~1"));
        if !is_delivered {
            world.github.take_deliveries();
            world.wait(2 * MINUTE).await;
        }
        world.settle().await;
        assert_eq!(states(&pr.checks()), WAITING);
        assert!(pr.check("build").summary.contains("`mlir/a.cpp`"));
        world.wait(10 * MINUTE).await;
        assert_eq!(world.repo.runs().len(), 1);
    }
}

#[tokio::test]
async fn a_rewrite_that_keeps_the_merge_base_starts_nothing() {
    let world = World::new(RULES).await;
    let pr = world.open("work", &["mlir/a.cpp"]).await;
    world.finish_jobs(0).await;
    world.repo.push("main", Commit::new().write("notes", "a slip"));
    world.settle().await;

    let mended = world.repo.commit("main~1", Commit::new().write("notes", "mended"));
    world.repo.force_push("main", &mended);
    world.settle().await;
    assert_eq!((pr.check("proofgate").state(), world.repo.runs().len()), ("success", 1));
}

#[tokio::test]
async fn a_rewrite_is_noticed_once_github_can_compare_again() {
    let (world, pr) = docs_on_top_of_code().await;
    world.github.fault_always(Fault::FailBefore(502), |request| request.path.contains("/compare/"));
    world.repo.force_push("main", &world.repo.sha("main~1"));
    world.settle().await;
    assert!(world.repo.runs().is_empty());

    world.github.clear_faults();
    world.wait(2 * MINUTE).await;
    assert_eq!(states(&pr.checks()), WAITING);
}

#[tokio::test]
async fn a_force_push_below_a_stacked_pull_request_is_noticed() {
    for is_delivered in [true, false] {
        let world = World::new(RULES).await;
        let below = world.open("below", &["mlir/a.cpp"]).await;
        let docs = Commit::new().write("docs/a.md", "");
        let above = world.repo.open_pr(NewPr::from("above").stacked_on(&below), docs);
        world.settle().await;
        assert_eq!(states(&above.checks()), SKIPPED);

        below.force_push(&world.repo.commit("main", Commit::new().write("docs/b.md", "")));
        if !is_delivered {
            world.github.take_deliveries();
            world.wait(2 * MINUTE).await;
        }
        world.settle().await;
        assert_eq!(states(&above.checks()), WAITING);
    }
}
