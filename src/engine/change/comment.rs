//! Posting the report and the replies, each once, however often an answer is lost.

use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::reconciler::ChangeReconciler;
use crate::{
    engine::{Result, context::WorkContext},
    github,
    github::found,
    model::{CommentId, Digest, PrNumber},
    render::{
        comment::{MARKER, ReportComment},
        reply,
    },
    store::PendingReply,
};

/// For clocks that differ.
const LOOK_BACK: Duration = Duration::from_mins(10);

/// What is known of the report comment.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct PostedComment {
    id: Option<CommentId>,
    /// `None` while it is unclear what the comment says.
    body: Option<Digest>,
    /// Set from the intent to create it until it is known whether it exists.
    sent_at: Option<Timestamp>,
}

impl ChangeReconciler<'_> {
    pub async fn post_report(&mut self, comment: &ReportComment) -> Result<()> {
        let Some(pull) = &self.pull else { return Ok(()) };
        let (pr, has_comments) = (pull.number, pull.comments != Some(0));
        let body = Some(Digest::of(&comment.body));
        let PostedComment { id, sent_at, body: posted } = self.docket.comment.clone();
        if posted == body || (id.is_none() && sent_at.is_none() && !comment.is_news) {
            return Ok(());
        }
        // A database restored from a backup knows nothing of a comment that exists.
        let id = match id {
            None if sent_at.is_some() || has_comments => {
                self.find_comment(pr, MARKER, None).await?
            }
            known => known,
        };
        if let Some(id) = id {
            self.docket.comment = PostedComment { id: Some(id), body: None, sent_at: None };
            self.save().await?;
            match found(self.task.api.edit_comment(id, &comment.body).await) {
                Ok(None) => tracing::info!("the comment has been deleted"),
                edited => {
                    unless_final(edited)?;
                    self.docket.comment.body = body;
                    return Ok(());
                }
            }
        } else if self.still_looking(sent_at) {
            return Ok(());
        }
        self.docket.comment = PostedComment::default();
        if !comment.is_news {
            return Ok(());
        }
        self.docket.comment.sent_at = Some(self.task.now());
        self.save().await?;
        let created = self.task.api.create_comment(pr, &comment.body).await;
        if !created.as_ref().is_err_and(github::Error::may_have_had_effect) {
            self.docket.comment.sent_at = None;
        }
        self.docket.comment = PostedComment { id: unless_final(created)?, body, sent_at: None };
        Ok(())
    }

    pub async fn post_replies(&mut self) -> Result<()> {
        let Some(pr) = self.change.standing.pr else { return Ok(()) };
        let WorkContext { engine, lease, api, .. } = self.task;
        for mut reply in engine.store.unposted_replies(&lease.subject).await? {
            let exists = match reply.sent_at {
                Some(at) => {
                    self.find_comment(pr, &reply::marker(&reply.source), Some(at - LOOK_BACK))
                        .await?
                }
                None => None,
            };
            if exists.is_none() {
                if self.still_looking(reply.sent_at) {
                    continue;
                }
                self.record_reply(&mut reply, Some(engine.now())).await?;
                let created = api.create_comment(pr, &reply.text).await;
                if created.as_ref().is_err_and(|error| !error.may_have_had_effect()) {
                    self.record_reply(&mut reply, None).await?;
                }
                unless_final(created)?;
            }
            let mut tx = self.task.begin().await?;
            tx.close_command(&lease.subject, &reply.source).await?;
            tx.commit().await?;
        }
        Ok(())
    }

    async fn record_reply(
        &self,
        reply: &mut PendingReply,
        sent_at: Option<Timestamp>,
    ) -> Result<()> {
        reply.sent_at = sent_at;
        let mut tx = self.task.begin().await?;
        tx.owe_reply(&self.task.lease.subject, reply).await?;
        Ok(tx.commit().await?)
    }

    /// Whether a comment sent at that time may yet turn up in the list.
    fn still_looking(&self, sent_at: Option<Timestamp>) -> bool {
        let next_look = sent_at.and_then(|at| self.task.engine.next_look(at));
        self.task.wake.at(next_look);
        next_look.is_some()
    }

    /// By its author too, since anyone can write our marker.
    async fn find_comment(
        &self,
        pr: PrNumber,
        marker: &str,
        since: Option<Timestamp>,
    ) -> Result<Option<CommentId>> {
        let mut marked = self.task.api.comments(pr, since).await?;
        marked.retain(|comment| comment.text().starts_with(marker));
        if marked.is_empty() {
            return Ok(None);
        }
        let bot = format!("{}[bot]", self.task.engine.github.as_app().app().await?.slug);
        let is_ours = |comment: &&github::IssueComment| {
            comment.user.as_ref().is_some_and(|user| user.login.as_str() == bot)
        };
        Ok(marked.iter().find(is_ours).map(|comment| comment.id))
    }
}

/// A locked conversation refuses every comment. The check runs say all that matters without one.
fn unless_final<T>(result: github::Result<T>) -> github::Result<Option<T>> {
    match result {
        Err(error) if error.is_final() => {
            tracing::warn!(%error, "GitHub refuses the comment");
            Ok(None)
        }
        other => other.map(Some),
    }
}
