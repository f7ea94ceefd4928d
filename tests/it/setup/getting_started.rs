//! docs/getting-started.md, followed with its own commands and its own names of buttons.

use proofgate::internals::Clock;
use tempfile::TempDir;

use super::{
    bare_server,
    person::{Person, PlainHttp},
    setup_link, shell, succeed,
};
use crate::{
    fake::{APP_ID, GitHub, WEBHOOK_SECRET, send},
    support::{blocks, browser::Browser, read, run},
    world::states,
};

const PAGE: &str = "docs/getting-started.md";

/// `look` is called on each page, before its button is pressed.
async fn walk<P: Person>(arrive: impl FnOnce(&str) -> P, look: impl Fn(&P, usize)) {
    let commands: [String; 6] = blocks(PAGE, "sh").try_into().unwrap();
    let [_install, serve, init, commit, change, doctor] = commands;
    let github = GitHub::start(Clock::System);
    let home = TempDir::new().unwrap();
    let repo = github.create_repo("acme/compiler");
    let data = home.path().join("proofgate-data");
    let clone = home.path().join("compiler");
    std::fs::create_dir(&data).unwrap();

    assert_eq!(serve, "proofgate serve\n");
    let mut server = bare_server(&github, &data, &[]);
    let link = setup_link(&server);
    let mut person = arrive(&link);
    person.fill("organization", "acme");
    person.fill("public_url", &server.url);
    person.fill("github_url", &github.url());
    let page = read(PAGE);
    let buttons = regex::Regex::new(r"(?i)press \*\*(.*?)\*\*").unwrap();
    for (step, button) in buttons.captures_iter(&page).enumerate() {
        if &button[1] == "Install" {
            person.fill("repository", "acme/compiler");
        }
        look(&person, step);
        person.press(&button[1]);
    }
    assert!(person.sees().contains("proofgate init"), "{}", person.sees());
    look(&person, 5);
    person.open(&link);
    assert!(person.sees().contains("Set-up is finished"));

    let signed_in = format!("://x-access-token:{}@", github.user_token("maintainer"));
    succeed(&format!("git clone {}", repo.clone_url().replace("://", &signed_in)), home.path());
    succeed(&init, &clone);

    succeed(&commit, &clone);
    succeed(&change, &clone);
    let pr = repo.open_pr_at("try-proofgate", "try-proofgate");
    server.judge(&github, &pr).await;
    assert_eq!(states(&pr.checks()), ["build: success", "proofgate: success"]);

    let offered = &repo.runs()[0].job()["builds"];
    let offered = offered.as_object().unwrap().values().next().expect("the server's own build");
    let download = send("GET", offered["url"].as_str().unwrap(), &[], &[]).unwrap();
    assert!(download.body == std::fs::read(env!("CARGO_BIN_EXE_proofgate")).unwrap());

    repo.require_check("main", "proofgate", Some(APP_ID));
    // The server may write at any time, and the fake logs an event as failed until it is delivered.
    let audit = loop {
        github.deliver_all(&server.webhook_url()).await;
        let audit = run(&mut shell(&doctor, home.path()));
        if github.deliver_all(&server.webhook_url()).await == 0 {
            break audit.succeeded().stdout;
        }
    };
    assert_eq!(audit, blocks(PAGE, "text")[1].replace("proofgate-acme", "proofgate"));
    assert!(server.child.try_wait().unwrap().is_none(), "the first process still serves");
    assert!(!server.log().contains(WEBHOOK_SECRET) && !server.log().contains("PRIVATE KEY"));
}

#[tokio::test]
async fn the_page_leads_to_a_green_required_check() {
    walk(PlainHttp::at, |_, _| {}).await;
}

/// `SCREENSHOTS=DIR` keeps a picture of each page.
#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Chromium and chromedriver"]
async fn the_page_leads_to_a_green_required_check_in_chromium() {
    let arrive = |link: &str| {
        let browser = Browser::start();
        browser.open(link);
        browser
    };
    let look = |browser: &Browser, step| {
        assert_eq!(browser.console_errors(), [""; 0]);
        for (scheme, width) in [("light", 390), ("dark", 390), ("dark", 1280), ("light", 1280)] {
            browser.prefer_scheme(scheme);
            browser.resize(width, 900);
            assert_eq!(browser.evaluate("document.documentElement.scrollWidth"), width, "{step}");
            if let Some(dir) = std::env::var_os("SCREENSHOTS") {
                let name = format!("setup-{step}-{scheme}-{width}.png");
                browser.screenshot(&std::path::Path::new(&dir).join(name));
            }
        }
    };
    walk(arrive, look).await;
}
