//! Set-up mode, off the straight path.

use std::path::PathBuf;

use proofgate::internals::{
    Clock,
    settings::{CREDENTIALS_FILE, RawSettings, Settings},
};
use serde_json::Value;
use tempfile::TempDir;

use super::{
    bare_server,
    person::{Person, PlainHttp},
    setup_link, succeed,
};
use crate::{
    fake::{APP_ID, CLIENT_ID, Fault, GitHub, send},
    world::Binary,
};

const PUBLIC_URL: &str = "https://ci.example.com";

struct Stage {
    github: GitHub,
    server: Binary,
    data: TempDir,
}

impl Stage {
    fn new() -> Self {
        let github = GitHub::start(Clock::System);
        let data = TempDir::new().unwrap();
        Self { server: bare_server(&github, data.path(), &[]), github, data }
    }

    fn answer(&self, organization: &str, public_url: &str, github_url: &str) -> PlainHttp {
        let mut person = PlainHttp::at(&setup_link(&self.server));
        person.fill("organization", organization);
        person.fill("public_url", public_url);
        person.fill("github_url", github_url);
        person.press("Continue");
        person
    }

    /// Up to the last button on GitHub.
    fn reach_github(&self, organization: &str) -> PlainHttp {
        let mut person = self.answer(organization, PUBLIC_URL, &self.github.url());
        person.press("Create the App on GitHub");
        person
    }

    fn status(&self, method: &str, path: &str) -> u16 {
        send(method, &format!("{}{path}", self.server.url), &[], &[]).unwrap().status
    }

    fn credentials(&self) -> PathBuf {
        self.data.path().join(CREDENTIALS_FILE)
    }

    fn stored(&self) -> Settings {
        Settings::new(RawSettings::default().with("data_dir", self.data.path().display())).unwrap()
    }
}

#[test]
fn only_the_link_opens_set_up_and_nothing_else_is_served() {
    let stage = Stage::new();
    assert_eq!(stage.status("GET", "/healthz"), 200);
    assert_eq!(stage.status("POST", "/webhook"), 503);
    assert_eq!(stage.status("GET", "/"), 503);
    for path in ["/setup", "/setup?token=", "/setup?token=wrong", "/setup/created?code=code-0"] {
        assert_eq!(stage.status("GET", path), 403, "{path}");
    }
    let mut person = PlainHttp::at(&setup_link(&stage.server));
    person.fill("token", "wrong");
    person.fill("public_url", PUBLIC_URL);
    person.press("Continue");
    assert_eq!(person.page.status, 403);
    assert!(stage.github.requests().is_empty());
}

#[test]
fn the_form_posts_to_the_chosen_owner_and_host_and_to_no_other() {
    let stage = Stage::new();
    for (organization, host, expected) in [
        ("", "", "https://github.com/settings/apps/new"),
        (" @acme ", "", "https://github.com/organizations/acme/settings/apps/new"),
        (
            "acme",
            "https://git.example.com/",
            "https://git.example.com/organizations/acme/settings/apps/new",
        ),
    ] {
        let person = stage.answer(organization, PUBLIC_URL, host);
        let action = person.action();
        assert!(action.as_str().starts_with(&format!("{expected}?state=")), "{action}");
        let allowed = format!("form-action 'self' {}", action.origin().ascii_serialization());
        assert!(person.page.headers["content-security-policy"].ends_with(&allowed));
    }
}

#[test]
fn a_slip_in_the_form_is_named_and_nothing_typed_is_lost() {
    let stage = Stage::new();
    for (organization, public_url, github_url, said) in [
        ("<b>\"Acme Inc", PUBLIC_URL, "", "Write the organisation"),
        ("acme", "", "", "public address, such as"),
        ("acme", "ci.example.com", "", "public address, such as"),
        ("acme", "https://ci.example.com/setup", "", "without a path"),
        ("acme", PUBLIC_URL, "git.example.com", "Write GitHub's address"),
        ("acme", PUBLIC_URL, "https://github.com/acme", "Write GitHub's address"),
    ] {
        let person = stage.answer(organization, public_url, github_url);
        assert_eq!(person.page.status, 422);
        assert!(person.sees().contains(said), "{}", person.sees());
        assert_eq!(person.fields()["organization"], organization);
        assert_eq!(person.fields()["public_url"], public_url);
    }
    let local = stage.answer("acme", "http://localhost:8080", "");
    assert!(local.sees().contains("GitHub cannot reach that address"));
}

