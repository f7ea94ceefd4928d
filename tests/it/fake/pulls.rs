//! Pull requests.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::{
    Commit, Mergeability, Repo,
    exchange::{Call, Handled, found, merged, ok},
    previews::Preview,
    world::{Scope, user_json},
};

/// How a pull request is opened.
#[derive(Debug, Clone, Default)]
pub struct NewPr {
    branch: String,
    base: Option<String>,
    /// The branch at the bottom of its stack.
    trunk: Option<String>,
    author: String,
    fork: bool,
    draft: bool,
    mergeability: Mergeability,
}

impl From<&str> for NewPr {
    /// From this branch of the repository itself, to the default branch.
    fn from(branch: &str) -> Self {
        Self { branch: branch.to_owned(), author: "author".to_owned(), ..Self::default() }
    }
}

impl NewPr {
    pub fn base(self, branch: &str) -> Self {
        Self { base: Some(branch.to_owned()), ..self }
    }

    /// From this person's fork. Only `refs/pull/N/*` reach its commits.
    pub fn fork(self, login: &str) -> Self {
        Self { fork: true, author: login.to_owned(), ..self }
    }

    pub fn draft(self) -> Self {
        Self { draft: true, ..self }
    }

    pub fn stacked_on(self, below: &Pr) -> Self {
        let (branch, trunk) = below.with(|pull| {
            (pull.branch.clone(), pull.trunk.clone().unwrap_or_else(|| pull.base.clone()))
        });
        Self { base: Some(branch), trunk: Some(trunk), ..self }
    }

    pub fn mergeability(self, mergeability: Mergeability) -> Self {
        Self { mergeability, ..self }
    }
}

pub struct Pull {
    pub number: u64,
    pub title: String,
    pub author: String,
    pub fork: bool,
    pub draft: bool,
    pub branch: String,
    pub head: String,
    pub base: String,
    /// The target's tip when the head or the target last changed.
    pub base_sha: String,
    pub labels: Vec<String>,
    pub trunk: Option<String>,
    pub preview: Preview,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
    pub closed_at: Option<Timestamp>,
    pub merged_as: Option<String>,
}

impl Pull {
    pub fn state(&self) -> &'static str {
        if self.closed_at.is_some() { "closed" } else { "open" }
    }
}

