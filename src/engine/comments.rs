//! What it takes to post a comment once, however often an answer is lost.

use http::StatusCode;
use jiff::Timestamp;

use super::{Result, context::WorkContext};
use crate::{
    github,
    github::{QuotaPriority, RepoApi},
    model::{CommentId, PrNumber},
};

/// GitHub can refuse a sound comment with a 422 that passes. These tries take about four minutes.
const TRIES_AFTER_422: u32 = 8;

impl WorkContext<'_> {
    /// The last of the allowance is for check runs.
    pub fn api_to_comment(&self) -> RepoApi {
        let api = &self.api;
        api.paced(api.priority().min(QuotaPriority::Conclusion))
    }

    /// A locked conversation refuses every comment. The check runs say all that matters without one.
    pub fn unless_final<T>(&self, result: github::Result<T>) -> github::Result<Option<T>> {
        let may_pass = self.lease.failures < TRIES_AFTER_422;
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
    pub fn still_looking(&self, sent_at: Option<Timestamp>) -> bool {
        let next_look = sent_at.and_then(|at| self.engine.next_look(at));
        self.wake.at(next_look);
        next_look.is_some()
    }

    /// A comment is known by its author as well as its marker, since anyone can write our marker.
    pub async fn find_comment(
        &self,
        pr: PrNumber,
        marker: &str,
        since: Option<Timestamp>,
    ) -> Result<Option<CommentId>> {
        let mut marked = self.api.comments(pr, since).await?;
        marked.retain(|comment| comment.text().starts_with(marker));
        if marked.is_empty() {
            return Ok(None);
        }
        let bot = format!("{}[bot]", self.engine.github.as_app().app().await?.slug);
        let is_ours = |comment: &&github::IssueComment| {
            comment.user.as_ref().is_some_and(|user| user.login.as_str() == bot)
        };
        Ok(marked.iter().find(is_ours).map(|comment| comment.id))
    }
}
