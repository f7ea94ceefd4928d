//! Reading stored deliveries. Each enqueues work or adds a fact, and calls nobody.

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
    queue::{ChangeKey, RepoWork, WorkKey, WorkPriority},
    run_reason::RunReason,
    store::{PendingCommand, RunSighting, ServedRepo, Transaction, WebhookDelivery, WorkLease},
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
                        unknown.insert(self.served_repo(&mut tx, *installation, repository).await?);
                    }
                    if let Some(repo) = &repos[&told] {
                        self.take_news(&mut tx, guid, repo, news).await?;
                    }
                }
                Some(WebhookHint::Installations) => tx.touch_app().await?,
                None => {}
            }
        }
        tx.deliveries_read(&hints.iter().map(|(guid, _)| guid).collect::<Vec<_>>()).await?;
        Ok(tx.commit().await?)
    }

    /// A delivery may be late, so it introduces a repository but corrects nothing known of it.
    async fn served_repo(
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
            tx.touch_app().await?;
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
            archived: seen.archived,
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
        match news.clone() {
            RepoEvent::Pull { number } => tx.touch_pull(repo.id, number).await?,
            RepoEvent::Push { branch, before, after, forced } => {
                if repo.default_branch.as_ref() == Some(&branch)
                    || tx.is_target(repo.id, &branch).await?
                {
                    tx.enqueue(&WorkKey::Repo(repo.id, RepoWork::Resync)).await?;
                }
                tx.add_change(repo.id, &RunReason::Push { branch, before, after, forced }).await?;
            }
            RepoEvent::Group { head, target, destroyed } => {
                let group = tx.add_change(repo.id, &RunReason::MergeGroup { head, target }).await?;
                if destroyed {
                    tx.end_change(&group).await?;
                }
            }
            RepoEvent::Comment { number, comment } => {
                if let Some(command) = command_in(&comment) {
                    tx.enqueue_pull(repo.id, number, WorkPriority::Normal).await?;
                    let pull = WorkKey::change(repo.id, ChangeKey::pull_request(number));
                    tx.add_command(&pull, &command.source, &command.request).await?;
                }
            }
            RepoEvent::Pressed { head, sender, press } => {
                self.take_press(tx, guid, repo.id, head, sender, press).await?;
            }
            RepoEvent::Run(run) => tx.note_run(repo.id, &sighting(&run)).await?,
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
                .is_none_or(|name| change.check_runs.iter().any(|wanted| wanted.name == *name))
        });
        let live = changes.iter().filter(|change| change.is_live).count();
        let request = CommandRequest {
            by: sender.login,
            at: self.now(),
            input: CommandInput::Button { head, press },
        };
        for change in changes.iter().take(live.max(1)) {
            tx.enqueue(&change.key).await?;
            tx.add_command(&change.key, &format!("press:{guid}"), &request).await?;
        }
        Ok(())
    }
}

/// The commands in a person's comment, under a source that is the same however it was found.
pub(super) fn command_in(comment: &IssueComment) -> Option<PendingCommand> {
    let author = comment.user.as_ref().filter(|user| user.is_person())?;
    if commands::parse(comment.text()).is_empty() {
        return None;
    }
    let input = CommandInput::Comment(comment.text().into());
    Some(PendingCommand {
        source: format!("comment:{}", comment.id),
        request: CommandRequest { by: author.login.clone(), at: comment.created_at, input },
    })
}
pub(super) fn sighting(run: &WorkflowRun) -> RunSighting {
    RunSighting {
        run: RunRef { id: run.id, attempt: run.attempt() },
        dispatch: run.dispatch_id(),
        has_started: run.has_started(),
        is_completed: run.is_completed(),
    }
}
