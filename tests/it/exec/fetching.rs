//! What a runner needs, and getting a job's commits, submodules and LFS objects from GitHub.

use std::{fs, os::unix::fs::symlink, path::Path, time::Duration};

use proofgate::internals::{
    Clock,
    exec::{CheckoutMode, ExecSite, FetchRemote, OutputsRoute, StepWatcher, execute, https_start},
    model::{MachineName, Side, Verdict},
    platform::InterruptFlag,
    protocol::{ExecJob, ExecStep, StepPhase},
};
use serde_json::{Value, json};

use super::rig::{Done, RUN_SUITE, Rig, job, judged_as, report};
use crate::{
    fake::{Commit, GitHub, Repo},
    support::{DAY, SECOND, git},
};

const IN_LFS: &str = "*.txt filter=lfs -text\n";

/// A private repository on the fake GitHub, and a runner.
struct Stage {
    clock: Clock,
    github: GitHub,
    repo: Repo,
    rig: Rig,
}

/// Lets a day pass in the head's build, which no token outlasts.
struct SlowHead {
    clock: Clock,
    console: Vec<u8>,
}

impl StepWatcher for SlowHead {
    fn started(&mut self, _: Side, _: StepPhase, _: u32) {}

    fn printed(&mut self, bytes: &[u8]) {
        self.console.extend(bytes);
    }

    fn ended(&mut self, step: &ExecStep) {
        if (step.side, step.phase) == (Side::Head, StepPhase::Build) {
            self.clock.advance(DAY);
        }
    }
}

impl Stage {
    fn new() -> Self {
        let clock = Clock::manual("2026-03-02T12:00:00Z".parse().unwrap());
        let github = GitHub::start(clock.clone());
        let repo = github.create_repo("acme/widget");
        repo.set_private(true);
        Self { clock, github, repo, rig: Rig::new() }
    }

    fn job(&self, base: Commit, head: Commit, fields: Value) -> ExecJob {
        let base = self.repo.push("main", base).parse().unwrap();
        job(Some(&base), &self.repo.push("topic", head).parse().unwrap(), fields)
    }

    /// Through the binary. `ssh` is the command that stands in for that program.
    fn exec(&self, job: &ExecJob, ssh: &str) -> Done {
        self.rig.exec_with(job, |command| {
            command.env("GITHUB_SERVER_URL", self.github.url());
            command.env("GITHUB_TOKEN", self.github.runner_token(self.repo.id));
            command.env("GIT_SSH_COMMAND", ssh).env("GIT_SSH_VARIANT", "simple");
            command.env("GIT_CONFIG_GLOBAL", self.rig.path("gitconfig"));
        })
    }

    /// In this process, on the fake's clock.
    fn exec_by_the_clock(&self, job: &ExecJob, checkout: CheckoutMode<'_>) -> Done {
        let out = self.rig.path("out");
        let remote = FetchRemote {
            server: format!("{}/", self.github.url()),
            url: self.repo.clone_url(),
            token: Some(self.github.runner_token(self.repo.id).into()),
            clock: self.clock.clone(),
        };
        let site = ExecSite {
            work: None,
            outputs: OutputsRoute::Artifacts { upload_from: None, api: None },
            out: &out,
            checkout,
            remote: Some(remote),
            machine: MachineName::new("rig"),
            interrupt: &InterruptFlag::default(),
        };
        let mut watcher = SlowHead { clock: self.clock.clone(), console: Vec::new() };
        let result = execute(job, &site, &mut watcher).unwrap();
        Done { job: job.clone(), result, console: String::from_utf8(watcher.console).unwrap(), out }
    }

    /// How the job ended, and how long it paused.
    fn timed(&self, job: &ExecJob) -> (Done, Duration) {
        let start = self.clock.now();
        let done = self.exec_by_the_clock(job, CheckoutMode::Fresh);
        (done, self.clock.now().duration_since(start).unsigned_abs())
    }
}

#[test]
fn a_new_token_that_git_refuses_at_first_is_waited_for() {
    let stage = Stage::new();
    let job = stage.job(Commit::new(), Commit::new(), json!({ "scripts": { "run": "true" } }));
    stage.github.set_git_token_lag(10 * SECOND);
    let (done, paused) = stage.timed(&job);
    done.assert(Verdict::Pass, "Passed");
    assert!(done.console.contains("not found"), "{}", done.console);
    assert_eq!(paused, (2 + 4 + 8) * SECOND);
}

