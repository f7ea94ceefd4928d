//! Who sees a repository.

use proofgate::internals::{
    model::{Digest, Login, UserAccount, UserId},
    web::dashboard::RECHECK_AFTER,
};

use super::{
    HOME, Visitor, every_page, history, judged, pages_without_names, private_world, tests,
    visitor::{column, text},
    world, world_with,
};
use crate::{fake::Fault, world::Server};

#[tokio::test]
async fn a_private_repository_looks_like_a_missing_one_to_all_but_its_readers() {
    let world = private_world().await;
    let mut pages = every_page(&world).await;
    pages.extend(pages_without_names(&pages));
    let mut reader = Visitor::signed_in(&world, "reader").await;
    for page in &pages {
        assert_eq!(reader.status(page).await, 200, "{page}");
    }
    assert_eq!(column(&reader.json("/").await["repositories"], "name"), ["acme/compiler"]);

    for mut outsider in [Visitor::new(&world), Visitor::signed_in(&world, "stranger").await] {
        for page in &pages {
            let missing = page.replace("compiler", "nonesuch");
            let hidden = outsider.get(page).await;
            let absent = outsider.get(&missing).await;
            assert_eq!((hidden.status, absent.status), (404, 404), "{page}");
            assert_eq!(text(&hidden).replace("compiler", "nonesuch"), text(&absent));
            assert_eq!(outsider.json(page).await, outsider.json(&missing).await);
        }
        assert!(!outsider.html("/").await.contains("compiler"));
        assert_eq!(outsider.json("/?q=compiler").await, outsider.json("/?q=nonesuch").await);
    }
}

#[tokio::test]
async fn a_public_repository_does_not_serve_another_ones_ids() {
    let world = private_world().await;
    let job = judged(&world, tests(&["a"], &[])).await;
    let track = history(&world, "sort", 1).await;
    let pages = [format!("{job}/logs"), format!("{HOME}/changes/pull/1"), job, track];
    world.github.create_repo("acme/website").install();
    world.settle().await;
    let mut visitor = Visitor::new(&world);
    assert_eq!(visitor.status("/repos/acme/website").await, 200);
    for page in pages {
        assert_eq!(visitor.status(&page.replace("compiler", "website")).await, 404, "{page}");
    }
}

#[tokio::test]
async fn turning_private_closes_the_pages_at_once_even_to_those_who_were_just_let_in() {
    let world = world().await;
    let mut visitors = [Visitor::new(&world), Visitor::signed_in(&world, "stranger").await];
    for visitor in &mut visitors {
        assert_eq!(visitor.status(HOME).await, 200);
    }
    world.repo.set_private(true);
    world.settle().await;
    for visitor in &mut visitors {
        assert_eq!(visitor.status(HOME).await, 404);
    }
    world.repo.set_private(false);
    world.wait(RECHECK_AFTER).await;
    assert_eq!(visitors[0].status(HOME).await, 200);
}

#[tokio::test]
async fn turning_private_closes_the_pages_without_its_webhook() {
    let world = world().await;
    let mut visitor = Visitor::new(&world);
    assert_eq!(visitor.status(HOME).await, 200);
    world.repo.set_private(true);
    world.clock.advance(RECHECK_AFTER);
    assert_eq!(visitor.status(HOME).await, 404);
    assert!(!visitor.html("/").await.contains("compiler"));
}

#[tokio::test]
async fn a_reader_who_is_removed_is_shut_out() {
    let world = private_world().await;
    let mut reader = Visitor::signed_in(&world, "reader").await;
    assert_eq!(reader.status(HOME).await, 200);
    world.repo.grant("reader", "none");
    world.clock.advance(RECHECK_AFTER);
    assert_eq!(reader.status(HOME).await, 404);
}

#[tokio::test]
async fn a_login_that_has_passed_to_another_account_brings_no_rights() {
    let world = private_world().await;
    let former = UserAccount { id: UserId(1), login: Login::new("reader") };
    let store = &world.server.engine.store;
    store.start_session(&Digest::of_bytes(b"old"), &former, RECHECK_AFTER).await.unwrap();
    let mut visitor = Visitor::new(&world);
    visitor.cookies.insert("proofgate-session".into(), "old".into());
    assert!(visitor.html("/").await.contains("Sign out"));
    assert_eq!(visitor.status(HOME).await, 404);
}

