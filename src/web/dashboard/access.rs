//! Who may see a repository. GitHub has the last word, and without its answer the door stays shut.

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

/// How long an answer of GitHub's stands.
pub const RECHECK_AFTER: Duration = Duration::from_secs(30);

/// Of each kind, in that time. Visitors must not use up the rate limit that checks depend on.
const MAX_QUESTIONS: usize = 150;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum VisitorRights {
    None,
    Read,
    Write,
}

/// GitHub could not be asked.
#[derive(Debug, Clone, Copy)]
pub struct AccessUnknown;

type Answer<T> = Result<T, AccessUnknown>;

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
    visibility: Memo<RepoId, Visibility>,
    permissions: Memo<(RepoId, UserId, bool), CollaboratorPermission>,
}

impl AccessCache {
    /// Fails only for a repository that was last known to be public, so that a failure tells nothing.
    pub async fn rights(
        &self,
        engine: &Engine,
        repo: &ServedRepo,
        account: Option<&UserAccount>,
    ) -> Answer<VisitorRights> {
        if !engine.settings.serves(repo.name.owner()) || (repo.private && account.is_none()) {
            return Ok(VisitorRights::None);
        }
        let now = engine.clock.now();
        let is_public = match self.visibility.get(repo.id, now, visibility(engine, repo)).await {
            Ok(Visibility::Gone) => return Ok(VisitorRights::None),
            // A delivery that made it private counts at once, whatever is remembered.
            Ok(_) if repo.private => false,
            Err(AccessUnknown) if repo.private => return Ok(VisitorRights::None),
            Ok(Visibility::SignedIn) => account.is_some(),
            answer => answer? == Visibility::Public,
        };
        let granted = match account {
            Some(account) => {
                let question = permission(engine, repo, account);
                // What was granted while it was public says nothing of now.
                let key = (repo.id, account.id, is_public);
                self.permissions.get(key, now, question).await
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

/// Asked afresh, before every action.
pub async fn may_write(engine: &Engine, repo: &ServedRepo, account: &UserAccount) -> Answer<bool> {
    Ok(permission(engine, repo, account).await?.role().is_some())
}

async fn visibility(engine: &Engine, repo: &ServedRepo) -> Answer<Visibility> {
    let told = found(engine.api(repo).paced(QuotaPriority::Background).repository().await);
    let told = told.map_err(|error| unanswered(repo, &error))?;
    let told = told.filter(|it| it.id == repo.id && engine.settings.serves(it.full_name.owner()));
    Ok(match told.map(|told| told.private) {
        None => Visibility::Gone,
        Some(Some(false)) if engine.settings.public_pages || engine.settings.is_github_com() => {
            Visibility::Public
        }
        Some(Some(false)) => match engine.github.shows_to_anyone(&repo.name).await {
            Ok(true) => Visibility::Public,
            Ok(false) => Visibility::SignedIn,
            Err(error) => return Err(unanswered(repo, &error)),
        },
        Some(_) => Visibility::Private,
    })
}

async fn permission(
    engine: &Engine,
    repo: &ServedRepo,
    account: &UserAccount,
) -> Answer<CollaboratorPermission> {
    let told = engine.api(repo).paced(QuotaPriority::Background).permission_of(account).await;
    told.map_err(|error| unanswered(repo, &error))
}

fn unanswered(repo: &ServedRepo, error: &crate::github::Error) -> AccessUnknown {
    tracing::warn!(repo = %repo.name, %error, "cannot ask who may see the dashboard");
    AccessUnknown
}

/// Answers, failures too, that are all forgotten together. Concurrent askers share one question.
struct Memo<K, V>(Mutex<Period<K, V>>);

struct Period<K, V> {
    start: Timestamp,
    answers: HashMap<K, Arc<OnceCell<Answer<V>>>>,
}

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(Mutex::new(Period { start: Timestamp::UNIX_EPOCH, answers: HashMap::new() }))
    }
}

impl<K: Eq + Hash, V: Copy> Memo<K, V> {
    async fn get(&self, key: K, now: Timestamp, ask: impl Future<Output = Answer<V>>) -> Answer<V> {
        *self.place(key, now)?.get_or_init(|| ask).await
    }

    fn place(&self, key: K, now: Timestamp) -> Answer<Arc<OnceCell<Answer<V>>>> {
        let mut period = self.0.lock().expect("no panic under this lock");
        if now.duration_since(period.start).unsigned_abs() >= RECHECK_AFTER {
            *period = Period { start: now, answers: HashMap::new() };
        }
        if period.answers.len() >= MAX_QUESTIONS && !period.answers.contains_key(&key) {
            return Err(AccessUnknown);
        }
        Ok(period.answers.entry(key).or_default().clone())
    }
}
