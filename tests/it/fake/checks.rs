//! Check runs. They hang on a commit, and of several with one name the newest counts.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    APP_ID, BOT, Pr, Repo, check_limits,
    exchange::{Call, Handled, Reply, found, merged, ok, require},
    world::Scope,
};

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct CheckRun {
    pub id: u64,
    pub name: String,
    pub head_sha: String,
    pub status: String,
    pub conclusion: Option<String>,
    pub external_id: String,
    pub details_url: String,
    pub title: String,
    pub summary: String,
    pub text: String,
    pub annotations: Vec<Value>,
    pub buttons: Vec<Button>,
    pub started_at: Timestamp,
    pub completed_at: Option<Timestamp>,
    listed_from: Timestamp,
}

#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
pub struct Button {
    pub label: String,
    pub description: String,
    pub identifier: String,
}

impl CheckRun {
    /// The conclusion, or until there is one the status.
    pub fn state(&self) -> &str {
        self.conclusion.as_deref().unwrap_or(&self.status)
    }

    /// Whether it satisfies a branch rule.
    pub fn is_green(&self) -> bool {
        matches!(self.state(), "success" | "neutral" | "skipped")
    }

    fn apply(&mut self, body: &Value, now: Timestamp) {
        let output = &body["output"];
        for (field, value) in [
            (&mut self.name, &body["name"]),
            (&mut self.external_id, &body["external_id"]),
            (&mut self.details_url, &body["details_url"]),
            (&mut self.title, &output["title"]),
            (&mut self.summary, &output["summary"]),
            (&mut self.text, &output["text"]),
        ] {
            if let Some(text) = value.as_str() {
                text.clone_into(field);
            }
        }
        self.annotations.extend(output["annotations"].as_array().into_iter().flatten().cloned());
        if let Some(buttons) = body.get("actions") {
            self.buttons = Vec::deserialize(buttons).unwrap();
        }
        let time = |field: &str| body[field].as_str().map(|time| time.parse().unwrap());
        self.started_at = time("started_at").unwrap_or(self.started_at);
        if let Some(conclusion) = body["conclusion"].as_str() {
            self.status = "completed".to_owned();
            self.conclusion = Some(conclusion.to_owned());
            self.completed_at = time("completed_at").or(Some(now));
        } else if let (Some(status), None) = (body["status"].as_str(), &self.conclusion) {
            self.status = status.to_owned();
        }
    }
}

impl Scope<'_> {
    /// A fork's pull requests and branch are not named in it.
    fn suite_json(&self, sha: &str) -> Value {
        let pulls: Vec<_> = (self.repo.pulls.values())
            .filter(|pull| pull.head == sha && !pull.fork && pull.closed_at.is_none())
            .collect();
        let repo = json!({ "id": self.repo.id });
        let listed = pulls.iter().map(|pull| {
            json!({
                "number": pull.number,
                "head": { "ref": pull.branch, "sha": pull.head, "repo": repo },
                "base": { "ref": pull.base, "sha": pull.base_sha, "repo": repo },
            })
        });
        json!({
            "id": u64::from_str_radix(&sha[..9], 16).unwrap(),
            "head_sha": sha,
            "head_branch": pulls.first().map(|pull| &pull.branch),
            "pull_requests": listed.collect::<Value>(),
            "app": self.site.app_json(),
        })
    }

    fn check_json(&self, check: &CheckRun) -> Value {
        let suite = self.suite_json(&check.head_sha);
        let or_null = |text: &str| (!text.is_empty()).then(|| text.to_owned());
        json!({
            "id": check.id,
            "name": check.name,
            "head_sha": check.head_sha,
            "external_id": check.external_id,
            "url": format!("{}/check-runs/{}", self.api_url(), check.id),
            "html_url": format!("{}/runs/{}", self.html_url(), check.id),
            "details_url": or_null(&check.details_url),
            "status": check.status,
            "conclusion": check.conclusion,
            "started_at": check.started_at,
            "completed_at": check.completed_at,
            "output": {
                "title": or_null(&check.title),
                "summary": or_null(&check.summary),
                "text": or_null(&check.text),
                "annotations_count": check.annotations.len(),
            },
            "app": suite["app"],
            "pull_requests": suite["pull_requests"],
            "check_suite": suite,
        })
    }

    pub fn create_check(&mut self, call: &Call) -> Handled {
        call.text("name")?;
        let sha = call.text("head_sha")?;
        require(self.commit_named(sha)? == sha, format!("No commit found for SHA: {sha}"))?;
        check_limits::validate(&call.body)?;
        let id = self.add_check(sha);
        self.write_check(id, &call.body, true);
        Ok(Reply::json(201, &self.check_json(&self.repo.checks[&id])))
    }

    pub fn update_check(&mut self, id: u64, call: &Call) -> Handled {
        found(self.repo.checks.get(&id))?;
        check_limits::validate(&call.body)?;
        self.write_check(id, &call.body, false);
        self.get_check(id)
    }

    pub fn get_check(&self, id: u64) -> Handled {
        ok(self.check_json(found(self.repo.checks.get(&id))?))
    }

    pub fn list_checks(&self, commit: &str, call: &Call) -> Handled {
        let sha = self.commit_named(commit)?;
        let checks = (self.repo.checks.values().rev())
            .filter(|check| check.head_sha == sha && check.listed_from <= self.site.now())
            .filter(|check| call.admits("check_name", &check.name))
            .filter(|_| call.admits("app_id", &APP_ID.to_string()));
        require(
            call.param("filter") == Some("all"),
            "The fake lists check runs only with filter=all",
        )?;
        call.counted_page("check_runs", checks.map(|check| self.check_json(check)))
    }

    fn add_check(&mut self, sha: &str) -> u64 {
        let id = self.site.next_id("check run", 7_000_000_001);
        let check = CheckRun {
            id,
            head_sha: sha.to_owned(),
            status: "queued".to_owned(),
            started_at: self.site.now(),
            listed_from: self.site.listed_from(),
            ..CheckRun::default()
        };
        self.repo.checks.insert(id, check);
        id
    }

    fn write_check(&mut self, id: u64, body: &Value, is_new: bool) {
        let check = self.repo.checks.get_mut(&id).unwrap();
        check.apply(body, self.site.now());
        self.repo.check_history.push(check.clone());
        if is_new {
            self.emit_check(id, BOT, json!({ "action": "created" }));
        }
        if body.get("conclusion").is_some() {
            self.emit_check(id, BOT, json!({ "action": "completed" }));
        }
    }

    fn emit_check(&mut self, id: u64, sender: &str, mut event: Value) {
        event["check_run"] = self.check_json(&self.repo.checks[&id]);
        self.emit("check_run", sender, event);
    }
}

