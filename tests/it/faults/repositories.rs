//! Tokens, repositories and installations that come and go.

use super::*;

async fn served(world: &World) -> Vec<String> {
    let repos = world.server.engine.store.active_repos().await.unwrap();
    repos.iter().map(|repo| repo.name.to_string()).collect()
}

#[tokio::test]
async fn a_token_is_replaced_when_it_expires_and_when_it_is_revoked() {
    let (world, pr, _) = dispatched().await;
    assert_eq!(requests(&world, "POST", "/access_tokens"), 1);
    world.wait(61 * MINUTE).await;
    assert!(world.github.requests().iter().all(|request| request.status != Some(401)));
    world.github.revoke_tokens();
    assert_ends_green(&world, &pr).await;
    assert_eq!(requests(&world, "POST", "/access_tokens"), 3);
}

#[tokio::test]
async fn a_renamed_repository_keeps_its_jobs_whether_or_not_we_are_told() {
    let (world, pr, _) = dispatched().await;
    world.repo.rename("acme/toolchain");
    world.wait(SECOND).await;
    assert_ends_green(&world, &pr).await;
    assert_eq!(served(&world).await, ["acme/toolchain"]);

    world.github.on_request(without_delivery_log);
    world.repo.rename("acme/sdk");
    pr.push(source("again"));
    work_unheard(&world, MINUTE).await;
    work_unheard(&world, 15 * MINUTE).await;
    assert_eq!(served(&world).await, ["acme/sdk"]);
    world.wait(MINUTE).await;
    assert_ends_green(&world, &pr).await;
    assert_eq!(world.repo.runs().len(), 2);
}

#[tokio::test]
async fn a_deleted_repository_is_left_alone_and_its_mirror_removed() {
    let (world, ..) = dispatched().await;
    let packs = || {
        let entries = walkdir::WalkDir::new(world.server.data_dir().join("mirrors"));
        entries.into_iter().flatten().filter(|entry| entry.file_type().is_file()).count()
    };
    assert_ne!(packs(), 0);
    world.repo.delete();
    world.settle().await;
    assert_eq!((served(&world).await.len(), packs()), (0, 0));
    let asked = world.github.requests().len();
    world.wait(30 * MINUTE).await;
    assert!(world.github.requests()[asked..].iter().all(|one| !one.path.starts_with("/repos/")));
}

#[tokio::test]
async fn a_suspended_installation_is_caught_up_when_it_is_back() {
    let (world, finished, run) = dispatched().await;
    let installation = world.repo.installation();
    installation.suspend();
    world.settle().await;
    assert!(served(&world).await.is_empty());
    finish(&run, 0);
    let opened = world.repo.open_pr("new", source("new"));
    world.wait(48 * 60 * MINUTE).await;

    installation.unsuspend();
    world.settle().await;
    assert_eq!(states(&finished.checks()), GREEN);
    assert_ends_green(&world, &opened).await;
}

#[tokio::test]
async fn a_policy_is_not_taken_for_missing_while_its_repository_is_out_of_reach() {
    let world = World::new(LINT).await;
    world.repo.push("main", Commit::new().write("docs/a.md", ""));
    world.github.fault_always(Fault::FailBefore(404), |request| {
        request.path.contains("/contents/") || request.is("GET", "/compiler")
    });
    let pr = world.open("tidy", &["src/a.c"]).await;
    world.github.clear_faults();
    world.wait(MINUTE).await;
    assert_ends_green(&world, &pr).await;
}

#[tokio::test]
async fn only_the_allowed_owners_are_served() {
    let world = World::with(LINT, Commit::new(), &[("allowed_owners", "ACME, other")]).await;
    let stranger = another_repo(&world, "stranger/compiler");
    let unserved = stranger.open_pr("tidy", source(""));
    let pr = world.open("tidy", &["src/a.c"]).await;
    world.wait(20 * MINUTE).await;
    assert!(unserved.checks().is_empty());
    assert!(world.github.requests().iter().all(|one| !one.path.contains("stranger")));
    assert_ends_green(&world, &pr).await;
}

#[tokio::test]
async fn an_installation_that_cannot_be_listed_keeps_its_repositories_and_is_retried_alone() {
    let world = World::new(LINT).await;
    world.github.create_repo("other/library").install();
    world.settle().await;
    let listings = || requests(&world, "GET", "/installation/repositories");
    world.github.fault_once("GET", "/installation/repositories", Fault::FailBefore(502));
    world.wait(15 * MINUTE).await;
    assert_eq!(served(&world).await, ["acme/compiler", "other/library"]);
    let before = listings();
    world.wait(MINUTE).await;
    world.wait(MINUTE).await;
    assert_eq!(listings(), before + 1);
}
