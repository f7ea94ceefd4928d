//! What tests of every area share.

pub mod browser;

use std::{
    path::{Path, PathBuf},
    process::Command,
};

/// A path in the reference material that lies beside the checkout. Only ignored tests use it.
pub fn shared(path: &str) -> PathBuf {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared").join(path);
    assert!(path.exists(), "this test needs {}", path.display());
    path
}

/// The built binary, cut off from the settings of the machine that runs the tests.
pub fn proofgate() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_proofgate"));
    for (name, _) in std::env::vars_os() {
        let name_text = name.to_string_lossy();
        if ["PROOFGATE_", "GITHUB_", "GIT_"].iter().any(|prefix| name_text.starts_with(prefix)) {
            command.env_remove(&name);
        }
    }
    command.env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_CONFIG_NOSYSTEM", "1");
    command
}
