//! All wording: Markdown for GitHub, text for a terminal, and the size budgets.

pub mod audit;
pub mod bench;
pub mod bisect;
pub mod check;
pub mod comment;
pub mod dashboard;
pub mod diagnostics;
pub mod gate;
pub mod help;
pub mod history;
pub mod markdown;
pub mod outcome;
pub mod replay;
pub mod reply;
mod slack;
mod terminal;
pub mod tests;

use std::collections::BTreeMap;

use crate::model::{Branch, Side, Verdict};

/// As in "the commit's build". Contributors do not call their own commit "the head".
fn side_name(side: Side) -> &'static str {
    match side {
        Side::Base => "base",
        Side::Head => "commit",
    }
}

/// What a report needs to know about the change that it speaks of.
#[derive(Debug, Clone, Default)]
pub struct ReportContext {
    /// The branch that the base is on.
    pub target: Option<Branch>,
    /// The command that repeats the check locally.
    pub repeat: Option<String>,
    /// For tests that fail on the target, the pull request or the commit that broke them, as `#12`.
    pub failing_since: BTreeMap<String, String>,
}

impl ReportContext {
    /// Markdown that offers the `repeat` command, unless the verdict is green.
    fn repeat_block(&self, verdict: Verdict) -> Option<String> {
        if verdict.is_green() {
            return None;
        }
        let command = self.repeat.as_ref()?;
        Some(format!("To repeat this locally:\n\n{}", markdown::fenced(command)))
    }
}
