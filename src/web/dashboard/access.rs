//! Who may see a repository. GitHub decides, and access is refused while GitHub does not answer.

use std::{
    collections::HashMap,
    hash::Hash,
    sync::{Arc, Mutex},
    time::Duration,
};

use jiff::Timestamp;
use tokio::sync::OnceCell;

use crate::{
    engine::Engine,
    github::{CollaboratorPermission, QuotaPriority, found},
    model::{RepoId, UserAccount, UserId},
    store::ServedRepo,
};

/// How long an answer from GitHub is cached.
pub const RECHECK_AFTER: Duration = Duration::from_secs(30);

/// The most lookups of visibility, and of permissions, in each [`RECHECK_AFTER`]. Visitors must not
/// use up the rate limit that checks depend on.
const MAX_LOOKUPS: usize = 150;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum VisitorRights {
    None,
    Read,
    Write,
}

/// GitHub could not be asked.
#[derive(Debug, Clone, Copy)]
pub struct AccessUnknown;

type LookupResult<T> = Result<T, AccessUnknown>;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Visibility {
    Public,
    /// Public on a GitHub that shows nothing without sign-in.
    SignedIn,
    Private,
    /// Deleted, moved to an owner that is not served, or its name is another repository's now.
    Gone,
}

#[derive(Default)]
pub struct AccessCache {
    visibility: LookupCache<RepoId, Visibility>,
    permissions: LookupCache<(RepoId, UserId, bool), CollaboratorPermission>,
}

impl AccessCache {
    /// Fails only for a repository last known to be public, so a failure reveals no private one.
    pub async fn rights(
        &self,
        engine: &Engine,
        repo: &ServedRepo,
        account: Option<&UserAccount>,
    ) -> LookupResult<VisitorRights> {
        if !engine.settings.serves(repo.name.owner()) || (repo.private && account.is_none()) {
            return Ok(VisitorRights::None);
        }
        let now = engine.clock.now();
        let is_public =
            match self.visibility.get(repo.id, now, fetch_visibility(engine, repo)).await {
                Ok(Visibility::Gone) => return Ok(VisitorRights::None),
                // A webhook that made the repository private counts at once, whatever is cached.
                Ok(_) if repo.private => false,
                Err(AccessUnknown) if repo.private => return Ok(VisitorRights::None),
                Ok(Visibility::SignedIn) => account.is_some(),
                answer => answer? == Visibility::Public,
            };
        let granted = match account {
            Some(account) => {
                let lookup = fetch_permission(engine, repo, account);
                // A permission cached while the repository was public is void once it is private.
                let key = (repo.id, account.id, is_public);
                self.permissions.get(key, now, lookup).await
            }
            None => Ok(CollaboratorPermission::None),
        };
        Ok(match granted {
            Ok(CollaboratorPermission::Admin | CollaboratorPermission::Write) => {
                VisitorRights::Write
            }
            Ok(CollaboratorPermission::Read) => VisitorRights::Read,
            Ok(CollaboratorPermission::None) | Err(AccessUnknown) if is_public => {
                VisitorRights::Read
            }
            Ok(CollaboratorPermission::None) | Err(AccessUnknown) => VisitorRights::None,
        })
    }
}

/// Asks GitHub without the cache, as is needed before every action.
pub async fn may_write(
    engine: &Engine,
    repo: &ServedRepo,
    account: &UserAccount,
) -> LookupResult<bool> {
    Ok(fetch_permission(engine, repo, account).await?.role().is_some())
}

async fn fetch_visibility(engine: &Engine, repo: &ServedRepo) -> LookupResult<Visibility> {
    let answer = found(engine.api(repo).paced(QuotaPriority::Background).repository().await);
    let Some(current) = answer.map_err(|error| lookup_failed(repo, &error))? else {
        return Ok(Visibility::Gone);
    };
    if current.id != repo.id || !engine.settings.serves(current.full_name.owner()) {
        return Ok(Visibility::Gone);
    }
    if current.private != Some(false) {
        return Ok(Visibility::Private);
    }
    if engine.settings.public_pages || engine.settings.is_github_com() {
        return Ok(Visibility::Public);
    }
    match engine.github.shows_to_anyone(&repo.name).await {
        Ok(true) => Ok(Visibility::Public),
        Ok(false) => Ok(Visibility::SignedIn),
        Err(error) => Err(lookup_failed(repo, &error)),
    }
}

async fn fetch_permission(
    engine: &Engine,
    repo: &ServedRepo,
    account: &UserAccount,
) -> LookupResult<CollaboratorPermission> {
    let answer = engine.api(repo).paced(QuotaPriority::Background).permission_of(account).await;
    answer.map_err(|error| lookup_failed(repo, &error))
}

fn lookup_failed(repo: &ServedRepo, error: &crate::github::Error) -> AccessUnknown {
    tracing::warn!(repo = %repo.name, %error, "cannot ask who may see the dashboard");
    AccessUnknown
}

/// Caches lookups, failed ones too, and limits their number. All entries expire together, which
/// resets the limit. Concurrent callers with the same key share one lookup.
struct LookupCache<K, V>(Mutex<CachePeriod<K, V>>);

struct CachePeriod<K, V> {
    start: Timestamp,
    answers: HashMap<K, Arc<OnceCell<LookupResult<V>>>>,
}

impl<K, V> Default for LookupCache<K, V> {
    fn default() -> Self {
        Self(Mutex::new(CachePeriod { start: Timestamp::UNIX_EPOCH, answers: HashMap::new() }))
    }
}

impl<K: Eq + Hash, V: Copy> LookupCache<K, V> {
    async fn get(
        &self,
        key: K,
        now: Timestamp,
        ask: impl Future<Output = LookupResult<V>>,
    ) -> LookupResult<V> {
        *self.cell_for(key, now)?.get_or_init(|| ask).await
    }

    fn cell_for(&self, key: K, now: Timestamp) -> LookupResult<Arc<OnceCell<LookupResult<V>>>> {
        let mut period = self.0.lock().expect("no panic under this lock");
        if now.duration_since(period.start).unsigned_abs() >= RECHECK_AFTER {
            *period = CachePeriod { start: now, answers: HashMap::new() };
        }
        if period.answers.len() >= MAX_LOOKUPS && !period.answers.contains_key(&key) {
            return Err(AccessUnknown);
        }
        Ok(period.answers.entry(key).or_default().clone())
    }
}