impl Scope<'_> {
    pub fn pull(&mut self, number: u64) -> &mut Pull {
        self.repo.pulls.get_mut(&number).expect("a known pull request")
    }

    /// As lists show it: without `mergeable` and `comments`.
    fn listed_pull_json(&self, pull: &Pull) -> Value {
        let mut head_repo = self.repo_json();
        if pull.fork {
            let owner = user_json(&pull.author);
            let name = format!("{}/{}", pull.author, head_repo["name"].as_str().unwrap());
            let fork =
                json!({ "id": owner["id"], "full_name": name, "fork": true, "owner": owner });
            head_repo = merged(head_repo, fork);
        }
        let side = |branch: &str, sha: &str, repo: Value| {
            let label = format!("{}:{branch}", repo["owner"]["login"].as_str().unwrap());
            json!({ "label": label, "ref": branch, "sha": sha, "user": repo["owner"], "repo": repo })
        };
        let stack =
            |trunk: &String| json!({ "base": { "ref": trunk, "sha": self.repo.tip(trunk) } });
        json!({
            "id": self.repo.id * 1_000_000 + pull.number,
            "number": pull.number,
            "url": format!("{}/pulls/{}", self.api_url(), pull.number),
            "html_url": format!("{}/pull/{}", self.html_url(), pull.number),
            "state": pull.state(),
            "locked": false,
            "title": pull.title,
            "body": null,
            "labels": pull.labels.iter().map(|name| label_json(name)).collect::<Value>(),
            "user": user_json(&pull.author),
            "author_association": "CONTRIBUTOR",
            "draft": pull.draft,
            "head": side(&pull.branch, &pull.head, head_repo),
            "base": side(&pull.base, &pull.base_sha, self.repo_json()),
            "stack": pull.trunk.as_ref().map(stack),
            "merge_commit_sha": pull.merged_as.as_ref().or(pull.preview.sha.as_ref()),
            "created_at": pull.created_at,
            "updated_at": pull.updated_at,
            "closed_at": pull.closed_at,
            "merged_at": pull.merged_as.as_ref().and(pull.closed_at),
        })
    }

    fn pull_json(&self, pull: &Pull) -> Value {
        let mergeable = pull.preview.mergeable().filter(|_| pull.closed_at.is_none());
        let details = json!({
            "merged": pull.merged_as.is_some(),
            "mergeable": mergeable,
            "mergeable_state": mergeable.map_or("unknown", |ok| if ok { "blocked" } else { "dirty" }),
            "comments": self.repo.comments_on(pull.number).count(),
        });
        merged(self.listed_pull_json(pull), details)
    }

    pub fn get_pull(&mut self, number: u64) -> Handled {
        found(self.repo.pulls.get(&number))?;
        self.refresh_preview(number);
        ok(self.pull_json(&self.repo.pulls[&number]))
    }

    pub fn list_pulls(&self, call: &Call) -> Handled {
        let state = call.param("state").unwrap_or("open");
        let mut pulls: Vec<_> = (self.repo.pulls.values())
            .filter(|pull| state == "all" || state == pull.state())
            .collect();
        let by_update = call.param("sort") == Some("updated");
        if by_update {
            pulls.sort_by_key(|pull| pull.updated_at);
        }
        if call.param("direction").map_or(!by_update, |direction| direction == "desc") {
            pulls.reverse();
        }
        call.page(pulls.into_iter().map(|pull| self.listed_pull_json(pull)))
    }

    /// Those that were merged as this commit, and the open ones whose head it is.
    pub fn pulls_of_commit(&self, sha: &str, call: &Call) -> Handled {
        let has_it = |pull: &&Pull| pull.merged_as.as_ref().unwrap_or(&pull.head) == sha;
        call.page(self.repo.pulls.values().filter(has_it).map(|pull| self.listed_pull_json(pull)))
    }

    /// Moves or closes the pull requests from a branch that was pushed or deleted.
    pub fn follow_branch(&mut self, branch: &str, tip: Option<&str>) {
        let affected: Vec<_> = (self.repo.pulls.values())
            .filter(|pull| !pull.fork && pull.branch == branch && pull.closed_at.is_none())
            .map(|pull| pull.number)
            .collect();
        for number in affected {
            match tip {
                Some(tip) => self.synchronize(number, tip),
                None => self.close_pull(number, None),
            }
        }
    }

    fn synchronize(&mut self, number: u64, head: &str) {
        let before = std::mem::replace(&mut self.pull(number).head, head.to_owned());
        self.pin(number);
        self.announce(number, "synchronize", json!({ "before": before, "after": head }));
    }

    /// Brings the refs, `base.sha` and the preview up to date with a new head or target.
    fn pin(&mut self, number: u64) {
        let pull = &self.repo.pulls[&number];
        self.repo.write_ref(&format!("refs/pull/{number}/head"), Some(&pull.head));
        self.pull(number).base_sha = self.repo.tip(&pull.base).expect("the target exists");
        self.rebuild_preview(number);
    }

    pub fn close_pull(&mut self, number: u64, merged_as: Option<String>) {
        self.pull(number).closed_at = Some(self.site.now());
        self.pull(number).merged_as = merged_as;
        self.repo.write_ref(&format!("refs/pull/{number}/merge"), None);
        self.announce(number, "closed", json!({}));
    }

    pub fn announce(&mut self, number: u64, action: &str, more: Value) {
        self.pull(number).updated_at = self.site.now();
        let pull = &self.repo.pulls[&number];
        let event =
            json!({ "action": action, "number": number, "pull_request": self.pull_json(pull) });
        self.emit("pull_request", &pull.author.clone(), merged(event, more));
    }
}

impl Repo {
    /// Makes the commit on top of the target and opens a pull request for it.
    pub fn open_pr(&self, new: impl Into<NewPr>, commit: Commit) -> Pr {
        let new = new.into();
        let head = self.commit(new.base.as_deref().unwrap_or("HEAD"), commit);
        self.open_pr_at(new, &head)
    }

