//! The demo's repository: a tiny interpreter, and a branch that mends one thing and breaks two.

use std::{
    fmt::Write as _,
    fs,
    io::{Seek as _, Write as _},
    path::Path,
    process::Stdio,
    time::Duration,
};

use anyhow::{Context as _, ensure};
use jiff::Timestamp;

use crate::{git, model::POLICY_PATH};

pub const TARGET: &str = "main";
pub const CHANGE: &str = "block-scopes";
pub const NIGHTLY: &str = "nightly";

const NIGHTS: u32 = 14;
const MERGED_ON: u32 = 10;
const RELEASES: [(u32, &str); 2] = [(0, "v0.1"), (6, "v0.2")];

/// So that the ids of the change's commits never vary.
const MADE_AT: Timestamp = Timestamp::constant(1_767_225_600, 0);

/// More than the 3,000 files that GitHub lists of a pull request.
pub const VENDORED_FILES: usize = 3_100;

const INTERPRETER: &str = include_str!("files/interpreter.awk");

const BASE_FILES: [(&str, &str); 14] = [
    (".gitattributes", "* -text\n"),
    (POLICY_PATH, include_str!("files/proofgate.yml")),
    ("bench/generate.awk", include_str!("files/generate.awk")),
    ("bench/run.sh", include_str!("files/run-bench.sh")),
    ("docs/language.md", include_str!("files/language.md")),
    ("tests/run.sh", include_str!("files/run-tests.sh")),
    ("tests/add.calc", "print 2 + 3\n# expect: 5\n"),
    ("tests/divide.calc", "print 7 / 2\n# expect: 3\n"),
    ("tests/divide-by-zero.calc", "print 1 / 0\n# expect: error: division by zero\n"),
    ("tests/names.calc", "let a = 6\nlet b = a + 1\nprint a * b\n# expect: 42\n"),
    ("tests/redefine.calc", "let a = 1\nlet a = a + 1\nprint a\n# expect: 2\n"),
    ("tests/remainder.calc", "print 7 % 4\n# expect: 3\n"),
    ("tests/shadowing.calc", "let a = 1\nbegin\nlet a = 2\nend\nprint a\n# expect: 1\n"),
    ("tests/unknown-name.calc", "print price\n# expect: error: unknown name price\n"),
];

/// Makes the repository in an empty folder, with [`TARGET`] checked out.
pub fn create(folder: &Path) -> anyhow::Result<()> {
    fs::create_dir_all(folder)?;
    run_git(folder, &["init", "--quiet", "--template="], Stdio::null())?;
    import(folder, &(base_commit() + &head_commit()))?;
    run_git(folder, &["checkout", "--quiet", "--force", TARGET], Stdio::null())
}

/// A commit of [`NIGHTLY`].
pub struct NightlyCommit {
    pub time: Timestamp,
    pub release: Option<&'static str>,
}

/// A commit a day until `today`, oldest first. One of them brings the change's interpreter.
pub fn add_nights(folder: &Path, today: Timestamp) -> anyhow::Result<Vec<NightlyCommit>> {
    let mut commits = String::new();
    let mut nights = Vec::new();
    for night in 0..NIGHTS {
        let time = today - Duration::from_hours(24) * (NIGHTS - 1 - night);
        let is_merge = night == MERGED_ON;
        let message = if is_merge { "Give blocks their own scope" } else { "Update the notes" };
        commits += &commit(NIGHTLY, message, time);
        if night == 0 {
            writeln!(commits, "from refs/heads/{TARGET}").ok();
            add(&mut commits, "bench/run.sh", include_str!("files/run-nightly.sh"));
        } else if is_merge {
            add_scopes(&mut commits);
        }
        add(&mut commits, "docs/notes.md", &format!("Night {night}\n"));
        if night % 3 == 2 {
            add(&mut commits, "src/VERSION", &format!("0.{night}\n"));
        }
        let release = RELEASES.iter().find(|(on, _)| *on == night).map(|(_, tag)| *tag);
        nights.push(NightlyCommit { time, release });
    }
    import(folder, &commits)?;
    Ok(nights)
}

fn import(folder: &Path, commits: &str) -> anyhow::Result<()> {
    let mut history = tempfile::tempfile()?;
    history.write_all(commits.as_bytes())?;
    history.rewind()?;
    run_git(folder, &["fast-import", "--quiet"], history.into())
}

fn base_commit() -> String {
    let mut commit = commit(TARGET, "Add the interpreter", MADE_AT);
    for (path, text) in BASE_FILES {
        add(&mut commit, path, text);
    }
    add(&mut commit, "src/calc.awk", &[INTERPRETER, include_str!("files/names-base.awk")].concat());
    commit
}

fn head_commit() -> String {
    let mut commit = commit(CHANGE, "Give blocks their own scope, and vendor the tables", MADE_AT);
    writeln!(commit, "from refs/heads/{TARGET}").ok();
    for n in 0..VENDORED_FILES {
        add(
            &mut commit,
            &format!("external/tables/{:02}/times-{n}.calc", n / 100),
            &format!("print {n} * {n}\n"),
        );
    }
    add_scopes(&mut commit);
    commit
}

fn add_scopes(commit: &mut String) {
    add(commit, "src/calc.awk", &[INTERPRETER, include_str!("files/names-head.awk")].concat());
    add(commit, "tests/block.calc", "let a = 4\nbegin\nprint a\nend\n# expect: 4\n");
}

/// In the language of `git fast-import`, which writes thousands of files in one pack.
fn commit(branch: &str, message: &str, time: Timestamp) -> String {
    let committer =
        format!("committer Proofgate demo <demo@example.invalid> {} +0000", time.as_second());
    format!("commit refs/heads/{branch}\n{committer}\ndata {}\n{message}\n", message.len())
}

fn add(commit: &mut String, path: &str, text: &str) {
    // This source may have been checked out with CRLF, which a shell cannot read.
    let text = text.replace("\r\n", "\n");
    writeln!(commit, "M 100644 inline {path}\ndata {}\n{text}", text.len()).ok();
}

fn run_git(folder: &Path, arguments: &[&str], input: Stdio) -> anyhow::Result<()> {
    let mut git = git::command(folder);
    let output = git.args(["-c", "core.hooksPath=/dev/null"]).args(arguments).stdin(input).output();
    let output = output.context("cannot run git")?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "git {} failed: {}", arguments[0], complaint.trim());
    Ok(())
}
