//! Signing in and out.

use std::time::Duration;

use super::{HOME, Visitor, private_world, query, visitor::text, world, world_with};
use crate::world::World;

#[tokio::test]
async fn signing_in_returns_to_our_own_page_and_to_no_other_site() {
    let world = world().await;
    let job = "/repos/acme/compiler/jobs?q=a+b&sort=-time";
    for (next, back) in [
        (job, job),
        ("https://elsewhere.invalid/", "/"),
        ("//elsewhere.invalid/", "/"),
        ("/\\elsewhere.invalid/", "/"),
        ("/repos/a\r\nx: y", "/"),
    ] {
        let mut visitor = Visitor::new(&world);
        let start = format!("/auth/sign-in?{}", query("next", next));
        let callback = visitor.authorize(&world.github, Some("writer"), &start).await;
        assert_eq!(visitor.get(&callback).await.headers["location"], back);
    }
}

#[tokio::test]
async fn a_callback_works_only_in_the_browser_that_began_it_and_only_once() {
    let world = private_world().await;
    let (mut owner, mut other) = (Visitor::new(&world), Visitor::new(&world));
    let callback = owner.authorize(&world.github, Some("reader"), "/auth/sign-in").await;
    assert_eq!(other.status(&callback).await, 400);
    other.authorize(&world.github, Some("stranger"), "/auth/sign-in").await;
    assert_eq!(other.status(&callback).await, 400);
    assert_eq!(other.status(HOME).await, 404);

    let mut copy = owner.clone();
    assert_eq!(owner.status(&callback).await, 303);
    assert_eq!(owner.status(HOME).await, 200);
    assert_eq!(copy.status(&callback).await, 400);
}

#[tokio::test]
async fn cancelling_on_github_is_explained() {
    let world = world().await;
    let mut visitor = Visitor::new(&world);
    let callback = visitor.authorize(&world.github, None, "/auth/sign-in").await;
    assert!(text(&visitor.get(&callback).await).contains("It was cancelled on GitHub."));
}

#[tokio::test]
async fn a_session_outlives_a_restart_and_ends_with_its_time() {
    let mut world = private_world().await;
    let mut reader = Visitor::signed_in(&world, "reader").await;
    world.server.restart().await;
    reader.server = world.server.url.clone();
    assert_eq!(reader.status(HOME).await, 200);
    world.clock.advance(Duration::from_hours(12));
    assert_eq!(reader.status(HOME).await, 404);
}

#[tokio::test]
async fn signing_out_ends_the_session_and_not_only_its_cookie() {
    let world = private_world().await;
    let mut reader = Visitor::signed_in(&world, "reader").await;
    let mut copy = reader.clone();
    assert_eq!(reader.post("/auth/sign-out", &[]).await.status, 403);
    assert_eq!(copy.status(HOME).await, 200);
    assert_eq!(reader.submit("/auth/sign-out", &[]).await.status, 303);
    assert!(reader.cookies.is_empty());
    assert_eq!(copy.status(HOME).await, 404);
}

#[tokio::test]
async fn behind_a_proxy_cookies_are_hardened_and_links_keep_its_path() {
    let world = world_with(&[("public_url", "https://ci.invalid/gate/")]).await;
    let mut visitor = Visitor::new(&world);
    let callback = visitor.authorize(&world.github, Some("writer"), "/auth/sign-in").await;
    let answer = visitor.get(&callback).await;
    assert_eq!(answer.headers["location"], "/gate/");
    let mut cookies = answer.headers["set-cookie"].lines();
    let session = cookies.find(|cookie| cookie.starts_with("__Host-proofgate-session=")).unwrap();
    let attributes = session.split_once("; ").unwrap().1;
    assert_eq!(attributes, "HttpOnly; SameSite=Lax; Secure; Path=/; Max-Age=43200");
    let page = visitor.html(HOME).await;
    assert_eq!(page.matches("=\"/").count(), page.matches("=\"/gate/").count());
}

#[tokio::test]
async fn without_a_client_secret_no_sign_in_is_offered() {
    let world = World::new(super::POLICY).await;
    let mut visitor = Visitor::new(&world);
    assert!(!visitor.html(HOME).await.contains("Sign in"));
    assert!(text(&visitor.get("/auth/sign-in").await).contains("client_secret"));
}