#[test]
fn an_outage_is_borne_for_a_minute_and_a_commit_that_is_gone_not_at_all() {
    let stage = Stage::new();
    let mut job = stage.job(Commit::new(), Commit::new(), json!({ "scripts": { "run": "true" } }));
    job.head = "1".repeat(40).parse().unwrap();
    for (is_down, seconds) in [(true, 60), (false, 0)] {
        stage.github.set_git_down(is_down);
        let (done, paused) = stage.timed(&job);
        done.assert(Verdict::Unknown, "The commit's checkout failed");
        assert_eq!(paused, seconds * SECOND);
    }
}

/// `a` fails on both sides, which only a base with its own submodule shows.
fn job_with_a_submodule(stage: &Stage, lfs: bool, rules: Value) -> ExecJob {
    let library = stage.github.create_repo("acme/library");
    let side = |own: &str, of_library: &str| {
        let file = |repo: &Repo, text: &str| {
            if !lfs {
                return Commit::new().write("part.txt", text);
            }
            Commit::new().write(".gitattributes", IN_LFS).write("part.txt", repo.lfs_pointer(text))
        };
        let pinned = library.push("main", file(&library, of_library));
        file(&stage.repo, own).submodule("library", "../library.git", &pinned)
    };
    let build = "cat part.txt library/part.txt > suite.txt";
    let scripts =
        json!({ "build": build, "run": RUN_SUITE, "submodules": "recursive", "lfs": lfs });
    let fields = json!({ "scripts": scripts, "judge": judged_as("tests", &["lit.json"], rules) });
    let base = side("a FAIL\nb FAIL\n", "c FAIL\nd PASS\n");
    stage.job(base, side("a FAIL\nb PASS\n", "c PASS\nd PASS\n"), fields)
}

fn assert_the_base_outlasts_the_token(lfs: bool) {
    for base_tree in ["clean", "shared"] {
        let stage = Stage::new();
        let job = job_with_a_submodule(&stage, lfs, json!({ "base_tree": base_tree }));
        let done = stage.exec_by_the_clock(&job, CheckoutMode::Fresh);
        done.assert(Verdict::Pass, "2 fixed, 1 already failing");
    }
}

#[test]
fn the_base_and_its_submodules_are_there_after_the_token_has_expired() {
    assert_the_base_outlasts_the_token(false);
}

#[test]
#[ignore = "needs git-lfs"]
fn the_bases_lfs_objects_are_there_after_the_token_has_expired() {
    assert_the_base_outlasts_the_token(true);
}

#[test]
fn a_partial_clone_has_the_bases_files_after_the_token_has_expired() {
    let stage = Stage::new();
    stage.repo.set_private(false);
    let scripts = json!({ "build": "true", "run": RUN_SUITE });
    let fields =
        json!({ "scripts": scripts, "judge": judged_as("tests", &["lit.json"], json!({})) });
    let suite = |text| Commit::new().write("suite.txt", text);
    let job = stage.job(suite("a FAIL\nb PASS"), suite("a FAIL\nb PASS\nc PASS"), fields);
    let clone =
        ["clone", "-q", "--filter=blob:none", "-b", "topic", &stage.repo.clone_url(), "clone"];
    git::git(&stage.rig.path(""), &clone);
    let done = stage.exec_by_the_clock(&job, CheckoutMode::Adopted(&stage.rig.path("clone")));
    done.assert(Verdict::Pass, "1 already failing");
}

#[test]
#[ignore = "needs git-lfs"]
fn lfs_objects_are_downloaded_only_when_the_check_asks() {
    let stage = Stage::new();
    let filters = "[filter \"lfs\"]\nprocess = git-lfs filter-process\nrequired = true\n";
    let pointer = stage.repo.lfs_pointer("weights");
    let files = Commit::new().write(".gitattributes", IN_LFS).write("model.txt", &pointer);
    let fields = json!({ "scripts": { "run": "cat model.txt > \"$NOTES\"" } });
    let mut job = stage.job(Commit::new(), files, fields);
    for (settings, lfs, seen) in
        [(filters, false, &*pointer), (filters, true, "weights"), ("", true, "weights")]
    {
        fs::write(stage.rig.path("gitconfig"), settings).unwrap();
        job.scripts.lfs = lfs;
        stage.exec(&job, "false").assert(Verdict::Pass, "Passed");
        assert_eq!(stage.rig.notes(), seen);
    }
}

