//! The pages in Chromium. With `SCREENSHOTS=FOLDER`, each is also saved there.

use std::path::Path;

use super::{HOME, every_page, history, judged, private_world, tests, world};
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
    let world = world().await;
    let mut pages = every_page(&world).await;
    pages.extend(["/".into(), format!("{HOME}/run")]);
    let browser = Browser::start();
    sign_in(&browser, &world, "/");
    let mut backgrounds = Vec::new();
    for (scheme, width) in [("light", 1280), ("dark", 360)] {
        browser.prefer_scheme(scheme);
        browser.resize(width, 900);
        for (index, page) in pages.iter().enumerate() {
            browser.open(&format!("{}{page}", world.server.url));
            assert_eq!(browser.evaluate("document.documentElement.scrollWidth"), width, "{page}");
            assert_eq!(browser.console_errors(), [""; 0], "{page}");
            if let Some(folder) = std::env::var_os("SCREENSHOTS") {
                browser.screenshot(&Path::new(&folder).join(format!("{scheme}-{index}.png")));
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
    assert_eq!(browser.text("#results tbody th"), "unit");
}
