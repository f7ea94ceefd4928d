//! The App and its installations.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde_json::{Value, json};

use super::{
    GitHub, Repo,
    auth::Caller,
    exchange::{Call, Handled, merged, refuse},
    quota::Quota,
    repos::MAINTAINER,
    world::{Shared, Site, World, user_json},
};

pub const APP_ID: u64 = 4242;
pub const CLIENT_ID: &str = "Iv23proofgate";
/// The login under which the App writes.
pub const BOT: &str = "proofgate[bot]";

#[derive(Clone)]
pub struct App {
    pub permissions: BTreeMap<String, String>,
    pub events: BTreeSet<String>,
}

impl Default for App {
    fn default() -> Self {
        let reads = ["contents", "issues", "merge_queues", "metadata"].map(|name| (name, "read"));
        let writes = ["actions", "checks", "pull_requests"].map(|name| (name, "write"));
        let events = "check_run check_suite issue_comment merge_group pull_request push repository workflow_run";
        let permissions = reads.into_iter().chain(writes);
        Self {
            permissions: permissions.map(|(name, level)| (name.into(), level.into())).collect(),
            events: events.split(' ').map(String::from).collect(),
        }
    }
}

pub struct Installed {
    pub id: u64,
    pub owner: String,
    /// As it was when the owner agreed to it.
    pub app: App,
    pub created_at: Timestamp,
    pub suspended_at: Option<Timestamp>,
    pub quota: Quota,
}

impl Installed {
    pub fn require_active(&self) -> Handled<()> {
        self.suspended_at.map_or(Ok(()), |_| refuse(403, "This installation has been suspended"))
    }

    pub fn json(&self) -> Value {
        json!({
            "id": self.id,
            "app_id": APP_ID,
            "app_slug": "proofgate",
            "account": organization_json(&self.owner),
            "target_type": "Organization",
            "repository_selection": "selected",
            "permissions": self.app.permissions,
            "events": self.app.events,
            "created_at": self.created_at,
            "updated_at": self.created_at,
            "suspended_at": self.suspended_at,
            "suspended_by": self.suspended_at.map(|_| user_json(MAINTAINER)),
        })
    }
}

pub fn organization_json(login: &str) -> Value {
    merged(user_json(login), json!({ "type": "Organization" }))
}

impl Site {
    pub fn installed(&mut self, id: u64) -> &mut Installed {
        self.installations.get_mut(&id).expect("the App is installed")
    }

    pub fn app_json(&self) -> Value {
        json!({
            "id": APP_ID,
            "client_id": CLIENT_ID,
            "slug": "proofgate",
            "name": "Proofgate",
            "owner": organization_json("acme"),
            "html_url": format!("{}/apps/proofgate", self.url),
            "permissions": self.app.permissions,
            "events": self.app.events,
        })
    }

    fn emit_installation(&mut self, id: u64, event: &str, fields: Value) {
        let common =
            json!({ "installation": self.installed(id).json(), "sender": user_json(MAINTAINER) });
        self.emit(event, merged(common, fields));
    }

    fn emit_selection(&mut self, id: u64, action: &str, repo: Value) {
        let mut fields = json!({
            "action": action,
            "repository_selection": "selected",
            "repositories_added": [],
            "repositories_removed": [],
        });
        fields[format!("repositories_{action}")] = json!([repo]);
        self.emit_installation(id, "installation_repositories", fields);
    }
}

impl World {
    fn repos_of(&self, installation: u64) -> Vec<u64> {
        let covered = self.repos.values().filter(|repo| repo.installation == Some(installation));
        covered.map(|repo| repo.id).collect()
    }

    pub fn list_repositories(&mut self, installation: u64, call: &Call) -> Handled {
        let repos = self.repos_of(installation).into_iter().map(|id| self.scope(id).repo_json());
        call.counted_page("repositories", repos)
    }

    fn announce(&mut self, installation: u64, action: &str) {
        let repos = self.repos_of(installation);
        let repos: Vec<_> = repos.iter().map(|id| self.repos[id].brief_json()).collect();
        let fields = json!({ "action": action, "repositories": repos });
        self.site.emit_installation(installation, "installation", fields);
    }
}

impl GitHub {
    /// Changes the permissions and events of the App, for installations made from now on.
    pub fn edit_app(&self, edit: impl FnOnce(&mut App)) {
        edit(&mut self.shared.lock().site.app);
    }
}

impl Repo {
    /// Installs the App for the owner, or adds this repository to the owner's installation.
    pub fn install(&self) -> Installation {
        let mut world = self.shared.lock();
        let scope = world.scope(self.id);
        let (site, owner) = (scope.site, scope.repo.owner().to_owned());
        let existing = site.installations.values().find(|it| it.owner == owner).map(|it| it.id);
        let id = existing.unwrap_or_else(|| site.next_id("installation", 501));
        scope.repo.installation = Some(id);
        if existing.is_some() {
            site.emit_selection(id, "added", scope.repo.brief_json());
        } else {
            let (app, created_at, quota) = (site.app.clone(), site.now(), Quota::default());
            let installed = Installed { id, owner, app, created_at, suspended_at: None, quota };
            site.installations.insert(id, installed);
            world.announce(id, "created");
        }
        Installation { shared: self.shared.clone(), id }
    }

    pub fn installation(&self) -> Installation {
        let id = self.with(|scope| scope.repo.installation).expect("the App is installed");
        Installation { shared: self.shared.clone(), id }
    }

    /// Takes this repository out of its installation.
    pub fn uninstall(&self) {
        self.with(|scope| {
            if let Some(id) = scope.repo.installation.take() {
                scope.site.emit_selection(id, "removed", scope.repo.brief_json());
            }
        });
    }
}

#[derive(Clone)]
pub struct Installation {
    pub(super) shared: Shared,
    pub id: u64,
}

impl Installation {
    pub fn token(&self) -> String {
        self.shared.lock().site.issue(Caller::Installation(self.id))
    }

    /// The owner agrees to a further permission.
    pub fn grant(&self, permission: &str, level: &str) {
        let mut world = self.shared.lock();
        world.site.installed(self.id).app.permissions.insert(permission.into(), level.into());
    }

    pub fn suspend(&self) {
        let mut world = self.shared.lock();
        world.site.installed(self.id).suspended_at = Some(world.site.now());
        world.announce(self.id, "suspend");
    }

    pub fn unsuspend(&self) {
        let mut world = self.shared.lock();
        world.site.installed(self.id).suspended_at = None;
        world.announce(self.id, "unsuspend");
    }
}
