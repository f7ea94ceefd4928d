//! Repositories with a working tree, made by git itself.

use std::{path::Path, process::Command};

use proofgate::internals::{git::command, model::Sha};

use super::{isolate, run, write};

/// Isolates a command that makes commits, and gives them an author.
pub fn as_author(command: &mut Command) -> &mut Command {
    isolate(command);
    for role in ["AUTHOR", "COMMITTER"] {
        command.env(format!("GIT_{role}_NAME"), "Test");
        command.env(format!("GIT_{role}_EMAIL"), "test@example.com");
    }
    command
}

/// Returns what it printed. It must succeed.
#[track_caller]
pub fn git(folder: &Path, arguments: &[&str]) -> String {
    let mut git = command(folder);
    as_author(&mut git).args(["-c", "protocol.file.allow=always"]).args(arguments);
    run(&mut git).succeeded().stdout.trim_end().into()
}

pub fn init(folder: &Path) {
    std::fs::create_dir_all(folder).unwrap();
    git(folder, &["init", "-q", "-b", "main"]);
}

/// Writes these files, and commits all that has changed.
pub fn commit(repository: &Path, files: &[(&str, &str)]) -> Sha {
    write(repository, files);
    git(repository, &["add", "-A"]);
    git(repository, &["commit", "-q", "--allow-empty", "-m", "Change"]);
    head_of(repository)
}

pub fn head_of(repository: &Path) -> Sha {
    git(repository, &["rev-parse", "HEAD"]).parse().unwrap()
}

/// With one commit of these files.
pub fn repository(files: &[(&str, &str)]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    init(folder.path());
    commit(folder.path(), files);
    folder
}
