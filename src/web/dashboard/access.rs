//! Who may see a repository. GitHub decides, and access is refused while GitHub does not answer.

use std::{collections::HashSet, sync::Mutex};

use super::lookups::{AccessUnknown, LookupCache, LookupResult};
use crate::{
    engine::Engine,
    github::{CollaboratorPermission, QuotaPriority, found},
    model::{RepoId, UserAccount, UserId},
    store::ServedRepo,
};

const MAX_KNOWN_READERS: usize = 100_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum VisitorRights {
    None,
    Read,
    /// The repository is public, and GitHub has not said whether the visitor may write.
    AtLeastRead,
    Write,
}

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
    github_answers: LookupCache<(), ()>,
    /// Those whom GitHub last let in. They know that the repository exists.
    known_readers: Mutex<HashSet<(RepoId, UserId)>>,
}

impl AccessCache {
    /// A failure reveals no private repository: it is told only for a public one, or to a known reader.
    pub async fn rights(
        &self,
        engine: &Engine,
        repo: &ServedRepo,
        account: Option<&UserAccount>,
    ) -> LookupResult<VisitorRights> {
        if !engine.settings.serves(repo.name.owner()) || (repo.private && account.is_none()) {
            return Ok(VisitorRights::None);
        }
        let answer = self.ask_for_rights(engine, repo, account).await;
        let Some(account) = account else { return answer };
        let reader = (repo.id, account.id);
        let mut known = self.known_readers.lock().expect("no panic under this lock");
        match answer {
            Err(AccessUnknown) if repo.private && !known.contains(&reader) => {
                return Ok(VisitorRights::None);
            }
            Err(AccessUnknown) => {}
            Ok(VisitorRights::None) => {
                known.remove(&reader);
            }
            Ok(_) => {
                if known.len() >= MAX_KNOWN_READERS {
                    known.clear();
                }
                known.insert(reader);
            }
        }
        answer
    }

    /// Fails in an outage. It asks about no repository, so anyone may be told.
    pub async fn require_github(&self, engine: &Engine) -> LookupResult<()> {
        let ask = || async { engine.github.as_app().app().await.map(drop).or(Err(AccessUnknown)) };
        self.github_answers.get((), engine.clock.now(), ask).await
    }

    async fn ask_for_rights(
        &self,
        engine: &Engine,
        repo: &ServedRepo,
        account: Option<&UserAccount>,
    ) -> LookupResult<VisitorRights> {
        let now = engine.clock.now();
        let visibility = self.visibility.get(repo.id, now, || fetch_visibility(engine, repo));
        let is_public = match visibility.await? {
            Visibility::Gone => return Ok(VisitorRights::None),
            // A webhook that made the repository private counts at once, whatever is cached.
            _ if repo.private => false,
            Visibility::SignedIn => account.is_some(),
            visibility => visibility == Visibility::Public,
        };
        let granted = match account {
            Some(account) => {
                // A permission cached while the repository was public is void once it is private.
                let key = (repo.id, account.id, is_public);
                self.permissions.get(key, now, || fetch_permission(engine, repo, account)).await
            }
            None => Ok(CollaboratorPermission::None),
        };
        if is_public && granted.is_err() {
            return Ok(VisitorRights::AtLeastRead);
        }
        Ok(match granted? {
            CollaboratorPermission::Admin | CollaboratorPermission::Write => VisitorRights::Write,
            CollaboratorPermission::Read => VisitorRights::Read,
            CollaboratorPermission::None if is_public => VisitorRights::Read,
            CollaboratorPermission::None => VisitorRights::None,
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
