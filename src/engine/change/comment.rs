//! Posting the report and the replies, each once, however often an answer is lost.

use std::time::Duration;

use http::StatusCode;
use jiff::Timestamp;

use super::reconciler::ChangeReconciler;
use crate::{
    change::PostedComment,
    engine::{Result, context::WorkContext},
    github,
    github::{QuotaPriority, RepoApi, found},
    model::{CommentId, Digest, PrNumber},
    render::{
        comment::{MARKER, ReportComment},
        reply,
    },
    store::PendingReply,
};

/// Margin for a difference between GitHub's clock and ours.
const LOOK_BACK: Duration = Duration::from_mins(10);

/// GitHub can refuse a sound comment with a 422 that passes. These tries take about four minutes.
const TRIES_AFTER_422: u32 = 8;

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
                self.find_comment(pr, MARKER, None).await?
            }
            known => known,
        };
        if let Some(id) = id {
            self.saved.comment = PostedComment { id: Some(id), body: None, sent_at: None };
            self.save().await?;
            match found(self.api_to_comment().edit_comment(id, &comment.body).await) {
                Ok(None) => tracing::info!("the comment has been deleted"),
                edited => {
                    self.unless_final(edited)?;
                    self.saved.comment.body = body;
                    return Ok(());
                }
            }
        } else if self.still_looking(sent_at) {
            return Ok(());
        }
        self.saved.comment = PostedComment::default();
        if !comment.is_news {
            return Ok(());
        }
        self.saved.comment.sent_at = Some(self.context.now());
        self.save().await?;
        let created = self.api_to_comment().create_comment(pr, &comment.body).await;
        if !created.as_ref().is_err_and(github::Error::may_have_had_effect) {
            self.saved.comment.sent_at = None;
        }
        self.saved.comment = PostedComment { id: self.unless_final(created)?, body, sent_at: None };
        Ok(())
    }

    pub async fn post_replies(&mut self) -> Result<()> {
        let Some(pr) = self.change.reason.pull_request() else { return Ok(()) };
        let WorkContext { engine, lease, .. } = self.context;
        for mut reply in engine.store.unposted_replies(&lease.key).await? {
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
                let created = self.api_to_comment().create_comment(pr, &reply.text).await;
                if created.as_ref().is_err_and(|error| !error.may_have_had_effect()) {
                    self.record_reply(&mut reply, None).await?;
                }
                self.unless_final(created)?;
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

    /// The last of the allowance is for check runs.
    fn api_to_comment(&self) -> RepoApi {
        let api = &self.context.api;
        api.paced(api.priority().min(QuotaPriority::Conclusion))
    }

    /// A locked conversation refuses every comment. The check runs say all that matters without one.
    fn unless_final<T>(&self, result: github::Result<T>) -> github::Result<Option<T>> {
        let may_pass = self.context.lease.failures < TRIES_AFTER_422;
        match result {
            Err(error) if error.is(StatusCode::UNPROCESSABLE_ENTITY) && may_pass => Err(error),
            Err(error) if error.is_final() => {
                tracing::warn!(%error, "GitHub refuses the comment");
                Ok(None)
            }
            other => other.map(Some),
        }
    }

    /// Whether a comment sent at that time may yet turn up in the list.
    fn still_looking(&self, sent_at: Option<Timestamp>) -> bool {
        let next_look = sent_at.and_then(|at| self.context.engine.next_look(at));
        self.context.wake.at(next_look);
        next_look.is_some()
    }

    /// A comment is known by its author as well as its marker, since anyone can write our marker.
    async fn find_comment(
        &self,
        pr: PrNumber,
        marker: &str,
        since: Option<Timestamp>,
    ) -> Result<Option<CommentId>> {
        let mut marked = self.context.api.comments(pr, since).await?;
        marked.retain(|comment| comment.text().starts_with(marker));
        if marked.is_empty() {
            return Ok(None);
        }
        let bot = format!("{}[bot]", self.context.engine.github.as_app().app().await?.slug);
        let is_ours = |comment: &&github::IssueComment| {
            comment.user.as_ref().is_some_and(|user| user.login.as_str() == bot)
        };
        Ok(marked.iter().find(is_ours).map(|comment| comment.id))
    }
}
