//! The real `proofgate serve`, on the system's clock.

use std::{
    io::{BufRead as _, BufReader},
    path::Path,
    process::{Child, Command, Stdio},
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use super::server::settings_for;
use crate::{
    fake::{GitHub, Pr},
    support,
};

/// Only a failing test waits this long.
const PATIENCE: Duration = Duration::from_mins(2);

pub struct Binary {
    pub child: Child,
    pub url: String,
    log: Arc<Mutex<String>>,
}

impl Binary {
    pub fn command(github: &GitHub, data: &Path, settings: &[(&str, &str)]) -> Command {
        let mut command = support::proofgate();
        command.arg("serve").env("PROOFGATE_LISTEN", "127.0.0.1:0");
        for (key, value) in settings_for(github, data, settings) {
            command.env(format!("PROOFGATE_{}", key.to_uppercase()), value);
        }
        command
    }

    pub fn start(github: &GitHub, data: &Path, settings: &[(&str, &str)]) -> Self {
        Self::spawn(&mut Self::command(github, data, settings))
    }

    pub fn spawn(command: &mut Command) -> Self {
        let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(child.stderr.take().unwrap()).lines().map_while(Result::ok);
        let listening = regex::Regex::new(r"listening.*(127\.0\.0\.1:\d+)").unwrap();
        let mut log = String::new();
        let url = lines.find_map(|line| {
            log += &format!("{line}\n");
            Some(format!("http://{}", &listening.captures(&line)?[1]))
        });
        let url = url.unwrap_or_else(|| panic!("the server did not start:\n{log}"));
        let log = Arc::new(Mutex::new(log));
        let sink = log.clone();
        std::thread::spawn(move || {
            lines.for_each(|line| *sink.lock().unwrap() += &format!("{line}\n"))
        });
        Self { child, url, log }
    }

    pub fn webhook_url(&self) -> String {
        format!("{}/webhook", self.url)
    }

    pub fn log(&self) -> String {
        self.log.lock().unwrap().clone()
    }

    /// Delivers webhooks until `seen` finds what it waits for.
    pub async fn until<T>(&self, github: &GitHub, mut seen: impl FnMut() -> Option<T>) -> T {
        let deadline = Instant::now() + PATIENCE;
        loop {
            github.deliver_all(&self.webhook_url()).await;
            if let Some(found) = seen() {
                return found;
            }
            assert!(Instant::now() < deadline, "it never happened; the log:\n{}", self.log());
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    }

    /// Executes whatever is dispatched, until the roll-up and every other check run have concluded.
    pub async fn judge(&self, github: &GitHub, pr: &Pr) {
        let concluded = || {
            pr.repo.live_runs().iter().for_each(|run| drop(run.execute()));
            pr.repo.find_check(&pr.head(), "proofgate")?;
            pr.checks().iter().all(|check| check.status == "completed").then_some(())
        };
        self.until(github, concluded).await;
    }

    pub fn kill(&mut self) {
        // It may have exited already.
        drop(self.child.kill());
        drop(self.child.wait());
    }
}

impl Drop for Binary {
    fn drop(&mut self) {
        self.kill();
    }
}