#[test]
fn submodules_with_ssh_addresses_come_over_https() {
    let stage = Stage::new();
    let inner =
        stage.github.create_repo("acme/inner").push("main", Commit::new().write("deep", ""));
    let nesting = Commit::new().submodule("inner", "git@127.0.0.1:acme/inner.git", &inner);
    let outer = stage.github.create_repo("acme/outer").push("main", nesting);
    let scripts = json!({ "run": "test -f outer/inner/deep", "submodules": "recursive" });
    for address in ["org-1@127.0.0.1:acme/outer.git", "ssh://git@127.0.0.1:22/acme/outer"] {
        let head = Commit::new().submodule("outer", address, &outer);
        let job = stage.job(Commit::new(), head, json!({ "scripts": scripts }));
        stage.exec(&job, "false").assert(Verdict::Pass, "Passed");
    }
}

#[test]
fn a_submodule_that_only_the_runners_key_opens_comes_over_ssh() {
    let stage = Stage::new();
    let pinned = stage.rig.commit(&[("private", "")]);
    let head = Commit::new().submodule("library", "git@127.0.0.1:acme/closed.git", pinned.as_str());
    let scripts = json!({ "run": "test -f library/private", "submodules": "top_level" });
    let job = stage.job(Commit::new(), head, json!({ "scripts": scripts }));
    let ssh = format!("git upload-pack '{}' #", stage.rig.origin.display());
    stage.exec(&job, &ssh).assert(Verdict::Pass, "Passed");
}

#[test]
fn an_ssh_address_keeps_its_host_and_other_addresses_stay() {
    let server = "https://github.example.com:8443/";
    for (address, expected) in [
        ("git@github.example.com:a/b.git", Some("https://github.example.com:8443/a/b.git")),
        ("ssh://git@ssh.github.example.com:443/a/b", Some("https://github.example.com:8443/a/b")),
        ("git+ssh://GitHub.example.com/a/b", Some("https://github.example.com:8443/a/b")),
        (
            "git@github.example.com.example.org:/a/b",
            Some("https://github.example.com.example.org/a/b"),
        ),
        ("https://user@example.org:8443/a/b", None),
        ("../b.git", None),
    ] {
        let rewritten =
            https_start(address, server).map(|(ssh, https)| address.replacen(ssh, &https, 1));
        assert_eq!(rewritten.as_deref(), expected, "{address}");
    }
}

#[test]
fn the_check_names_what_an_image_lacks() {
    let old_git = "#!/bin/sh\necho git version 1.8.3.1\n";
    for (git, scripts, lacks) in [
        (None, json!({ "run": "true", "shell": "sh" }), "`git 2.18 or later`"),
        (
            None,
            json!({ "run": "true", "shell": "bash", "lfs": true }),
            "`git 2.18 or later, git-lfs, bash`",
        ),
        (
            Some(old_git),
            json!({ "run": "true" }),
            "`git 2.18 or later (it has git version 1.8.3.1)`",
        ),
    ] {
        let rig = Rig::new();
        let programs = rig.path("bin");
        fs::create_dir(&programs).unwrap();
        symlink("/bin/sh", programs.join("sh")).unwrap();
        git.inspect(|script| write_program(&programs.join("git"), script));
        let job = job(None, &rig.commit(&[]), json!({ "scripts": scripts }));
        let done = rig.exec_with(&job, |command| {
            command.env("PATH", &programs);
        });
        done.assert(Verdict::Unknown, "The runner lacks a program that the job needs");
        let report = report(&done.outcome());
        assert!(report.contains(lacks) && report.contains("in that image"), "{report}");
    }
}

fn write_program(path: &Path, script: &str) {
    fs::write(path, script).unwrap();
    fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
}
