//! Posting the report and the replies, each once, however often an answer is lost.

use std::time::Duration;

use jiff::Timestamp;

use super::reconciler::ChangeReconciler;
use crate::{
    change::PostedComment,
    engine::{Result, context::WorkContext},
    github,
    github::found,
    model::Digest,
    render::{
        comment::{MARKER, ReportComment},
        reply,
    },
    store::PendingReply,
};

/// Margin for a difference between GitHub's clock and ours.
const LOOK_BACK: Duration = Duration::from_mins(10);

impl ChangeReconciler<'_> {
    pub async fn post_report(&mut self, comment: &ReportComment) -> Result<()> {
        let Some(pull) = &self.pull else { return Ok(()) };
        let pr = pull.number;
        let has_comments = pull.comments != Some(0);
        let body = Some(comment.milestone.clone().unwrap_or_else(|| Digest::of(&comment.body)));
        let PostedComment { id, sent_at, body: posted } = self.saved.comment.clone();
        if posted == body || (id.is_none() && sent_at.is_none() && !comment.is_news) {
            return Ok(());
        }
        // A database restored from a backup knows nothing of a comment that exists.
        let id = match id {
            None if sent_at.is_some() || has_comments => {
                self.context.find_comment(pr, MARKER, None).await?
            }
            known => known,
        };
        if let Some(id) = id {
            self.saved.comment = PostedComment { id: Some(id), body: None, sent_at: None };
            self.save().await?;
            match found(self.context.api_to_comment().edit_comment(id, &comment.body).await) {
                Ok(None) => tracing::info!("the comment has been deleted"),
                edited => {
                    self.context.unless_final(edited)?;
                    self.saved.comment.body = body;
                    return Ok(());
                }
            }
        } else if self.context.still_looking(sent_at) {
            return Ok(());
        }
        self.saved.comment = PostedComment::default();
        if !comment.is_news {
            return Ok(());
        }
        self.saved.comment.sent_at = Some(self.context.now());
        self.save().await?;
        let created = self.context.api_to_comment().create_comment(pr, &comment.body).await;
        if !created.as_ref().is_err_and(github::Error::may_have_had_effect) {
            self.saved.comment.sent_at = None;
        }
        self.saved.comment =
            PostedComment { id: self.context.unless_final(created)?, body, sent_at: None };
        Ok(())
    }

    pub async fn post_replies(&mut self) -> Result<()> {
        let Some(pr) = self.change.reason.pull_request() else { return Ok(()) };
        let WorkContext { engine, lease, .. } = self.context;
        for mut reply in engine.store.unposted_replies(&lease.key).await? {
            let exists = match reply.sent_at {
                Some(at) => {
                    self.context
                        .find_comment(pr, &reply::marker(&reply.source), Some(at - LOOK_BACK))
                        .await?
                }
                None => None,
            };
            if exists.is_none() {
                if self.context.still_looking(reply.sent_at) {
                    continue;
                }
                self.record_reply(&mut reply, Some(engine.now())).await?;
                let created = self.context.api_to_comment().create_comment(pr, &reply.text).await;
                if created.as_ref().is_err_and(|error| !error.may_have_had_effect()) {
                    self.record_reply(&mut reply, None).await?;
                }
                self.context.unless_final(created)?;
            }
            let mut tx = self.context.begin().await?;
            tx.close_command(&lease.key, &reply.source).await?;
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
        let mut tx = self.context.begin().await?;
        tx.owe_reply(&self.context.lease.key, reply).await?;
        Ok(tx.commit().await?)
    }
}
