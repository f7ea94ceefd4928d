//! Running the built binary, and other programs.

use std::process::{Command, Output};

use serde_json::Value;

/// The built binary, isolated.
pub fn proofgate() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_proofgate"));
    isolate(&mut command);
    command
}

/// Cuts a command off from the settings of the machine that runs the tests.
pub fn isolate(command: &mut Command) -> &mut Command {
    for (name, _) in std::env::vars_os() {
        let name_text = name.to_string_lossy();
        let prefixes = ["PROOFGATE_", "GITHUB_", "GIT_", "SSL_CERT_"];
        let is_proxy = name_text.to_lowercase().ends_with("_proxy");
        if is_proxy || prefixes.iter().any(|prefix| name_text.starts_with(prefix)) {
            command.env_remove(&name);
        }
    }

    command.env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_CONFIG_NOSYSTEM", "1")
}

/// A command that has exited.
#[derive(Debug)]
pub struct Ran {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let status = output.status.code().unwrap_or_else(|| panic!("it was killed: {output:?}"));
        Self { status, stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }
}

impl Ran {
    pub fn printed(&self) -> String {
        format!("{}{}", self.stdout, self.stderr)
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }

    #[track_caller]
    pub fn succeeded(self) -> Self {
        assert_eq!(self.status, 0, "{}", self.printed());
        self
    }

    /// It must have exited as on bad usage, and have named the cause.
    #[track_caller]
    pub fn assert_refused(&self, cause: &str) {
        assert!(self.status == 2 && self.stderr.contains(cause), "no {cause:?} in {self:?}");
    }
}

pub fn run(command: &mut Command) -> Ran {
    command.output().unwrap_or_else(|error| panic!("{:?}: {error}", command.get_program())).into()
}

pub fn signal(name: &str, pid: u32) {
    run(Command::new("sh").args(["-c", &format!("kill -s {name} {pid}")])).succeeded();
}

pub fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into()
}
