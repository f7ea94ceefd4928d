//! Repositories: their names, who may do what in them, and their branch rules.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde_json::{Value, json};

use super::{
    CheckRun, Comment, Commit, GitHub,
    apps::organization_json,
    artifacts::Stored,
    commits::init_bare,
    exchange::{Call, Handled, merged, ok, refuse},
    pulls::Pull,
    runs::WorkflowRun,
    world::{Scope, Shared, user_json},
};

/// An admin of every repository, who acts where a story names nobody.
pub const MAINTAINER: &str = "maintainer";

/// A check's name, and the App that it must come from.
type Required = (String, Option<u64>);

pub struct Repository {
    pub id: u64,
    pub name: String,
    pub former_names: Vec<String>,
    pub default_branch: String,
    pub private: bool,
    pub deleted: bool,
    pub archived: bool,
    pub has_pull_requests: bool,
    pub created_at: Timestamp,
    pub pushed_at: Timestamp,
    pub installation: Option<u64>,
    pub git: git2::Repository,
    pub roles: BTreeMap<String, String>,
    pub rulesets: BTreeMap<String, Vec<Required>>,
    pub protections: BTreeMap<String, Vec<Required>>,
    pub pulls: BTreeMap<u64, Pull>,
    pub queue_tips: BTreeMap<String, Vec<String>>,
    pub checks: BTreeMap<u64, CheckRun>,
    pub check_history: Vec<CheckRun>,
    pub comments: BTreeMap<u64, Comment>,
    pub disabled_workflows: Vec<String>,
    pub workflow_ids: BTreeMap<String, u64>,
    pub runs: BTreeMap<u64, WorkflowRun>,
    pub artifacts: BTreeMap<u64, Stored>,
}

impl Repository {
    pub fn owner(&self) -> &str {
        self.name.split_once('/').expect("a name is OWNER/REPO").0
    }

    fn role(&self, login: &str) -> &str {
        self.roles.get(login).map_or(if self.private { "none" } else { "read" }, String::as_str)
    }

    pub fn permission(&self, login: &str) -> &str {
        match self.role(login) {
            "maintain" => "write",
            "triage" => "read",
            role => role,
        }
    }

    pub fn is_visible_to(&self, login: &str) -> bool {
        self.permission(login) != "none"
    }

    pub fn brief_json(&self) -> Value {
        json!({
            "id": self.id,
            "name": self.name[self.owner().len() + 1..],
            "full_name": self.name,
            "private": self.private,
        })
    }
}

impl Scope<'_> {
    pub fn html_url(&self) -> String {
        format!("{}/{}", self.site.url, self.repo.name)
    }

    pub fn api_url(&self) -> String {
        format!("{}/repos/{}", self.site.api_url(), self.repo.name)
    }

    pub fn repo_json(&self) -> Value {
        let details = json!({
            "owner": organization_json(self.repo.owner()),
            "visibility": if self.repo.private { "private" } else { "public" },
            "fork": false,
            "archived": self.repo.archived,
            "has_pull_requests": self.repo.has_pull_requests,
            "disabled": false,
            "default_branch": self.repo.default_branch,
            "url": self.api_url(),
            "html_url": self.html_url(),
            "clone_url": format!("{}.git", self.html_url()),
            "created_at": self.repo.created_at,
            "pushed_at": self.repo.pushed_at,
        });
        merged(self.repo.brief_json(), details)
    }

    pub fn get_permission(&self, login: &str) -> Handled {
        if login == "ghost" {
            return refuse(404, "ghost is not a user");
        }
        let (permission, role) = (self.repo.permission(login), self.repo.role(login));
        ok(json!({ "permission": permission, "role_name": role, "user": user_json(login) }))
    }

    pub fn get_rules(&self, branch: &str, call: &Call) -> Handled {
        call.page(self.repo.rulesets.get(branch).map(|required| {
            let checks = required.iter().map(|(name, app)| match app {
                Some(app) => json!({ "context": name, "integration_id": app }),
                None => json!({ "context": name }),
            });
            json!({
                "type": "required_status_checks",
                "parameters": {
                    "strict_required_status_checks_policy": false,
                    "required_status_checks": checks.collect::<Value>(),
                },
                "ruleset_source_type": "Repository",
                "ruleset_source": self.repo.name,
                "ruleset_id": 1,
            })
        }))
    }

    pub fn branch_json(&self, name: &str) -> Option<Value> {
        let classic = self.repo.protections.get(name);
        let protected = classic.is_some() || self.repo.rulesets.contains_key(name);
        let mut protection = json!({ "enabled": classic.is_some() });
        if !self.site.bare_branches {
            let checks = classic.into_iter().flatten();
            let checks = checks.map(|(name, app)| json!({ "context": name, "app_id": app }));
            let level = if classic.is_some() { "everyone" } else { "off" };
            protection["required_status_checks"] =
                json!({ "enforcement_level": level, "checks": checks.collect::<Value>() });
        }
        let commit = json!({ "sha": self.repo.tip(name)? });
        Some(
            json!({ "name": name, "commit": commit, "protected": protected, "protection": protection }),
        )
    }

    pub fn list_branches(&self, call: &Call) -> Handled {
        let refs = self.repo.refs();
        let all =
            refs.keys().filter_map(|name| self.branch_json(name.strip_prefix("refs/heads/")?));
        call.page(all.filter(|branch| call.admits("protected", &branch["protected"].to_string())))
    }

    pub fn get_protection(&self, branch: &str) -> Handled {
        let Some(required) = self.repo.protections.get(branch) else {
            return refuse(404, "Branch not protected");
        };
        let names: Vec<_> = required.iter().map(|(name, _)| name).collect();
        let checks = required.iter().map(|(name, app)| json!({ "context": name, "app_id": app }));
        ok(json!({ "strict": false, "contexts": names, "checks": checks.collect::<Value>() }))
    }
}

