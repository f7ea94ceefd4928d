//! What is kept of a change between two reconciles, besides its jobs.

use jiff::Timestamp;

use super::revision::Revision;
use crate::{
    bisect::ProbeOutcome,
    model::{CommentId, Digest, Sha},
};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct SavedChange {
    pub revision: Option<Revision>,
    pub policy_unreadable_since: Option<Timestamp>,
    /// GitHub has stopped showing the pull request.
    pub has_vanished: bool,
    /// The merge base, and the last tip of the target that was seen to hold it.
    pub base_held: Option<(Sha, Sha)>,
    /// For a merge group: the roll-up of one of its pull requests was overridden.
    pub is_edit_accepted: bool,
    pub comment: PostedComment,
    /// The pull request's time of update and its number of comments, at the last look for commands.
    pub comments_read: Option<(Timestamp, Option<u64>)>,
    /// For a probe, what its search is to read.
    pub probe_outcome: Option<ProbeOutcome>,
}

/// What is known of the report comment.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct PostedComment {
    pub id: Option<CommentId>,
    /// `None` while it is unclear what the comment says.
    pub body: Option<Digest>,
    /// Set from the intent to create the comment until it is known whether it exists.
    pub sent_at: Option<Timestamp>,
}
