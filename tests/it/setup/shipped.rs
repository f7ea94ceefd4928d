//! The manifest, the settings file, the action, the release workflow and `deploy/`.

use std::{collections::BTreeSet, fs};

use proofgate::internals::{
    audit::PermissionLevel,
    github::{NEEDED_GRANTS, webhook::EVENTS},
    model::Digest,
    settings::{KEYS, RawSettings, Settings},
};
use regex::Regex;
use serde_json::Value;
use tempfile::TempDir;

use super::{shell, succeed};
use crate::{
    fake::{Commit, EVENT_PERMISSIONS, permission_for},
    support::{project, read, run, serve},
    world::World,
};

#[test]
fn the_manifest_subscribes_to_the_events_that_are_handled() {
    let handled = EVENTS.iter().map(|(name, _)| name.to_string());
    // GitHub always sends those about installations, and refuses a manifest that lists them.
    let handled: BTreeSet<_> = handled.filter(|name| !name.starts_with("installation")).collect();
    assert_eq!(NEEDED_GRANTS.events, handled);
}

#[tokio::test]
async fn the_manifest_asks_for_what_requests_and_events_need_and_no_more() {
    let policy =
        "version: 1\nrunners: { a: { labels: [a] } }\nchecks: { lint: { runner: a, run: exit 1 } }";
    let world = World::new(policy).await;
    let pr = world.repo.open_pr("change", Commit::new().write("a", ""));
    world.run_jobs().await;
    world.say(&pr, "writer", "/help").await;

    let for_events = EVENT_PERMISSIONS.iter().filter(|(it, _)| NEEDED_GRANTS.events.contains(*it));
    let mut used: BTreeSet<_> =
        for_events.map(|(_, name)| (name.to_string(), PermissionLevel::Read)).collect();
    for request in world.github.requests().iter().filter(|it| it.path.starts_with("/repos/")) {
        let path: Vec<_> = request.path.split('/').skip(4).collect();
        let access =
            if request.method == "GET" { PermissionLevel::Read } else { PermissionLevel::Write };
        used.insert((permission_for(&path).into(), access));
    }
    // The set is in order, so the map keeps the highest access of each.
    assert_eq!(NEEDED_GRANTS.permissions, used.into_iter().collect());
}

#[test]
fn the_settings_file_names_every_key_with_its_default_or_an_example() {
    let text = read("config/server.toml");
    let dir = TempDir::new().unwrap();
    let setting = Regex::new(r"(?m)^#((\w+) = .*)$").unwrap();
    let named: BTreeSet<_> =
        setting.captures_iter(&text).map(|it| it.extract::<2>().1[1]).collect();
    assert_eq!(named, KEYS.iter().copied().collect());

    let load = |text: &str| {
        fs::write(dir.path().join("server.toml"), text).unwrap();
        let source = RawSettings::load(Some(&dir.path().join("server.toml"))).unwrap();
        format!("{:?}", Settings::new(source).unwrap())
    };
    let defaults = text
        .split("\n\n")
        .filter(|part| !part.contains("An example:") && !part.contains("Examples:"));
    let defaults = defaults.collect::<Vec<_>>().join("\n");
    assert_eq!(load(&setting.replace_all(&defaults, "$1")), load(&text));
    let key = project("config/server.toml").display().to_string().replace('\\', "/");
    let all = setting.replace_all(&text, "$1").replace("/etc/proofgate/app.pem", &key);
    let all = all.replace("/usr/local/lib/proofgate", ".");
    assert!(load(&all).contains("AppId(123456)"));
}

#[test]
fn all_that_is_downloaded_is_released() {
    let targets = |file| -> BTreeSet<String> {
        let triple = Regex::new(r"(x86_64|aarch64)-\w+-[a-z-]*[a-z]").unwrap();
        triple.find_iter(&read(file)).map(|found| found.as_str().into()).collect()
    };
    let released = targets(".github/workflows/release.yml");
    assert_eq!(released.len(), 5);
    assert_eq!(targets("action.yml"), released);
    assert_eq!(targets("config/proofgate-job.yml"), released);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs curl and sha256sum"]
async fn the_action_installs_only_the_pinned_build() {
    const BUILD: &str = "#!/bin/sh\necho the build\n";
    const FILE: &str = "proofgate-aarch64-unknown-linux-musl";
    let path = format!("/acme/proofgate/releases/download/v0.1.0/{FILE}");
    let releases = axum::Router::new().route(&path, axum::routing::get(async || BUILD));
    let host = serve(releases).await;

    let action: Value = serde_saphyr::from_str(&read("action.yml")).unwrap();
    let install = |version: &str, sha256: &str| {
        let dir = TempDir::new().unwrap();
        let mut command = shell(action["runs"]["steps"][0]["run"].as_str().unwrap(), dir.path());
        command.envs([("RUNNER_OS", "Linux"), ("RUNNER_ARCH", "ARM64"), ("GITHUB_PATH", "path")]);
        command.envs([("VERSION", version), ("SHA256", sha256), ("RELEASES", "")]);
        command.envs([("GITHUB_SERVER_URL", &*host), ("ACTION_REPOSITORY", "acme/proofgate")]);
        let ran = run(command.env("RUNNER_TEMP", dir.path()));
        assert_eq!(ran.status == 0, dir.path().join("path").exists());
        if ran.status == 0 { succeed(r#""$(cat path)/proofgate""#, dir.path()) } else { ran.stdout }
    };
    let good = Digest::of_bytes(BUILD.as_bytes()).to_string();
    let bad = "0".repeat(64);
    assert_eq!(install("0.1.0", &good), "the build\n");
    let listed = format!("{bad}  proofgate-other\r\n{} *{FILE}\r\n", good.to_uppercase());
    assert_eq!(install("v0.1.0", &listed), "the build\n");
    assert!(install("0.1.0", &bad).contains("not the pinned"));
    assert!(install("0.1.0", "").contains("must hold one checksum"));
    assert!(install("0.2.0", &good).contains("Could not download"));
}

#[test]
#[ignore = "needs actionlint, shellcheck and zizmor"]
fn the_release_workflow_and_the_action_pass_their_linters() {
    let lint = "command -v shellcheck
        actionlint .github/workflows/release.yml
        zizmor --offline --strict-collection .github/workflows/release.yml action.yml";
    succeed(lint, &project(""));
}

#[test]
#[ignore = "needs docker-compose, caddy, systemd-analyze, kubernetes-validate and dockerfile-utils"]
fn the_deployment_files_pass_their_checkers() {
    let scratch = TempDir::new().unwrap();
    let checks = format!(
        r#"export DOMAIN=ci.example.com POSTGRES_PASSWORD=secret scratch='{}'
        dockerfile-utils lint Dockerfile
        docker-compose -f compose/compose.yaml config --quiet
        XDG_DATA_HOME=$scratch XDG_CONFIG_HOME=$scratch caddy validate --config compose/Caddyfile
        kubernetes-validate --strict kubernetes/*.yaml
        sed "s|/usr/local/bin/proofgate|$(command -v proofgate)|" systemd/proofgate.service > "$scratch/proofgate.service"
        test -z "$(systemd-analyze verify "$scratch/proofgate.service" 2>&1 | tee /dev/stderr)"
        systemd-analyze security --offline=true --threshold=15 "$scratch/proofgate.service""#,
        scratch.path().display()
    );
    succeed(&checks, &project("deploy"));
}
