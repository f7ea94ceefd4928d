//! The command for a check's script. Values reach it only as variables, never as shell text.

use std::{
    env, fs, io,
    path::{self, Path, PathBuf},
    process::Command,
};

use super::{
    changed_files, last_command,
    last_command::{MARK_FILE, MarkedScript},
    make_stop, retry_filter,
};
use crate::{
    model::{BaseTree, CheckKind, Shell, Side},
    platform,
    policy::as_variable,
    protocol::{ExecJob, ScriptReach},
};

/// Acts as `set -e`: the first failing command ends the script, with that command's exit code.
const PWSH_START: &str = "\u{feff}$ErrorActionPreference = 'Stop'; \
    $PSNativeCommandUseErrorActionPreference = $true; \
    trap { [Console]::Error.WriteLine($_); if ($LASTEXITCODE) { exit $LASTEXITCODE }; exit 1 }; ";
const PWSH_END: &str = "\nif (Test-Path variable:LASTEXITCODE) { exit $LASTEXITCODE }\n";

pub const RETRY_VARIABLE: &str = "PROOFGATE_RETRY_FILE";
pub const SERIES_VARIABLE: &str = "PROOFGATE_SERIES_FILE";

/// Credentials, and what would point a script's git at another repository than its own.
const REMOVED_VARIABLES: [&str; 22] = [
    "GITHUB_TOKEN",
    "GH_TOKEN",
    "GIT_ASKPASS",
    "GIT_CONFIG_COUNT",
    "GIT_CONFIG_PARAMETERS",
    "GIT_COMMON_DIR",
    "GIT_DIR",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_WORK_TREE",
    "PROOFGATE_CLIENT_SECRET",
    "PROOFGATE_DATABASE_URL",
    "PROOFGATE_JOB",
    "PROOFGATE_METRICS_TOKEN",
    "PROOFGATE_OUTPUTS",
    RETRY_VARIABLE,
    retry_filter::REGEX_VARIABLE,
    SERIES_VARIABLE,
    "PROOFGATE_SHARD",
    "PROOFGATE_SHARDS",
    "PROOFGATE_SLACK_WEBHOOK_URL",
    "PROOFGATE_WEBHOOK_SECRET",
];
const REMOVED_PREFIXES: [&str; 5] = [
    "GIT_CONFIG_KEY_",
    "GIT_CONFIG_VALUE_",
    "PROOFGATE_FLAG_",
    "PROOFGATE_INPUT_",
    "PROOFGATE_MATRIX_",
];

/// What is not in a reusable job's fingerprint must not reach its scripts.
const VARIABLES_OF_THE_CHANGE: [&str; 8] = [
    "GITHUB_EVENT_PATH",
    "GITHUB_SHA",
    "GITHUB_WORKFLOW_SHA",
    "PROOFGATE_BASE_SHA",
    "PROOFGATE_CHANGED_FILES",
    "PROOFGATE_EVENT",
    "PROOFGATE_HEAD_SHA",
    "PROOFGATE_PR",
];

/// Variables that name a folder for build products, which may lie outside the checkout.
const BUILD_FOLDERS: [&str; 5] = [
    "CARGO_TARGET_DIR",
    "CARGO_BUILD_TARGET_DIR",
    "CARGO_BUILD_BUILD_DIR",
    "KBUILD_OUTPUT",
    "UV_PROJECT_ENVIRONMENT",
];

const MAX_CAUGHT_FAILURES: usize = 10_000;

/// The script is written to `scratch`, and runs in `tree`.
pub fn command(
    job: &ExecJob,
    side: Side,
    script: &str,
    tree: &Path,
    scratch: &Path,
) -> io::Result<Command> {
    let mut command = shell(job, script, scratch)?;
    for (name, _) in env::vars_os() {
        if is_removed(&name.to_string_lossy().to_ascii_uppercase()) {
            command.env_remove(name);
        }
    }
    command.current_dir(tree).envs(&job.env).envs(variables(job, side));
    command.env("PROOFGATE_CHANGED_FILES", path::absolute(scratch.join(changed_files::FILE))?);
    if job.scripts.is_reusable {
        for name in VARIABLES_OF_THE_CHANGE {
            command.env_remove(name);
        }
    }
    let own_folders = build_folders_outside(job, tree);
    if !job.handed.is_empty() {
        // The sources have the times of an earlier job, so a lasting folder could look up to date.
        command.envs(
            own_folders.map(|(name, _)| (name, scratch.join(format!("{name}-{}", side.as_str())))),
        );
    } else if side == Side::Base && !has_shared_tree(job) {
        // The head keeps the folders that it was given, with whatever a cache has put there.
        command.envs(own_folders.map(|(name, given)| (name, given.join("proofgate-base"))));
    }
    Ok(command)
}

/// Tells, once its command has ended, how far a script got.
pub struct ReachProbe {
    mark: PathBuf,
    stop: Option<ScriptReach>,
    script: String,
    tree: PathBuf,
}

/// As [`command`], for a script whose failures may be excused.
pub fn probed_command(
    job: &ExecJob,
    side: Side,
    script: &str,
    tree: &Path,
    scratch: &Path,
) -> io::Result<(Command, ReachProbe)> {
    let MarkedScript { text, stop } = match shell_of(job) {
        Shell::Bash | Shell::Sh => last_command::mark_shell(script, tree),
        Shell::Pwsh => last_command::mark_pwsh(script),
    };
    let mark = scratch.join(format!("reached-{:016x}", rand::random::<u64>()));
    let mut command = command(job, side, &text, tree, scratch)?;
    command.env(MARK_FILE, &mark);
    Ok((command, ReachProbe { mark, stop, script: script.into(), tree: tree.into() }))
}