#[tokio::test]
async fn nothing_is_shown_while_github_cannot_be_asked() {
    for world in [world().await, private_world().await] {
        let mut stranger = Visitor::signed_in(&world, "stranger").await;
        let mut admin = Visitor::signed_in(&world, "admin").await;
        assert_eq!(admin.status(HOME).await, 200);
        world.github.on_request(|_| Fault::FailBefore(502));
        world.clock.advance(RECHECK_AFTER);
        for path in [HOME, "/repos/acme/nonesuch"] {
            assert_eq!([admin.status(path).await, stranger.status(path).await], [503; 2]);
        }
        let list = admin.html("/").await;
        assert!(list.contains("GitHub cannot be reached"));
        assert!(!list.contains("compiler") && !list.contains("No repository to show"));

        world.github.clear_faults();
        world.clock.advance(RECHECK_AFTER);
        assert_eq!(admin.status(HOME).await, 200);
    }
}

#[tokio::test]
async fn a_failure_of_github_is_not_told_as_a_lack_of_access_nor_remembered() {
    for (world, is_private) in [(world().await, false), (private_world().await, true)] {
        let mut writer = Visitor::signed_in(&world, "writer").await;
        let mut stranger = Visitor::signed_in(&world, "stranger").await;
        let run = format!("{HOME}/run");
        world.github.fault_once("GET", "/permission", Fault::FailBefore(502));
        assert_eq!(writer.status(&run).await, 200);

        world.clock.advance(RECHECK_AFTER);
        world.github.on_request(|request| {
            if request.is("GET", "/permission") { Fault::FailBefore(502) } else { Fault::Proceed }
        });
        assert_eq!(writer.status(&run).await, 503);
        if is_private {
            assert_eq!(stranger.status(HOME).await, 404);
        } else {
            assert!(writer.html(HOME).await.contains("cannot be asked whether you may write"));
        }
        world.github.clear_faults();
        assert_eq!(writer.status(&run).await, 200);
    }
}

#[tokio::test]
async fn many_visits_cost_what_one_does() {
    let world = world().await;
    let before = world.github.requests().len();
    for page in ["/", HOME, HOME, "/repos/ACME/Compiler/", "/repos/acme/nonesuch"] {
        let expected = if page.ends_with("nonesuch") { 404 } else { 200 };
        assert_eq!(Visitor::new(&world).status(page).await, expected, "{page}");
    }
    // An Enterprise Server is also asked what it shows without sign-in.
    assert_eq!(world.github.requests().len(), before + 2);
}

#[tokio::test]
async fn a_repository_that_is_no_longer_served_has_no_pages() {
    let world = world().await;
    let database = world.server.database().url;
    for (owners, status) in [("acme", 200), ("others", 404)] {
        let settings = [("database_url", &*database), ("allowed_owners", owners)];
        let server = Server::start(&world.github, &settings).await;
        let mut visitor = Visitor { server: server.url.clone(), ..Visitor::new(&world) };
        assert_eq!(visitor.status(HOME).await, status);
    }
    world.repo.uninstall();
    world.settle().await;
    assert_eq!(Visitor::new(&world).status(HOME).await, 404);
}

#[tokio::test]
async fn an_enterprise_server_in_private_mode_has_no_public_pages_unless_a_setting_says_so() {
    for (public_pages, status) in [("false", 404), ("true", 200)] {
        let world = world_with(&[("public_pages", public_pages)]).await;
        world.github.enter_private_mode();
        let mut anonymous = Visitor::new(&world);
        let mut employee = Visitor::signed_in(&world, "stranger").await;
        for page in every_page(&world).await {
            assert_eq!(
                (anonymous.status(&page).await, employee.status(&page).await),
                (status, 200)
            );
        }
        assert_eq!(anonymous.html("/").await.contains("acme/compiler"), status == 200);
    }
}
