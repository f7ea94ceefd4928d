//! Finding commands, and obeying each once.

use std::time::Duration;

use super::reconciler::ChangeReconciler;
use crate::{
    change::LoadedPolicy,
    commands::{CommandAnswer, CommandInput, CommandRequest},
    engine::{Result, context::WorkContext, inbox::command_in},
    plan::UNREADABLE_LIMIT,
    policy::RepoRole,
    render::reply::reply,
    store::PendingReply,
};

/// A command that is found later than this is no longer what its writer wants.
const HORIZON: Duration = Duration::from_hours(3 * 24);

/// On one pull request. Beyond it, people without write access get no answer, so that they
/// cannot spend the App's allowance of comments.
const REPLIES_AN_HOUR: i64 = 20;

impl ChangeReconciler<'_> {
    pub async fn apply_commands(&mut self) -> Result<()> {
        let WorkContext { engine, lease, .. } = self.task;
        if let LoadedPolicy::Unreadable { since, .. } = self.change.policy
            && self.change.standing.open
            && self.task.now() < since + UNREADABLE_LIMIT
        {
            return Ok(());
        }
        let searched = self.find_missed_commands().await;
        for (source, ask) in engine.store.new_commands(&lease.subject).await? {
            let reply = self.obey(&source, &ask).await?;
            let mut tx = self.begin().await?;
            match reply {
                Some(text) => {
                    tx.owe_reply(&lease.subject, &PendingReply { source, text, sent_at: None })
                        .await?
                }
                None => tx.close_command(&lease.subject, &source).await?,
            }
            tx.commit().await?;
            self.gate().await?;
        }
        searched
    }

    /// Returns the reply, if one is due.
    async fn obey(&mut self, source: &str, ask: &CommandRequest) -> Result<Option<String>> {
        if matches!(self.change.policy, LoadedPolicy::Absent) {
            return Ok(None);
        }
        let role = self.task.api.permission(&ask.by).await?.role();
        if role.is_some() && ask.tries_own_policy() {
            self.read_own_policy().await?;
        }
        let may_reply = self.pull.is_some() && self.may_reply(role).await?;
        let answers = self.change.obey(ask, role, self.task.now());
        tracing::info!(source, by = %ask.by, ?role, "obeyed a command");
        let expects_reply = matches!(ask.words, CommandInput::Comment(_))
            || answers.iter().any(CommandAnswer::disappoints);
        Ok((may_reply && expects_reply).then(|| reply(source, &ask.by, &answers, &self.change)))
    }

    async fn may_reply(&self, role: Option<RepoRole>) -> Result<bool> {
        let WorkContext { engine, lease, .. } = self.task;
        let hour_ago = engine.now() - Duration::from_hours(1);
        Ok(role.is_some()
            || engine.store.replies_since(&lease.subject, hour_ago).await? < REPLIES_AN_HOUR)
    }

    /// Reads the comments whenever there may be new ones, in case their delivery was lost.
    async fn find_missed_commands(&mut self) -> Result<()> {
        let Some(pull) = &self.pull else { return Ok(()) };
        let WorkContext { api, repo, lease, .. } = self.task;
        let current = Some((pull.updated_at, pull.comments));
        let earliest = (self.task.now() - HORIZON).as_second().max(repo.first_seen.as_second());
        let is_quiet = pull.comments == Some(0) || pull.updated_at.as_second() < earliest;
        if self.docket.comments_read == current || is_quiet {
            return Ok(());
        }
        let since =
            self.docket.comments_read.map_or(self.task.now() - HORIZON, |(updated, _)| updated);
        // A minute's overlap, for a list that lagged at the last look.
        let comments = match self.change.policy {
            LoadedPolicy::Absent => Vec::new(),
            _ => api.comments(pull.number, Some(since - Duration::from_mins(1))).await?,
        };
        // A new comment may be missing from the list yet, unless that shows the last update.
        let has_grown = self.docket.comments_read.and_then(|(_, count)| count) != pull.comments;
        let is_explained = comments.iter().any(|comment| comment.created_at >= pull.updated_at);
        let listed_by = pull.updated_at + self.task.engine.list_lag();
        match has_grown && !is_explained && self.task.now() < listed_by {
            true => self.task.wake.at(listed_by),
            false => self.docket.comments_read = current,
        }
        let mut tx = self.begin().await?;
        for comment in comments.iter().filter(|comment| comment.created_at.as_second() >= earliest)
        {
            // What an edited comment said when it was created can no longer be told.
            if let Some((source, ask)) = command_in(comment).filter(|_| !comment.was_edited()) {
                tx.add_command(&lease.subject, &source, &ask).await?;
            }
        }
        Ok(tx.commit().await?)
    }
}