impl GitHub {
    /// From now on, a branch's summary does not show what classic protection requires.
    pub fn hide_protection(&self) {
        self.shared.lock().site.bare_branches = true;
    }

    /// An Enterprise Server's private mode: nothing is shown without sign-in.
    pub fn enter_private_mode(&self) {
        self.shared.lock().site.private_mode = true;
    }

    /// A public repository `OWNER/REPO` whose `main` holds a README. The App is not yet installed.
    pub fn create_repo(&self, name: &str) -> Repo {
        let mut world = self.shared.lock();
        let id = world.site.next_id("repository", 1001);
        let repository = Repository {
            id,
            name: name.to_owned(),
            former_names: Vec::new(),
            default_branch: "main".to_owned(),
            private: false,
            deleted: false,
            archived: false,
            has_pull_requests: true,
            created_at: world.site.now(),
            pushed_at: world.site.now(),
            installation: None,
            git: init_bare(&world.site.dir.path().join(id.to_string())),
            roles: [(MAINTAINER.to_owned(), "admin".to_owned())].into(),
            rulesets: BTreeMap::new(),
            protections: BTreeMap::new(),
            pulls: BTreeMap::new(),
            queue_tips: BTreeMap::new(),
            checks: BTreeMap::new(),
            check_history: Vec::new(),
            comments: BTreeMap::new(),
            disabled_workflows: Vec::new(),
            workflow_ids: BTreeMap::new(),
            runs: BTreeMap::new(),
            artifacts: BTreeMap::new(),
        };
        world.repos.insert(id, repository);
        let mut scope = world.scope(id);
        let first = Commit::new().write("README.md", "# Sample\n").create(&scope.repo.git, None);
        scope.update_ref("refs/heads/main", Some(&first));
        Repo { shared: self.shared.clone(), id }
    }
}

#[derive(Clone)]
pub struct Repo {
    pub(super) shared: Shared,
    pub id: u64,
}

impl Repo {
    pub(super) fn with<T>(&self, act: impl FnOnce(&mut Scope) -> T) -> T {
        act(&mut self.shared.lock().scope(self.id))
    }

    pub fn name(&self) -> String {
        self.with(|scope| scope.repo.name.clone())
    }

    pub fn clone_url(&self) -> String {
        self.with(|scope| format!("{}.git", scope.html_url()))
    }

    /// `admin`, `maintain`, `write`, `triage`, `read` or `none`. `maintainer` is an admin already.
    pub fn grant(&self, login: &str, role: &str) {
        self.with(|scope| scope.repo.roles.insert(login.to_owned(), role.to_owned()));
    }

    pub fn rename(&self, name: &str) {
        self.with(|scope| {
            let from = scope.repo.brief_json()["name"].take();
            let former = std::mem::replace(&mut scope.repo.name, name.to_owned());
            scope.repo.former_names.push(former);
            let changes = json!({ "repository": { "name": { "from": from } } });
            scope.emit(
                "repository",
                MAINTAINER,
                json!({ "action": "renamed", "changes": changes }),
            );
        });
    }

    pub fn set_private(&self, private: bool) {
        self.with(|scope| {
            scope.repo.private = private;
            let action = if private { "privatized" } else { "publicized" };
            scope.emit("repository", MAINTAINER, json!({ "action": action }));
        });
    }

    pub fn set_archived(&self, archived: bool) {
        self.with(|scope| {
            scope.repo.archived = archived;
            let action = if archived { "archived" } else { "unarchived" };
            scope.emit("repository", MAINTAINER, json!({ "action": action }));
        });
    }

    /// While they are off, the API shows none of the pull requests that exist.
    pub fn set_has_pull_requests(&self, has: bool) {
        self.with(|scope| scope.repo.has_pull_requests = has);
    }

    /// As if nothing had been pushed yet.
    pub fn empty(&self) {
        self.with(|it| it.repo.refs().keys().for_each(|name| it.repo.write_ref(name, None)));
    }

    pub fn delete(&self) {
        self.with(|scope| {
            scope.emit("repository", MAINTAINER, json!({ "action": "deleted" }));
            scope.repo.deleted = true;
        });
        self.uninstall();
    }

    /// Only its state shows it.
    pub fn disable_workflow(&self, file: &str) {
        self.with(|scope| scope.repo.disabled_workflows.push(file.into()));
    }

    /// Requires a check through a ruleset, from one App or from any.
    pub fn require_check(&self, branch: &str, name: &str, app: Option<u64>) {
        self.with(|it| it.repo.rulesets.entry(branch.into()).or_default().push((name.into(), app)));
    }

    /// The same through classic protection.
    pub fn protect(&self, branch: &str, name: &str, app: Option<u64>) {
        self.with(|scope| {
            scope.repo.protections.entry(branch.into()).or_default().push((name.into(), app));
        });
    }
}