impl ReachProbe {
    pub fn reach(&self, log: &str) -> ScriptReach {
        if !self.mark.exists() {
            return ScriptReach::EarlierCommand;
        }
        let by_make = || make_stop::stopping_target(&self.script, log, &self.tree);
        self.stop.clone().or_else(by_make).unwrap_or(ScriptReach::LastCommand)
    }

    /// The script's line for each failure that it caught.
    pub fn caught_failures(&self) -> Vec<u32> {
        let noted = fs::read_to_string(self.mark.with_extension("caught")).unwrap_or_default();
        noted.lines().filter_map(|line| line.parse().ok()).take(MAX_CAUGHT_FAILURES).collect()
    }
}

pub fn shell_of(job: &ExecJob) -> Shell {
    job.scripts.shell.unwrap_or_else(platform::usual_shell)
}

fn has_shared_tree(job: &ExecJob) -> bool {
    matches!(&job.judge, CheckKind::Tests { rules, .. } if rules.base_tree == BaseTree::Shared)
}

fn build_folders_outside(
    job: &ExecJob,
    tree: &Path,
) -> impl Iterator<Item = (&'static str, PathBuf)> {
    let own_folder = move |name: &'static str| {
        let in_job = job.env.get(name).map(PathBuf::from);
        let given = match in_job.or_else(|| env::var_os(name).map(Into::into)) {
            None if name == "CARGO_TARGET_DIR" => configured_target_dir(tree)?,
            given => given?,
        };
        let is_outside = given.is_absolute() || given.starts_with("..");
        is_outside.then_some((name, given))
    };
    BUILD_FOLDERS.into_iter().filter_map(own_folder)
}

/// `build.target-dir` in cargo's settings, of the repository or of the user.
fn configured_target_dir(tree: &Path) -> Option<PathBuf> {
    let home = env::var_os("CARGO_HOME")
        .map(PathBuf::from)
        .or_else(|| Some(env::home_dir()?.join(".cargo")));
    let in_settings = |folder: PathBuf| {
        let settings: toml::Table =
            fs::read_to_string(folder.join("config.toml")).ok()?.parse().ok()?;
        let given = settings.get("build")?.get("target-dir")?.as_str()?;
        Some(folder.parent()?.join(given))
    };
    let found = [tree.join(".cargo")].into_iter().chain(home).find_map(in_settings)?;
    (!found.starts_with(tree)).then_some(found)
}

/// Gives the script a file with one name on each line, and returns its path.
pub fn pass_names(
    command: &mut Command,
    variable: &str,
    names: &[String],
    scratch: &Path,
) -> io::Result<PathBuf> {
    let path = path::absolute(scratch.join("names.txt"))?;
    let lines: String = names.iter().map(|name| name.replace(['\r', '\n'], " ") + "\n").collect();
    fs::write(&path, lines)?;
    command.env(variable, &path);
    Ok(path)
}

/// A script always gets both, so that it runs as it is with or without `shards`.
pub fn pass_shard(command: &mut Command, shard: Option<u32>, job: &ExecJob) {
    command.env("PROOFGATE_SHARD", shard.unwrap_or(1).to_string());
    command.env("PROOFGATE_SHARDS", job.scripts.shards.unwrap_or(1).to_string());
}

pub fn shell_program(job: &ExecJob) -> &'static str {
    match shell_of(job) {
        Shell::Bash => "bash",
        Shell::Sh => "sh",
        Shell::Pwsh => platform::powershell(),
    }
}

fn shell(job: &ExecJob, script: &str, scratch: &Path) -> io::Result<Command> {
    let (options, file, text): (&[&str], _, _) = match shell_of(job) {
        Shell::Bash => (&["--noprofile", "--norc", "-eo", "pipefail"], "script.sh", script.into()),
        Shell::Sh => (&["-e"], "script.sh", script.into()),
        Shell::Pwsh => (
            &["-NoProfile", "-NonInteractive", "-ExecutionPolicy", "Bypass", "-File"],
            "script.ps1",
            [PWSH_START, script, PWSH_END].concat(),
        ),
    };
    let path = scratch.join(file);
    fs::write::<_, String>(&path, text)?;
    let mut command = Command::new(shell_program(job));
    command.args(options).arg(path);
    // With a PATH of its own, Windows looks there before its system folder, where `bash` is WSL's.
    command.envs(env::var_os("PATH").map(|path| ("PATH", path)));
    Ok(command)
}

fn is_removed(name: &str) -> bool {
    REMOVED_VARIABLES.contains(&name)
        || REMOVED_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
        || (name.starts_with("ACTIONS_") && name.contains("TOKEN"))
}

fn variables(job: &ExecJob, side: Side) -> impl Iterator<Item = (String, String)> {
    let fixed = [
        ("SIDE", side.as_str().into()),
        ("EVENT", job.event.as_str().into()),
        ("PR", job.pr.map_or_else(String::new, |pr| pr.to_string())),
        ("BASE_SHA", job.base.as_ref().map_or_else(String::new, ToString::to_string)),
        ("HEAD_SHA", job.head.to_string()),
    ];
    let inputs = job.inputs.iter().map(|(name, value)| (format!("INPUT_{name}"), value.clone()));
    let matrix = job.matrix.iter().map(|(name, value)| (format!("MATRIX_{name}"), value.clone()));
    let flags = job.flags.iter().map(|(name, set)| (format!("FLAG_{name}"), set.to_string()));
    let all = fixed.map(|(name, value)| (name.to_owned(), value)).into_iter();
    let all = all.chain(inputs).chain(matrix).chain(flags);
    all.map(|(name, value)| (format!("PROOFGATE_{}", as_variable(&name)), value))
}
