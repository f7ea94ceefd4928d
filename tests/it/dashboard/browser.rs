//! The pages in Chromium. With `SCREENSHOTS=FOLDER`, each is also saved there.

use std::{path::Path, time::Duration};

use super::{
    HOME, Visitor, every_page, history, judged, pages_without_names, private_world, push,
    searched_world, tests, world,
};
use crate::{
    support::browser::{Browser, ENTER, TAB},
    world::World,
};

fn sign_in(browser: &Browser, world: &World, path: &str) {
    world.github.authorize_as(Some("writer"));
    browser.open(&format!("{}{path}", world.server.url));
    browser.follow(".account a");
    assert_eq!(browser.text(".account button"), "Sign out");
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Chromium and chromedriver"]
async fn every_page_fits_a_phone_and_a_desktop_and_breaks_no_policy() {
    let world = searched_world(1).await;
    push(&world, tests(&["a", "b"], &[])).await;
    let mut pages = every_page(&world).await;
    pages.extend(pages_without_names(&pages));
    pages.extend(
        [
            "/run",
            "/searches",
            "/bisect",
            "/changes/pull/3",
            "/resume?action=/repos/acme/compiler/run&field.ref=v1",
        ]
        .map(|page| format!("{HOME}{page}")),
    );
    let searches = Visitor::new(&world).json(&format!("{HOME}/searches")).await;
    let search = searches["searches"][0]["id"].as_str().unwrap();
    pages.extend([format!("{HOME}/searches/{search}"), "/".into()]);
    let mut writer = Visitor::signed_in(&world, "writer").await;
    writer.submit(&format!("{HOME}/run"), &[("check", "speed"), ("ref", "waiting")]).await;
    world.open("busy", &["src/b.c"]).await;
    world.repo.live_runs()[0].start();
    world.settle().await;
    world.wait(Duration::from_mins(3)).await;
    let browser = Browser::start();
    sign_in(&browser, &world, "/");
    let mut backgrounds = Vec::new();
    let mut views = vec![("light", 1280), ("dark", 360)];
    if std::env::var_os("SCREENSHOTS").is_some() {
        views.extend([("dark", 1280), ("light", 390)]);
    }
    for (scheme, width) in views {
        browser.prefer_scheme(scheme);
        browser.resize(width, 900);
        for (index, page) in pages.iter().enumerate() {
            browser.open(&format!("{}{page}", world.server.url));
            assert_eq!(browser.evaluate("document.documentElement.scrollWidth"), width, "{page}");
            assert_eq!(browser.console_errors(), [""; 0], "{page}");
            let tabs = "[...document.querySelectorAll('.tabs a')]";
            let are_in_view =
                format!("{tabs}.every(tab => tab.getBoundingClientRect().right <= {width})");
            assert_eq!(browser.evaluate(&are_in_view), true, "{page}");
            let hidden = "[...document.querySelectorAll('td[data-label]:not(:empty)')].filter(it => !it.offsetWidth)";
            assert_eq!(browser.evaluate(&format!("{hidden}.length")), 0, "{page}");
            if let Some(folder) = std::env::var_os("SCREENSHOTS") {
                browser
                    .screenshot(&Path::new(&folder).join(format!("{scheme}-{width}-{index}.png")));
            }
        }
        backgrounds.push(browser.evaluate("getComputedStyle(document.body).backgroundColor"));
    }
    assert_ne!(backgrounds[0], backgrounds[1]);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Chromium and chromedriver"]
async fn a_report_is_searched_sorted_and_read_by_keyboard_alone() {
    let world = world().await;
    let failing = ["add-1", "add-2", "mul-1", "mul-2", "mul-3", "mul-4", "mul-5", "mul-6"];
    let link = judged(&world, tests(&["a", "b"], &failing)).await;
    let browser = Browser::start();
    browser.open(&format!("{}{link}", world.server.url));
    let first = |browser: &Browser| browser.texts("tbody summary").remove(0);
    browser.press(TAB);
    assert_eq!(browser.text(":focus"), "Skip to the content");

    browser.press("/mul");
    browser.wait_until(|browser| browser.url().ends_with("?q=mul"));
    assert_eq!(browser.texts("tbody summary"), failing[2..]);
    browser.press(&format!("{TAB}{ENTER}"));
    browser.wait_until(|browser| browser.texts("[aria-sort=ascending] :focus") == ["Test"]);
    browser.press(ENTER);
    browser.wait_until(|browser| first(browser) == "mul-6");

    browser.press(&format!("{TAB}{TAB}{TAB}{ENTER}"));
    assert_eq!(browser.text("details[open] pre"), "output of mul-6");
    browser.resize(390, 900);
    let output_width = browser.evaluate("document.querySelector('details[open] pre').offsetWidth");
    assert!(output_width.as_u64().unwrap() > 300);
    browser.open(&browser.url());
    assert_eq!(first(&browser), "mul-6");
    assert_eq!(browser.console_errors(), [""; 0]);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Chromium and chromedriver"]
async fn a_writer_signs_in_from_a_private_page_accepts_a_step_and_signs_out() {
    let world = private_world().await;
    history(&world, "sort", 16).await;
    let browser = Browser::start();
    sign_in(&browser, &world, HOME);
    browser.follow("#regressions li a");
    browser.click("#changes summary");
    browser.type_in("#changes [name=reason]", &format!("More checks{ENTER}"));
    assert_eq!(browser.text(".notice"), "The step is accepted.");
    assert!(browser.text("#changes").contains("accepted by writer: More checks"));
    browser.follow(".account button");
    assert_eq!(browser.text(".empty h2"), "No repository to show");
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Chromium and chromedriver"]
async fn the_queue_keeps_itself_fresh() {
    let world = world().await;
    let browser = Browser::start();
    browser.open(&format!("{}{HOME}/queue", world.server.url));
    world.open("change", &["src/a.c"]).await;
    assert_eq!(browser.text("#results tbody th a"), "unit");
}

/// As when its tab comes into view, which spares the wait for its timer.
fn refresh(browser: &Browser) {
    browser.evaluate("document.dispatchEvent(new Event('visibilitychange'))");
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Chromium and chromedriver"]
async fn a_searched_and_sorted_queue_stays_fresh_and_says_when_it_cannot() {
    let mut world = private_world().await;
    world.open("one", &["src/a.c"]).await;
    let browser = Browser::start();
    sign_in(&browser, &world, &format!("{HOME}/queue"));
    browser.click("#sort-waited");
    browser.wait_until(|browser| browser.url().contains("sort="));
    browser.press("/unit");
    browser.wait_until(|browser| browser.url().contains("q=unit"));
    world.open("two", &["src/b.c"]).await;
    refresh(&browser);
    browser.wait_until(|browser| browser.texts("#results tbody th a").len() == 2);
    assert_eq!(browser.evaluate("document.activeElement.value"), "unit");

    let says = |words: &str| {
        refresh(&browser);
        browser.wait_until(|browser| browser.text("#stale").contains(words));
    };
    world.clock.advance(Duration::from_hours(12));
    says("your sign-in has ended");
    world.server.restart().await;
    says("the server does not answer");
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Chromium and chromedriver"]
async fn a_form_keeps_its_text_through_a_sign_in_and_its_place_after_a_mistake() {
    let world = private_world().await;
    let browser = Browser::start();
    browser.resize(390, 300);
    sign_in(&browser, &world, &format!("{HOME}/run"));
    browser.type_in("[name=ref]", "no such & ref");
    world.clock.advance(Duration::from_hours(12));
    browser.follow("button.primary");
    assert_eq!(browser.text("h1"), "Sign in first");
    browser.follow("#unsent a.primary");
    browser.follow("#unsent button");
    assert_eq!(browser.evaluate("document.querySelector('[name=ref]').value"), "no such & ref");
    browser.wait_until(|browser| browser.texts("section .notice:focus").len() == 1);
}
