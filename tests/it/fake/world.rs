//! All that the fake knows, under one lock.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use jiff::Timestamp;
use proofgate::internals::Clock;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::{
    apps::{App, Installed},
    auth::Token,
    faults::{Faults, Request},
    manifests::Registration,
    repos::Repository,
    webhooks::Webhooks,
};

pub struct World {
    pub site: Site,
    pub repos: BTreeMap<u64, Repository>,
}

/// What belongs to no one repository.
pub struct Site {
    pub clock: Clock,
    pub url: String,
    pub storage_url: String,
    pub dir: TempDir,
    pub app: App,
    pub registrations: Vec<Registration>,
    pub installations: BTreeMap<u64, Installed>,
    pub tokens: BTreeMap<String, Token>,
    pub git_token_lag: Duration,
    pub web_flow: super::oauth::WebFlow,
    pub webhooks: Webhooks,
    pub requests: Vec<Request>,
    pub git_down: bool,
    pub has_no_secondary_limits: bool,
    /// The statuses with which the next requests of git are refused.
    pub git_refusals: Vec<u16>,
    pub list_lag: Duration,
    pub bare_dispatch: bool,
    pub enterprise: Option<super::enterprise::Enterprise>,
    pub bare_branches: bool,
    pub private_mode: bool,
    pub ids: BTreeMap<&'static str, u64>,
}

/// One repository and its surroundings: where nearly everything happens.
pub struct Scope<'a> {
    pub site: &'a mut Site,
    pub repo: &'a mut Repository,
}

#[derive(Clone)]
pub struct Shared {
    world: Arc<Mutex<World>>,
    /// Outside the lock, so that a fault hook may use story methods.
    pub faults: Arc<Faults>,
}

impl Shared {
    pub fn new(site: Site) -> Self {
        let world = World { site, repos: BTreeMap::new() };
        Self { world: Arc::new(Mutex::new(world)), faults: Arc::default() }
    }

    pub fn lock(&self) -> MutexGuard<'_, World> {
        self.world.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl World {
    pub fn scope(&mut self, repo: u64) -> Scope<'_> {
        Scope { site: &mut self.site, repo: self.repos.get_mut(&repo).expect("a known repository") }
    }

    /// By its present name, or else by a former one.
    pub fn find(&self, name: &str) -> Option<&Repository> {
        let live = || self.repos.values().filter(|repo| !repo.deleted);
        live()
            .find(|repo| repo.name.eq_ignore_ascii_case(name))
            .or_else(|| live().find(|repo| repo.former_names.iter().any(|old| old == name)))
    }
}

impl Site {
    pub fn now(&self) -> Timestamp {
        Timestamp::from_second(self.clock.now().as_second()).unwrap()
    }

    pub fn api_url(&self) -> String {
        format!("{}/api/v3", self.url)
    }

    /// Each kind counts by itself, so that one more request does not renumber everything else.
    pub fn next_id(&mut self, kind: &'static str, first: u64) -> u64 {
        *self.ids.entry(kind).and_modify(|id| *id += 1).or_insert(first)
    }

    /// When something that is made now starts to appear in lists.
    pub fn listed_from(&self) -> Timestamp {
        self.now() + self.list_lag
    }
}

pub fn user_json(login: &str) -> Value {
    let id = login.bytes().fold(7_u32, |id, byte| id.wrapping_mul(31).wrapping_add(byte.into()));
    let kind = if login.ends_with("[bot]") { "Bot" } else { "User" };
    json!({ "login": login, "id": id, "type": kind, "site_admin": false })
}
