//! Finding commands, and applying each once.

use std::time::Duration;

use super::reconciler::ChangeReconciler;
use crate::{
    change::LoadedPolicy,
    commands,
    commands::{CommandAnswer, CommandInput, CommandRequest},
    engine::{Result, context::WorkContext, inbox::command_in},
    plan::UNREADABLE_LIMIT,
    policy::RepoRole,
    render::reply::reply,
    store::{PendingCommand, PendingReply},
};

/// A command that is found later than this is no longer what its writer wants.
const HORIZON: Duration = Duration::from_hours(3 * 24);

/// Beyond this many replies on one pull request, people without write access get no answer, so that they
/// cannot spend the App's allowance of comments.
const REPLIES_AN_HOUR: i64 = 20;

impl ChangeReconciler<'_> {
    pub async fn apply_commands(&mut self) -> Result<()> {
        let WorkContext { engine, lease, .. } = self.context;
        if let LoadedPolicy::Unreadable { since, .. } = self.change.policy
            && self.change.is_open
            && self.context.now() < since + UNREADABLE_LIMIT
        {
            return Ok(());
        }
        let searched = self.find_missed_commands().await;
        for PendingCommand { source, request } in engine.store.new_commands(&lease.key).await? {
            let overrides_before = self.change.revision.overrides.len();
            let reply = self.apply_command(&source, &request).await?;
            let mut tx = self.begin().await?;
            // The pull request may be in the merge queue already.
            if self.pull.is_some() && self.change.revision.overrides.len() > overrides_before {
                tx.enqueue_merge_groups(self.context.repo.id).await?;
            }
            match reply {
                Some(text) => {
                    tx.owe_reply(&lease.key, &PendingReply { source, text, sent_at: None }).await?
                }
                None => tx.close_command(&lease.key, &source).await?,
            }
            tx.commit().await?;
            self.gate().await?;
        }
        searched
    }

    /// Returns the reply, if one is due.
    async fn apply_command(
        &mut self,
        source: &str,
        request: &CommandRequest,
    ) -> Result<Option<String>> {
        let is_button = !matches!(request.input, CommandInput::Comment(_));
        if matches!(self.change.policy, LoadedPolicy::Absent) && is_button {
            return Ok(None);
        }
        let role = self.context.api.permission(&request.by).await?.role();
        if role.is_some() && request.tries_own_policy() {
            self.read_own_policy().await?;
        }
        let may_reply = self.pull.is_some() && self.may_reply(role).await?;

        let answers = commands::apply(&mut self.change, request, role, self.context.now());
        tracing::info!(source, by = %request.by, ?role, "applied a command");
        let expects_reply = matches!(request.input, CommandInput::Comment(_))
            || answers.iter().any(CommandAnswer::disappoints);
        Ok((may_reply && expects_reply).then(|| reply(source, &request.by, &answers, &self.change)))
    }
    async fn may_reply(&self, role: Option<RepoRole>) -> Result<bool> {
        let WorkContext { engine, lease, .. } = self.context;
        let hour_ago = engine.now() - Duration::from_hours(1);
        Ok(role.is_some()
            || engine.store.replies_since(&lease.key, hour_ago).await? < REPLIES_AN_HOUR)
    }

    /// Reads the comments whenever there may be new ones, in case their delivery was lost.
    async fn find_missed_commands(&mut self) -> Result<()> {
        let Some(pull) = &self.pull else { return Ok(()) };
        let WorkContext { api, repo, lease, .. } = self.context;
        let current = Some((pull.updated_at, pull.comments));
        let earliest = (self.context.now() - HORIZON).as_second().max(repo.first_seen.as_second());
        let is_quiet = pull.comments == Some(0) || pull.updated_at.as_second() < earliest;
        if self.saved.comments_read == current || is_quiet {
            return Ok(());
        }
        let since =
            self.saved.comments_read.map_or(self.context.now() - HORIZON, |(updated, _)| updated);
        // A minute's overlap, for a list that lagged at the last look.
        let comments = match self.change.policy {
            LoadedPolicy::Absent => Vec::new(),
            _ => api.comments(pull.number, Some(since - Duration::from_mins(1))).await?,
        };
        // A new comment may be missing from the list yet, unless that shows the last update.
        let has_grown = self.saved.comments_read.and_then(|(_, count)| count) != pull.comments;
        let is_explained = comments.iter().any(|comment| comment.created_at >= pull.updated_at);
        let listed_by = pull.updated_at + self.context.engine.list_lag();
        if has_grown && !is_explained && self.context.now() < listed_by {
            self.context.wake.at(listed_by);
        } else {
            self.saved.comments_read = current;
        }

        let mut tx = self.begin().await?;
        for comment in &comments {
            // What an edited comment said when it was created can no longer be told.
            if comment.created_at.as_second() >= earliest
                && !comment.was_edited()
                && let Some(command) = command_in(comment)
            {
                tx.add_command(&lease.key, &command.source, &command.request).await?;
            }
        }
        Ok(tx.commit().await?)
    }
}
