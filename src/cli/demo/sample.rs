//! The demo's repository: a tiny interpreter, and a branch that mends one thing and breaks two.

use std::{
    fmt::Write as _,
    fs,
    io::{Seek as _, Write as _},
    path::Path,
    process::Stdio,
};

use anyhow::{Context as _, ensure};

use crate::{git, model::POLICY_PATH};

pub const TARGET: &str = "main";
pub const CHANGE: &str = "block-scopes";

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
    let mut history = tempfile::tempfile()?;
    history.write_all((base_commit() + &head_commit()).as_bytes())?;
    history.rewind()?;
    fs::create_dir_all(folder)?;
    run_git(folder, &["init", "--quiet", "--template="], Stdio::null())?;
    run_git(folder, &["fast-import", "--quiet"], history.into())?;
    run_git(folder, &["checkout", "--quiet", "--force", TARGET], Stdio::null())
}

fn base_commit() -> String {
    let mut commit = commit(TARGET, "Add the interpreter");
    for (path, text) in BASE_FILES {
        add(&mut commit, path, text);
    }
    add(&mut commit, "src/calc.awk", &[INTERPRETER, include_str!("files/names-base.awk")].concat());
    commit
}

fn head_commit() -> String {
    let mut commit = commit(CHANGE, "Give blocks their own scope, and vendor the tables");
    writeln!(commit, "from refs/heads/{TARGET}").ok();
    for n in 0..VENDORED_FILES {
        add(
            &mut commit,
            &format!("external/tables/{:02}/times-{n}.calc", n / 100),
            &format!("print {n} * {n}\n"),
        );
    }
    add(&mut commit, "src/calc.awk", &[INTERPRETER, include_str!("files/names-head.awk")].concat());
    add(&mut commit, "tests/block.calc", "let a = 4\nbegin\nprint a\nend\n# expect: 4\n");
    commit
}

/// In the language of `git fast-import`, which writes thousands of files in one pack.
fn commit(branch: &str, message: &str) -> String {
    let committer = "committer Proofgate demo <demo@example.invalid> 1767225600 +0000";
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
