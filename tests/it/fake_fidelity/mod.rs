//! The fake GitHub refuses, delays and forgets as the real one does, so stories can rely on it.

mod actions;
mod api;
mod git;

use std::time::Duration;

use proofgate::internals::Clock;
use serde_json::Value;

use crate::fake::{Answer, GitHub, Repo, send};

/// A repository with the App installed, and a client that holds an installation token.
struct Setup {
    github: GitHub,
    repo: Repo,
    token: String,
}

impl Setup {
    fn new() -> Self {
        let github = GitHub::start(Clock::manual("2026-03-01T00:00:00Z".parse().unwrap()));
        let repo = github.create_repo("acme/sample");
        let token = repo.install().token();
        Self { github, repo, token }
    }

    /// `~` in a path stands for the repository.
    fn url(&self, path: &str) -> String {
        self.github.api_url() + &path.replace('~', "/repos/acme/sample")
    }

    fn call_as(&self, token: &str, method: &str, path: &str, body: &Value) -> Answer {
        let body = if body.is_null() { String::new() } else { body.to_string() };
        let headers = [("authorization", format!("Bearer {token}"))];
        send(method, &self.url(path), &headers, body.as_bytes()).unwrap()
    }

    fn call(&self, method: &str, path: &str, body: Value) -> Answer {
        self.call_as(&self.token, method, path, &body)
    }

    fn get(&self, path: &str) -> Answer {
        self.call("GET", path, Value::Null)
    }

    fn wait(&self, seconds: u64) {
        self.github.clock().advance(Duration::from_secs(seconds));
    }

    fn events(&self) -> Vec<String> {
        self.github.take_deliveries().iter().map(|delivery| delivery.name()).collect()
    }
}