impl Repo {
    /// The App's check runs that count on a commit, by name.
    pub fn checks(&self, commit: &str) -> Vec<CheckRun> {
        let named = self.all_checks(commit).into_iter().map(|check| (check.name.clone(), check));
        let mut newest = BTreeMap::new();
        newest.extend(named);
        newest.into_values().collect()
    }

    /// Those that newer ones have replaced too, oldest first.
    pub fn all_checks(&self, commit: &str) -> Vec<CheckRun> {
        let sha = self.sha(commit);
        self.with(|scope| {
            scope.repo.checks.values().filter(|check| check.head_sha == sha).cloned().collect()
        })
    }

    pub fn find_check(&self, commit: &str, name: &str) -> Option<CheckRun> {
        self.checks(commit).into_iter().find(|check| check.name == name)
    }

    #[track_caller]
    pub fn check(&self, commit: &str, name: &str) -> CheckRun {
        let Some(check) = self.find_check(commit, name) else {
            let names: Vec<_> = self.checks(commit).into_iter().map(|check| check.name).collect();
            panic!("no check `{name}` on {commit}, only {names:?}");
        };
        check
    }

    /// A check run as it stood after each of the App's writes, oldest first.
    pub fn check_history(&self) -> Vec<CheckRun> {
        self.with(|scope| scope.repo.check_history.clone())
    }

    /// GitHub's own Re-run, which leaves the check run as it is.
    pub fn rerun_check(&self, login: &str, check: &CheckRun) {
        self.with(|scope| scope.emit_check(check.id, login, json!({ "action": "rerequested" })));
    }

    pub fn rerun_suite(&self, login: &str, commit: &str) {
        let sha = self.sha(commit);
        self.with(|scope| {
            let state = json!({ "status": "queued", "conclusion": null });
            let suite = merged(scope.suite_json(&sha), state);
            let event = json!({ "action": "rerequested", "check_suite": suite });
            scope.emit("check_suite", login, event);
        });
    }
}

impl Pr {
    /// On the present head, as is `checks`.
    #[track_caller]
    pub fn check(&self, name: &str) -> CheckRun {
        self.repo.check(&self.head(), name)
    }

    pub fn checks(&self) -> Vec<CheckRun> {
        self.repo.checks(&self.head())
    }

    /// Presses the button with this label.
    pub fn press(&self, login: &str, check: &str, button: &str) {
        let check = self.check(check);
        let found = check.buttons.iter().find(|it| it.label == button);
        let button = found.unwrap_or_else(|| panic!("no `{button}` in {:?}", check.buttons));
        assert_eq!(check.status, "completed", "buttons show once a check run has completed");
        let pressed = json!({ "identifier": button.identifier });
        let event = json!({ "action": "requested_action", "requested_action": pressed });
        self.repo.with(|scope| scope.emit_check(check.id, login, event));
    }
}
