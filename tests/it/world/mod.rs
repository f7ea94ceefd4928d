//! The stage for stories: a fake GitHub, one installed repository, and a server that works only
//! when it is told to, by a clock that moves only when it is told to.

mod binary;
mod database;
pub mod load;
mod results;
mod server;

use std::{sync::LazyLock, time::Duration};

pub use binary::Binary;
pub use database::Database;
use proofgate::internals::Clock;
use regex::Regex;
pub use results::{finish, result_of};
pub use server::{Server, settings_for};

use crate::fake::{CheckRun, Commit, GitHub, Pr, Repo, Run};

pub const POLICY: &str = ".github/proofgate.yml";

pub struct World {
    pub github: GitHub,
    pub repo: Repo,
    pub server: Server,
    pub clock: Clock,
}

/// A repository with the policy and the job workflow on `main`. `admin` and `writer` have rights.
pub fn installed_repo(github: &GitHub, policy: &str, files: Commit) -> Repo {
    let repo = github.create_repo("acme/compiler");
    repo.push("main", files.write(POLICY, policy).job_workflow());
    repo.grant("admin", "admin");
    repo.grant("writer", "write");
    // What happened before the App was installed is none of its business.
    github.take_deliveries();
    repo.install();
    repo
}

impl World {
    pub async fn new(policy: &str) -> Self {
        Self::with(policy, Commit::new(), &[]).await
    }

    /// `files` go on `main` with the policy, and `settings` over the usual ones.
    pub async fn with(policy: &str, files: Commit, settings: &[(&str, &str)]) -> Self {
        let clock = Clock::manual("2026-03-02T12:00:00Z".parse().unwrap());
        let github = GitHub::start(clock.clone());
        let repo = installed_repo(&github, policy, files);
        let server = Server::start(&github, settings).await;
        let world = Self { github, repo, server, clock };
        world.settle().await;
        world
    }

    /// Delivers the webhooks and does the work that is due, until neither is left.
    pub async fn settle(&self) {
        loop {
            let delivered = self.github.deliver_all(&self.server.webhook_url()).await;
            if self.server.drain().await + delivered == 0 {
                return;
            }
        }
    }

    /// Lets time pass in one leap, and settles.
    pub async fn wait(&self, time: Duration) {
        self.clock.advance(time);
        self.settle().await;
    }

    /// Lets the time pass in which a failed fetch is tried again.
    pub async fn wait_out_fetch_retries(&self) {
        for seconds in [0, 1, 2, 4, 8, 16] {
            self.wait(Duration::from_secs(seconds)).await;
        }
    }

    /// After this, the server no longer expects an artifact that a finished run lacks.
    pub async fn wait_out_late_artifacts(&self) {
        self.settle().await;
        self.wait(Duration::from_mins(1)).await;
    }

    /// Opens a pull request that writes these files, and settles.
    pub async fn open(&self, branch: &str, paths: &[&str]) -> Pr {
        let commit = paths.iter().fold(Commit::new(), |commit, path| commit.write(path, branch));
        let pr = self.repo.open_pr(branch, commit);
        self.settle().await;
        pr
    }

    /// Runs the real `exec` for every dispatch, those that follow from them included.
    pub async fn run_jobs(&self) {
        self.settle().await;
        while let Some(run) = self.repo.live_runs().first() {
            run.execute();
            self.settle().await;
        }
    }

    /// What each run so far was for, oldest first.
    pub fn works(&self) -> Vec<String> {
        self.repo.runs().iter().map(Run::work).collect()
    }

    /// The live run that is for this work.
    #[track_caller]
    pub fn live(&self, work: &str) -> Run {
        let found = self.repo.live_runs().into_iter().find(|run| run.work() == work);
        found.unwrap_or_else(|| panic!("no live run for {work} among {:?}", self.works()))
    }

    /// As `run_jobs`, where the scripts of plain checks are beside the point and all exit so.
    pub async fn finish_jobs(&self, exit: i32) {
        self.settle().await;
        while let Some(run) = self.repo.live_runs().first() {
            finish(run, exit);
            self.settle().await;
        }
    }

    /// Comments a second later, settles, and returns the App's reply.
    pub async fn say(&self, pr: &Pr, login: &str, text: &str) -> String {
        self.clock.advance(Duration::from_secs(1));
        let marker = format!("<!-- proofgate:reply comment:{} -->\n", pr.comment(login, text).id);
        self.settle().await;
        let replies = pr.app_comments();
        let replies: Vec<_> =
            replies.iter().filter_map(|reply| reply.body.strip_prefix(&marker)).collect();
        assert_eq!(replies.len(), 1, "replies to {text:?}");
        replies[0].into()
    }
}

/// The App's one report on a pull request, if it has made one.
pub fn report(pr: &Pr) -> Option<String> {
    let comments = pr.app_comments().into_iter().map(|comment| comment.body);
    let mut reports: Vec<String> =
        comments.filter(|body| body.starts_with("<!-- proofgate:report")).collect();
    assert!(reports.len() <= 1, "there is a second report");
    reports.pop()
}

/// `name: state` for each check run that counts, by name.
pub fn states(checks: &[CheckRun]) -> Vec<String> {
    let mut states: Vec<_> =
        checks.iter().map(|check| format!("{}: {}", check.name, check.state())).collect();
    states.sort();
    states
}

/// A check run as a person sees it.
pub fn shown(check: &CheckRun) -> String {
    let buttons: String =
        check.buttons.iter().map(|button| format!(" [{}]", button.label)).collect();
    steady(&format!(
        "{}: {}{buttons}\n{}\n\n{}",
        check.name,
        check.state(),
        check.title,
        check.summary
    ))
}

/// Without the ports, ids and commits that differ from run to run or with the shipped workflow.
pub fn steady(text: &str) -> String {
    static RULES: LazyLock<[(Regex, &str); 4]> = LazyLock::new(|| {
        [
            (r"127\.0\.0\.1:[0-9]+", "HOST"),
            (r"(?-u)\b[0-9a-f]{40}\b", "COMMIT"),
            (r"(?-u)\b[0-9a-f]{16}\b", "JOB"),
            (r"(?-u)\b[0-9a-f]{9}\b", "SHORT"),
        ]
        .map(|(pattern, stand_in)| (Regex::new(pattern).unwrap(), stand_in))
    });
    RULES
        .iter()
        .fold(text.into(), |text, (pattern, stand_in)| pattern.replace_all(&text, *stand_in).into())
}