    /// Opens a pull request whose head is a commit that exists.
    pub fn open_pr_at(&self, new: impl Into<NewPr>, head: &str) -> Pr {
        let (new, head) = (new.into(), self.sha(head));
        if !new.fork {
            self.force_push(&new.branch, &head);
        }
        self.with(|scope| {
            let number = scope.repo.pulls.len() as u64 + 1;
            let pull = Pull {
                number,
                labels: Vec::new(),
                title: format!("Work on {}", new.branch),
                author: new.author,
                fork: new.fork,
                draft: new.draft,
                branch: new.branch,
                head,
                base: new.base.unwrap_or_else(|| scope.repo.default_branch.clone()),
                base_sha: String::new(),
                trunk: new.trunk,
                preview: Preview::new(new.mergeability),
                created_at: scope.site.now(),
                updated_at: scope.site.now(),
                closed_at: None,
                merged_as: None,
            };
            scope.repo.pulls.insert(number, pull);
            scope.pin(number);
            scope.announce(number, "opened", json!({}));
            Pr { repo: self.clone(), number }
        })
    }
}

#[derive(Clone)]
pub struct Pr {
    pub repo: Repo,
    pub number: u64,
}

impl Pr {
    pub(super) fn with<T>(&self, act: impl FnOnce(&mut Pull) -> T) -> T {
        self.repo.with(|scope| act(scope.pull(self.number)))
    }

    pub fn head(&self) -> String {
        self.with(|pull| pull.head.clone())
    }

    pub fn push(&self, commit: Commit) -> String {
        let sha = self.repo.commit(&self.head(), commit);
        self.force_push(&sha);
        sha
    }

    pub fn force_push(&self, to: &str) {
        let sha = self.repo.sha(to);
        match self.with(|pull| (!pull.fork).then(|| pull.branch.clone())) {
            Some(branch) => self.repo.force_push(&branch, &sha),
            None => self.repo.with(|scope| scope.synchronize(self.number, &sha)),
        }
    }

    pub fn retarget(&self, base: &str) {
        self.repo.with(|scope| {
            let pull = scope.pull(self.number);
            let from = std::mem::replace(&mut pull.base, base.to_owned());
            let base = json!({ "ref": { "from": from }, "sha": { "from": pull.base_sha } });
            pull.trunk = None;
            scope.pin(self.number);
            scope.announce(self.number, "edited", json!({ "changes": { "base": base } }));
        });
    }

    pub fn edit_title(&self, title: &str) {
        let from = self.with(|pull| std::mem::replace(&mut pull.title, title.to_owned()));
        self.announce("edited", json!({ "changes": { "title": { "from": from } } }));
    }

    pub fn add_label(&self, name: &str) {
        self.with(|pull| pull.labels.push(name.into()));
        self.announce("labeled", json!({ "label": label_json(name) }));
    }

    pub fn remove_label(&self, name: &str) {
        self.with(|pull| pull.labels.retain(|label| label != name));
        self.announce("unlabeled", json!({ "label": label_json(name) }));
    }

    pub fn mark_ready(&self) {
        self.with(|pull| pull.draft = false);
        self.announce("ready_for_review", json!({}));
    }

    pub fn convert_to_draft(&self) {
        self.with(|pull| pull.draft = true);
        self.announce("converted_to_draft", json!({}));
    }

    pub fn close(&self) {
        self.repo.with(|scope| scope.close_pull(self.number, None));
    }

    /// The commit is on its target, or is about to be.
    pub fn close_as_merged(&self, commit: &str) {
        self.repo.with(|scope| scope.close_pull(self.number, Some(commit.into())));
    }

    pub fn reopen(&self) {
        self.with(|pull| pull.closed_at = None);
        self.repo.with(|scope| scope.pin(self.number));
        self.announce("reopened", json!({}));
    }

    fn announce(&self, action: &str, more: Value) {
        self.repo.with(|scope| scope.announce(self.number, action, more));
    }
}

fn label_json(name: &str) -> Value {
    json!({ "id": 1, "name": name, "color": "ffffff", "default": false, "description": null })
}