#[test]
fn addresses_from_the_settings_are_not_asked_for_and_cannot_be_replaced() {
    let github = GitHub::start(Clock::System);
    let data = TempDir::new().unwrap();
    let settings = [("public_url", "https://ci.example.com/gate"), ("github_url", &github.url())];
    let server = bare_server(&github, data.path(), &settings);
    let link = setup_link(&server);
    let path = link.strip_prefix("https://ci.example.com/gate").unwrap();
    let person = PlainHttp::at(&format!("{}{path}", server.url));
    assert_eq!(person.fields().into_keys().collect::<Vec<_>>(), ["organization", "token"]);
    assert_eq!(person.action().path(), "/gate/setup");

    let form = [("content-type", "application/x-www-form-urlencoded".to_owned())];
    let body = format!("token={}&github_url=https://other.example.com", person.fields()["token"]);
    let answer = send("POST", &format!("{}/setup", server.url), &form, body.as_bytes()).unwrap();
    let html = String::from_utf8(answer.body).unwrap();
    assert!(
        html.contains("https://ci.example.com/gate/setup/created") && !html.contains("//other.")
    );
}

#[test]
fn the_credentials_are_stored_privately_and_lock_set_up_for_good() {
    let mut stage = Stage::new();
    let (mut person, mut latecomer) = (stage.reach_github(""), stage.reach_github("other"));
    person.press("Create GitHub App");
    let manifest = stage.github.manifest();
    assert_eq!(manifest["hook_attributes"]["url"], "https://ci.example.com/webhook");
    assert_eq!(manifest["callback_urls"], Value::from(["https://ci.example.com/auth/callback"]));
    assert_eq!(manifest["public"], false);

    let stored = stage.stored();
    assert_eq!(stored.app.unwrap().id.to_string(), APP_ID.to_string());
    assert_eq!(stored.oauth.unwrap().client_id, CLIENT_ID);
    assert_eq!(stored.allowed_owners, ["maintainer"]);
    assert_eq!(stored.public_url.unwrap().as_str(), "https://ci.example.com/");
    assert_eq!(stored.github_api_url.as_str(), stage.github.api_url());
    #[cfg(unix)]
    for file in [stage.credentials(), stage.data.path().join(format!("app-{APP_ID}.pem"))] {
        assert_eq!(std::os::unix::fs::MetadataExt::mode(&file.metadata().unwrap()) & 0o777, 0o600);
    }

    // As deploy/kubernetes mounts them: the two files, and no data folder.
    let mounted = "PROOFGATE_DATA_DIR=elsewhere proofgate doctor --config credentials.toml || true";
    assert!(succeed(mounted, stage.data.path()).contains("/apps/proofgate/installations/new"));

    latecomer.press("Create GitHub App");
    assert_eq!(latecomer.page.status, 410);
    assert_eq!(stage.stored().allowed_owners, ["maintainer"]);
    assert_eq!(PlainHttp::at(&setup_link(&stage.server)).page.status, 410);

    stage.server.kill();
    stage.server = bare_server(&stage.github, stage.data.path(), &[]);
    assert!(!stage.server.log().contains("/setup"));
    assert_eq!(stage.status("GET", "/setup"), 410);

    // Back, from GitHub's page for installing.
    let back = PlainHttp::at(&format!("{}/setup/created", stage.server.url));
    assert!(String::from_utf8_lossy(&back.page.body).contains("/apps/proofgate/installations/new"));
}

#[test]
fn a_code_is_not_spent_without_its_state_and_a_failed_exchange_can_be_repeated() {
    let stage = Stage::new();
    let mut person = stage.reach_github("acme");
    stage.github.fault_once("POST", "/conversions", Fault::FailBefore(502));
    person.press("Create GitHub App");
    assert!(person.sees().contains("Reload this page"), "{}", person.sees());

    assert_eq!(stage.status("GET", "/setup/created?code=code-0&state=wrong"), 403);
    assert_eq!(stage.github.requests().len(), 1);
    assert!(stage.stored().app.is_none());

    assert!(PlainHttp::at(person.url.as_str()).sees().contains("Install the App"));
    assert_eq!(stage.stored().allowed_owners, ["acme"]);
}

#[test]
fn credentials_that_cannot_be_stored_are_kept_for_another_try() {
    let stage = Stage::new();
    let mut person = stage.reach_github("acme");
    std::fs::create_dir(stage.credentials()).unwrap();
    person.press("Create GitHub App");
    assert!(person.sees().contains("could not be stored"), "{}", person.sees());

    std::fs::remove_dir(stage.credentials()).unwrap();
    assert_eq!(PlainHttp::at(person.url.as_str()).page.status, 200);
    assert!(stage.stored().app.is_some());
}
