//! The server's settings, from a file and from variables.

use std::{fs, time::Duration};

use proofgate::internals::settings::{KEYS, RawSettings, Settings};
use secrecy::ExposeSecret as _;
use tempfile::TempDir;

use crate::support::{proofgate, run, utf16};

fn read(file: impl AsRef<[u8]>) -> Result<Settings, String> {
    let dir = TempDir::new().unwrap();
    let path = dir.path().join("server.toml");
    fs::write(&path, file).unwrap();
    let source =
        RawSettings::load(Some(&path)).map(|source| source.with("data_dir", dir.path().display()));
    let hide_dir = |error: String| error.replace(dir.path().to_str().unwrap(), "DIR");
    source.and_then(Settings::new).map_err(|error| hide_dir(error.to_string()))
}

/// As Unix, Notepad and PowerShell save it.
fn savings(text: &str) -> [Vec<u8>; 3] {
    let crlf = text.replace('\n', "\r\n");
    [text.into(), format!("\u{feff}{crlf}").into(), utf16(&crlf)]
}

#[test]
fn a_file_is_read_however_it_was_saved() {
    let text =
        "# Ours\nsweep-interval = '2m'\nallowed_owners = ['acme', 'other']\nmirror_mib = 5\n";
    for file in savings(text) {
        let settings = read(file).unwrap();
        assert_eq!(settings.sweep_interval, Duration::from_mins(2));
        assert_eq!(settings.allowed_owners, ["acme", "other"]);
        assert_eq!(settings.mirror_bytes, 5 << 20);
    }
}

#[test]
fn a_private_key_is_read_however_it_was_saved() {
    let dir = TempDir::new().unwrap();
    let key = dir.path().join("app.pem");
    for file in savings("-----BEGIN\n") {
        fs::write(&key, file).unwrap();
        let text =
            format!("app_id = 7\nwebhook_secret = 's'\nprivate_key_file = '{}'", key.display());
        assert_eq!(
            read(text).unwrap().app.unwrap().private_key.expose_secret().trim_end(),
            "-----BEGIN"
        );
    }
}

#[test]
fn the_api_follows_the_web_address() {
    for (web, api) in [
        ("https://github.com", "https://api.github.com/"),
        ("https://acme.ghe.com/", "https://api.acme.ghe.com/"),
        ("https://git.example.com", "https://git.example.com/api/v3"),
    ] {
        assert_eq!(read(format!("github_url = '{web}'")).unwrap().github_api_url.as_str(), api);
    }
}

#[test]
fn a_mistake_is_named_and_its_value_is_not_repeated() {
    let told = [
        "lisen = 'hunter2'",
        "listen = 'hunter2'",
        "sweep_interval = 60",
        "inbox_limit = 0",
        "public_url = 'https://user:hunter2@example.com'",
        "database_url = 'host=db password=hunter2'",
        "webhook_secret = 'hunter2'",
        "client_id = 'hunter2'",
        "slack_webhook_url = 'hooks.example.com/hunter2'",
        "log_format = 'json'\nwebhook_secret = hunter2",
    ]
    .map(|text| read(text).unwrap_err())
    .join("\n");
    assert!(!told.contains("hunter2"));
    insta::assert_snapshot!(told);
}

#[test]
fn a_variable_overrides_the_file_unless_it_is_empty() {
    let dir = TempDir::new().unwrap();
    // Settings are checked in a fixed order, so the first complaint shows which value counted.
    fs::write(dir.path().join("server.toml"), "listen = 'nowhere'\nlog_format = 'xml'").unwrap();
    for (listen, complaint) in [("", "`listen`"), ("127.0.0.1:0", "`log_format`")] {
        let mut serve = proofgate();
        serve.args(["serve", "--config", "server.toml"]).current_dir(&dir);
        run(serve.env("PROOFGATE_LISTEN", listen)).assert_refused(complaint);
    }
}

#[test]
fn every_setting_is_in_the_manual() {
    let manual = include_str!("../../docs/operations.md");
    let rows: Vec<_> = manual.lines().filter_map(|line| line.split('|').nth(1)).collect();
    for key in KEYS {
        assert!(rows.iter().any(|row| row.contains(&format!("`{key}`"))), "{key}");
    }
}
