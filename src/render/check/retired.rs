//! What is shown of a check run in place of its change's own report.

use crate::{
    check_run::{CheckConclusion, CheckRunContent, CheckRunState},
    model::Sha,
    render::markdown::{clip, code, fenced},
};

impl CheckRunContent {
    /// What is left of a check run once its change has moved on. A conclusion stands; a wait ends.
    pub fn retired(self, why: &RetireReason) -> Self {
        if self.state.is_completed() {
            return self;
        }
        let mut conclusion = CheckConclusion::Cancelled;
        let (title, summary) = match why {
            RetireReason::Failing(cause) => {
                conclusion = CheckConclusion::Failure;
                ("Unknown: Proofgate cannot follow this check".into(), fenced(&clip(cause, 1000)))
            }
            RetireReason::Replaced(by) => (
                format!("Replaced by {}", by.short()),
                format!(
                    "Commit {} replaced this one before the check had finished.",
                    code(by.as_str())
                ),
            ),
            RetireReason::Closed => (
                "Cancelled: closed".into(),
                "The change was closed, or left the merge queue, before the check had finished."
                    .into(),
            ),
            RetireReason::Withdrawn => (
                "Withdrawn".into(),
                "The target or its policy changed, and does not ask for this check now.".into(),
            ),
        };
        Self::new(&self.name, CheckRunState::Completed(conclusion), title, summary)
    }

    /// For the worst of several changes that have the same head.
    pub fn shared_by(mut self, changes: usize) -> Self {
        if changes > 1 {
            self.summary += &format!(
                "\n\nThis commit is the head of {changes} changes. Checks belong to a commit, \
                 so the worst of their results is shown.\n"
            );
        }
        self
    }

    /// For when GitHub refuses the full report: the conclusion must still get through.
    pub fn bare(&self) -> Self {
        let summary = "GitHub refused the full report.".into();
        Self::new(&self.name, self.state, self.title.clone(), summary)
    }
}

#[derive(Debug, Clone)]
pub enum RetireReason {
    Replaced(Sha),
    Closed,
    Withdrawn,
    /// The change cannot be reconciled, for this cause.
    Failing(String),
}
