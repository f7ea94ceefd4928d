//! Reading stored deliveries. Each marks subjects due or adds a fact, and calls nobody.

use std::{
    collections::{HashMap, hash_map::Entry},
    time::Duration,
};

use super::{Engine, Result, context::NextWake};
use crate::{
    commands,
    commands::{ButtonPress, CommandInput, CommandRequest},
    github::{
        GitHubRepository, GitHubUser, IssueComment, WorkflowRun, webhook,
        webhook::{RepoEvent, WebhookHint},
    },
    job::RunRef,
    model::{DeliveryId, InstallationId, RepoId, Sha},
    queue::{Change, Origin, RepoWork, WorkKey},
    store::{RunSighting, ServedRepo, Transaction, WebhookDelivery, WorkLease},
};

const BATCH: u32 = 64;

impl Engine {
    pub(super) async fn read_inbox(&self, lease: &WorkLease, wake: &NextWake) -> Result<()> {
        let mut hints = Vec::new();
        for WebhookDelivery { guid, event, body } in self.store.unread_deliveries(BATCH).await? {
            let hint = webhook::read(&event, &body).unwrap_or_else(|error| {
                tracing::warn!(delivery = %guid, event, %error, "ignoring a delivery");
                None
            });
            let repository = match &hint {
                Some(WebhookHint::Repository { repository, .. }) => {
                    Some(repository.full_name.as_str())
                }
                _ => None,
            };
            tracing::info!(delivery = %guid, event, repository, "read a delivery");
            hints.push((guid, hint));
        }
        if hints.len() == BATCH as usize {
            wake.at(self.now());
        }
        if hints.is_empty() || self.take_hints(lease, &hints).await.is_ok() {
            return Ok(());
        }
        // One by one, so that a poisoned delivery holds up no other.
        for hint in hints.chunks(1) {
            if let Err(error) = self.take_hints(lease, hint).await {
                tracing::warn!(delivery = %hint[0].0, %error, "a delivery failed");
                let mut tx = self.store.fenced(lease).await?;
                tx.delivery_failed(&hint[0].0).await?;
                tx.commit().await?;
                wake.at(self.now() + Duration::from_secs(5));
            }
        }
        Ok(())
    }

    async fn take_hints(
        &self,
        lease: &WorkLease,
        hints: &[(DeliveryId, Option<WebhookHint>)],
    ) -> Result<()> {
        let mut tx = self.store.fenced(lease).await?;
        let mut repos = HashMap::new();
        for (guid, hint) in hints {
            match hint {
                Some(WebhookHint::Repository { installation, repository, news }) => {
                    let told = (*installation, repository);
                    if let Entry::Vacant(unknown) = repos.entry(told) {
                        unknown.insert(self.known(&mut tx, *installation, repository).await?);
                    }
                    if let Some(repo) = &repos[&told] {
                        self.take_news(&mut tx, guid, repo, news).await?;
                    }
                }
                Some(WebhookHint::Installations) => tx.touch(&WorkKey::App).await?,
                None => {}
            }
        }
        tx.deliveries_read(&hints.iter().map(|(guid, _)| guid).collect::<Vec<_>>()).await?;
        Ok(tx.commit().await?)
    }

    /// A delivery may be late, so it introduces a repository but corrects nothing known of it.
    async fn known(
        &self,
        tx: &mut Transaction,
        installation: InstallationId,
        seen: &GitHubRepository,
    ) -> Result<Option<ServedRepo>> {
        if !self.settings.serves(seen.full_name.owner()) {
            return Ok(None);
        }
        let told = self.repo_from(installation, seen);
        let Some(known) = tx.locked_repo(seen.id).await? else {
            tx.save_repo(&told).await?;
            return Ok(Some(told));
        };
        if (ServedRepo { first_seen: known.first_seen, ..told }) != known {
            tx.touch(&WorkKey::App).await?;
        }
        Ok(Some(known))
    }

    pub(super) fn repo_from(
        &self,
        installation: InstallationId,
        seen: &GitHubRepository,
    ) -> ServedRepo {
        ServedRepo {
            id: seen.id,
            installation,
            name: seen.full_name.clone(),
            private: seen.private != Some(false),
            default_branch: seen.default_branch.clone(),
            active: true,
            first_seen: self.now(),
        }
    }

    async fn take_news(
        &self,
        tx: &mut Transaction,
        guid: &DeliveryId,
        repo: &ServedRepo,
        news: &RepoEvent,
    ) -> Result<()> {
        let subject = |change| WorkKey::change(repo.id, change);
        match news.clone() {
            RepoEvent::Pull { number } => tx.touch(&subject(Change::Pull(number))).await?,
            RepoEvent::Push { branch, before, after, forced } => {
                if repo.default_branch.as_ref() == Some(&branch)
                    || tx.is_target(repo.id, &branch).await?
                {
                    tx.enqueue(&WorkKey::Repo(repo.id, RepoWork::Resync)).await?;
                }
                let push = subject(Change::Push { head: after, branch });
                tx.introduce(&push, &Origin::Push { before, forced }).await?;
            }
            RepoEvent::Group { head, target, destroyed } => {
                let group = subject(Change::Group(head));
                tx.introduce(&group, &Origin::Group { target }).await?;
                if destroyed {
                    tx.end(&group).await?;
                }
            }
            RepoEvent::Comment { number, comment } => {
                if let Some((source, ask)) = command_in(&comment) {
                    let pull = subject(Change::Pull(number));
                    tx.enqueue(&pull).await?;
                    tx.add_command(&pull, &source, &ask).await?;
                }
            }
            RepoEvent::Pressed { head, sender, press } => {
                self.take_press(tx, guid, repo.id, head, sender, press).await?;
            }
            RepoEvent::Run(run) => tx.sight(repo.id, &sighting(&run)).await?,
        }
        Ok(())
    }

    /// The event names no pull request for a fork, so the change is found from our own record.
    async fn take_press(
        &self,
        tx: &mut Transaction,
        guid: &DeliveryId,
        repo: RepoId,
        head: Sha,
        sender: GitHubUser,
        press: ButtonPress,
    ) -> Result<()> {
        let mut changes = tx.changes_at(repo, &head).await?;
        changes.retain(|change| {
            press
                .check
                .as_ref()
                .is_none_or(|name| change.views.iter().any(|view| view.name == *name))
        });
        let live = changes.iter().filter(|change| change.live).count();
        let ask = CommandRequest {
            by: sender.login,
            at: self.now(),
            words: CommandInput::Press { head, press },
        };
        for change in changes.iter().take(live.max(1)) {
            tx.enqueue(&change.subject).await?;
            tx.add_command(&change.subject, &format!("press:{guid}"), &ask).await?;
        }
        Ok(())
    }
}

/// The commands in a person's comment, under a source that is the same however it was found.
pub(super) fn command_in(comment: &IssueComment) -> Option<(String, CommandRequest)> {
    let author = comment.user.as_ref().filter(|user| user.is_person())?;
    let words = CommandInput::Comment(comment.text().into());
    let ask = CommandRequest { by: author.login.clone(), at: comment.created_at, words };
    (!commands::parse(comment.text()).is_empty()).then(|| (format!("comment:{}", comment.id), ask))
}

pub(super) fn sighting(run: &WorkflowRun) -> RunSighting {
    RunSighting {
        run: RunRef { id: run.id, attempt: run.attempt() },
        dispatch: run.dispatch_id(),
        started: run.has_started(),
        completed: run.is_completed(),
    }
}
