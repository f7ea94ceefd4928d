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
    github::{Pace, Permission, found},
    model::{Account, RepoId, UserId},
    store::Repo,
};

/// How long an answer of GitHub's stands.
pub const RECHECK_AFTER: Duration = Duration::from_secs(30);

/// Of each kind, in that time. Visitors must not use up the rate limit that checks depend on.
const MAX_QUESTIONS: usize = 150;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Rights {
    None,
    Read,
    Write,
}

/// GitHub could not be asked.
#[derive(Debug, Clone, Copy)]
pub struct Unanswered;

type Answer<T> = Result<T, Unanswered>;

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
pub struct Access {
    visibility: Memo<RepoId, Visibility>,
    permissions: Memo<(RepoId, UserId, bool), Permission>,
}

impl Access {
    /// Fails only for a repository that was last known to be public, so that a failure tells nothing.
    pub async fn rights(
        &self,
        engine: &Engine,
        repo: &Repo,
        account: Option<&Account>,
    ) -> Answer<Rights> {
        if !engine.settings.serves(repo.name.owner()) || (repo.private && account.is_none()) {
            return Ok(Rights::None);
        }
        let now = engine.clock.now();
        let is_public = match self.visibility.get(repo.id, now, visibility(engine, repo)).await {
            Ok(Visibility::Gone) => return Ok(Rights::None),
            // A delivery that made it private counts at once, whatever is remembered.
            Ok(_) if repo.private => false,
            Err(Unanswered) if repo.private => return Ok(Rights::None),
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
            None => Ok(Permission::None),
        };
        Ok(match granted {
            Ok(Permission::Admin | Permission::Write) => Rights::Write,
            Ok(Permission::Read) => Rights::Read,
            Ok(Permission::None) | Err(Unanswered) if is_public => Rights::Read,
            Ok(Permission::None) | Err(Unanswered) => Rights::None,
        })
    }
}

/// Asked afresh, before every action.
pub async fn may_write(engine: &Engine, repo: &Repo, account: &Account) -> Answer<bool> {
    Ok(permission(engine, repo, account).await?.role().is_some())
}

async fn visibility(engine: &Engine, repo: &Repo) -> Answer<Visibility> {
    let told = found(engine.api(repo).paced(Pace::Background).repository().await);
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

async fn permission(engine: &Engine, repo: &Repo, account: &Account) -> Answer<Permission> {
    let told = engine.api(repo).paced(Pace::Background).permission_of(account).await;
    told.map_err(|error| unanswered(repo, &error))
}

fn unanswered(repo: &Repo, error: &crate::github::Error) -> Unanswered {
    tracing::warn!(repo = %repo.name, %error, "cannot ask who may see the dashboard");
    Unanswered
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
            return Err(Unanswered);
        }
        Ok(period.answers.entry(key).or_default().clone())
    }
}
