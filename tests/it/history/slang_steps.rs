//! The pages of a step, on what Slang really measured. With `SCREENSHOTS=FOLDER`, each is saved there.

use std::path::Path;

use serde_json::{Value, json};
use tempfile::TempDir;

use super::{nights::Nightly, write};
use crate::{
    dashboard::{
        SIGN_IN,
        visitor::{Visitor, column},
    },
    support::{
        browser::{Browser, ENTER},
        files_below, proofgate, read, run, shared,
    },
};

const HOME: &str = "/repos/acme/compiler";

/// Each workload with the day of its step, and the phase that grew.
const STEPS: [(&str, &str, &str); 3] = [
    ("interface_depth", "2026-07-16", "SemanticChecking"),
    ("module_link", "2026-07-03", "SemanticChecking"),
    ("emit_metal", "2026-07-08", "legalizeResourceTypes"),
];

/// Every timer of those workloads, as a results folder.
fn slangs_folder() -> TempDir {
    let dir = TempDir::new().unwrap();
    let table = read(shared("benchmarks/slang/daily_medians.csv"));
    let judged = read(shared("benchmarks/slang/judged_series.txt"));
    let rows: Vec<Vec<&str>> = table.lines().map(|line| line.split(',').collect()).collect();
    for (night, row) in rows[1..].iter().enumerate() {
        let results = STEPS.map(|(workload, ..)| {
            let timer_of = |name: &str| Some(name.strip_prefix(workload)?.strip_prefix('|')?.to_owned());
            let timers = rows[0].iter().zip(row).filter_map(|(name, value)| {
                Some((timer_of(name)?, json!({ "median": value.parse::<f64>().ok()? })))
            });
            let primary: Vec<_> = judged.lines().filter_map(timer_of).collect();
            json!({ "workload": workload, "timers": timers.collect::<Value>(), "primary_timers": primary })
        });
        let label = row[0];
        let meta = json!({ "commit": row[1], "commit_time": format!("{}T00:00:{night:02}Z", &label[..10]) });
        write(dir.path(), &format!("daily/{label}/results.json"), json!(results).to_string());
        write(dir.path(), &format!("daily/{label}/meta.json"), meta.to_string());
    }
    dir
}

async fn server_with(folder: &Path) -> Nightly {
    let nightly = Nightly::new(&SIGN_IN).await;
    assert_eq!(nightly.transfer("import", folder, &[]).0, 0);
    nightly
}

fn write_site(folder: &Path) -> TempDir {
    let site = TempDir::new().unwrap();
    run(proofgate().arg("trend").arg(folder).arg("--html").arg(site.path()));
    site
}

/// Returns the page's address on loopback.
async fn serve(page: String) -> String {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/", listener.local_addr().unwrap());
    let router = axum::Router::new().fallback(async move || axum::response::Html(page));
    tokio::spawn(axum::serve(listener, router).into_future());
    url
}

#[tokio::test]
#[ignore = "needs ../shared"]
async fn slangs_known_steps_show_the_phase_that_grew_on_the_server_and_on_the_site() {
    let folder = slangs_folder();
    let nightly = server_with(folder.path()).await;
    let site: Vec<_> = files_below(write_site(folder.path()).path()).iter().map(read).collect();
    let mut visitor = Visitor::new(&nightly);
    let changes = format!("{HOME}/tracks/{}/changes", nightly.tracks().await[0].id);
    for (workload, day, phase) in STEPS {
        let found = visitor.json(&format!("{changes}?q={workload}+{day}")).await;
        let page = visitor.json(found["changes"][0]["step_url"].as_str().unwrap()).await;
        assert_eq!(page["date"], day);
        let phases = &page["workloads"]
            .as_array()
            .unwrap()
            .iter()
            .find(|it| it["name"] == workload)
            .unwrap()["phases"];
        let names = column(phases, "series");
        let place = names.iter().position(|name| **name == format!("{workload}|{phase}")).unwrap();
        let size = phases[place]["change"].as_f64().unwrap();
        assert!(place < 8 && size > 0.1, "{phases}");

        let page = site.iter().find(|page| page.contains(&format!("<h1>Step on {day}"))).unwrap();
        let table = page.split_once(&format!("Phases of {workload}")).unwrap().1;
        let row = table.split(r#"<tr><td class="name">"#).nth(place + 1).unwrap();
        assert!(row.starts_with(phase) && row.contains(&format!("{:+.1}%", size * 100.0)), "{row}");
    }
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs ../shared, Chromium and chromedriver"]
async fn a_phone_shows_all_that_a_desktop_does_and_a_refused_form_stays_in_view() {
    let folder = slangs_folder();
    let nightly = server_with(folder.path()).await;
    let open = Visitor::new(&nightly).json(&format!("{HOME}/regressions?q=interface_depth")).await;
    let url = |path: &str| format!("{}{path}", nightly.server.url);
    let [series, step] =
        ["url", "step_url"].map(|key| url(open["open_regressions"][0][key].as_str().unwrap()));
    let track = step.split("/steps/").next().unwrap();
    let browser = Browser::start();
    let save = |name: &str| {
        if let Some(folder) = std::env::var_os("SCREENSHOTS") {
            browser.screenshot(&Path::new(&folder).join(format!("slang-{name}.png")));
        }
    };
    nightly.github.authorize_as(Some("writer"));
    browser.resize(390, 900);
    browser.open(&series);
    browser.follow(".account a");

    let row = "tbody tr:nth-child(30)";
    browser.click(&format!("{row} summary"));
    browser.type_in(&format!("{row} [name=reason]"), &format!(" {ENTER}"));
    assert!(browser.text(".refused-here").starts_with("Give a reason"));
    let is_in_view = format!(
        "(box => box.top > 0 && box.bottom < innerHeight)(document.querySelector('{row} [name=reason]').getBoundingClientRect())"
    );
    browser.wait_until(|browser| browser.evaluate(&is_in_view) == true);
    save("refused");
    browser.type_in(&format!("{row} [name=reason]"), &format!("A backup ran{ENTER}"));
    assert_eq!(browser.text(".notice.good"), "The point no longer counts.");

    let mut pages = vec![
        step.clone(),
        series,
        format!("{track}/phases?workload=interface_depth"),
        track.into(),
        url(&format!("{HOME}/regressions")),
        format!("{track}/decisions"),
    ];
    let site = write_site(folder.path());
    let mut site = files_below(site.path()).into_iter().map(read);
    let static_step = site.find(|page| page.contains("<h1>Step on 2026-07-08")).unwrap();
    pages.push(serve(static_step).await);
    // The words of each row's hidden cells that the row does not show elsewhere.
    let hidden = "[...document.querySelectorAll('tbody .wide')].flatMap(cell => cell.textContent.split(/\\s+/)
        .filter(word => !cell.parentNode.textContent.replace(cell.textContent, '').includes(word) && !cell.parentNode.innerText.includes(word)))";
    for (index, page) in pages.iter().enumerate() {
        browser.open(page);
        assert_eq!(browser.evaluate("document.documentElement.scrollWidth"), 390, "{page}");
        assert_eq!(browser.evaluate(hidden), json!([]), "{page}");
        if std::env::var_os("SCREENSHOTS").is_some() {
            for (scheme, width) in [("light", 1280), ("dark", 1280), ("light", 390), ("dark", 390)]
            {
                browser.prefer_scheme(scheme);
                browser.resize(width, 1500);
                save(&format!("{index}-{scheme}-{width}"));
            }
        }
    }
}
