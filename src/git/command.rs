//! The `git` program, which never prompts and never sees a token on its command line.

use std::{
    env,
    ffi::OsString,
    io,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use base64::{Engine as _, prelude::BASE64_STANDARD};
use secrecy::{ExposeSecret as _, SecretString};

/// Variables that a hook or a parent `git` leaves behind, which would point us at another repository.
const REPOSITORY_VARIABLES: [&str; 17] = [
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_CONFIG",
    "GIT_CONFIG_COUNT",
    SETTINGS_VARIABLE,
    "GIT_DIR",
    "GIT_GRAFT_FILE",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_INTERNAL_SUPER_PREFIX",
    "GIT_NAMESPACE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_QUARANTINE_PATH",
    "GIT_REPLACE_REF_BASE",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
];

/// How `git -c` hands settings on. Runners have versions of git that predate `GIT_CONFIG_COUNT`.
const SETTINGS_VARIABLE: &str = "GIT_CONFIG_PARAMETERS";

/// The server follows no redirects, as git would send the token on to wherever they lead.
pub(super) const NO_REDIRECTS: (&str, &str) = ("http.followRedirects", "false");

#[derive(Debug, thiserror::Error)]
pub enum GitError {
    #[error("cannot run git: {0}")]
    Spawn(io::Error),
    #[error("{} is not in a git repository that can be read: {cause}", dir.display())]
    NoRepository { dir: PathBuf, cause: String },
    #[error("`{0}` names no commit in this repository")]
    UnknownRevision(String),
    /// git's error message.
    #[error("{0}")]
    Failed(String),
}

/// `git`, to run in `dir`. The user's own configuration, such as a proxy, still applies.
pub fn command(dir: &Path) -> Command {
    let mut git = Command::new("git");
    git.current_dir(dir).stdin(Stdio::null());
    for name in REPOSITORY_VARIABLES {
        git.env_remove(name);
    }
    // Traces can show a request's headers.
    for (name, _) in env::vars_os() {
        if name.as_encoded_bytes().starts_with(b"GIT_TRACE") || name == "GIT_CURL_VERBOSE" {
            git.env_remove(name);
        }
    }
    git.envs([
        ("GIT_TERMINAL_PROMPT", "0"),
        ("GIT_ASKPASS", ""),
        ("GCM_INTERACTIVE", "never"),
        ("GIT_NO_REPLACE_OBJECTS", "1"),
        ("LC_ALL", "C"),
    ]);
    git
}

/// Sends the token with requests to `url` and below it, through the environment only.
pub fn authorize(git: &mut Command, url: &str, token: &SecretString) {
    let header = format!("http.{url}.extraHeader");
    // An empty value drops what the configuration holds, such as the header of actions/checkout.
    configure(git, &header, "");
    configure(git, &header, &format!("Authorization: Basic {}", basic_credentials(token)));
    configure(git, "credential.helper", "");
}

/// Hides the token: git prints what a server or a proxy says, which may quote the request.
pub(super) fn redact(error_text: &str, token: &SecretString) -> String {
    error_text.replace(&basic_credentials(token), "***").replace(token.expose_secret(), "***")
}

fn basic_credentials(token: &SecretString) -> String {
    BASE64_STANDARD.encode(format!("x-access-token:{}", token.expose_secret()))
}

/// Sets a value as `git -c KEY=VALUE` does, but not on the command line.
pub(super) fn configure(git: &mut Command, key: &str, value: &str) {
    let earlier = git.get_envs().find(|(name, _)| *name == SETTINGS_VARIABLE);
    let mut settings = earlier.and_then(|(_, value)| value).map_or_else(OsString::new, Into::into);
    if !settings.is_empty() {
        settings.push(" ");
    }
    settings.push(format!("'{}'", format!("{key}={value}").replace('\'', r"'\''")));
    git.env(SETTINGS_VARIABLE, settings);
}

/// The lines of git's stderr that say what went wrong, as one line.
pub(super) fn error_text(stderr: &[u8]) -> String {
    let text = String::from_utf8_lossy(stderr);
    let mut lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
    let mut fatal: Vec<_> = lines.clone().filter_map(|line| line.strip_prefix("fatal: ")).collect();
    if fatal.is_empty() {
        fatal.extend(lines.next_back().map(|line| line.trim_start_matches("error: ")));
    }
    fatal.join("; ")
}
