//! The verdicts of checks that were done on this machine, and their roll-up.

use indexmap::IndexMap;

use super::CheckOutcome;
use crate::{
    model::{CheckId, Verdict},
    policy::MatrixCell,
};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct LocalRun {
    /// In the policy's order.
    pub checks: IndexMap<CheckId, LocalCheck>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct LocalCheck {
    /// Whether it counts in the roll-up: the policy requires it, or the user asked for it.
    pub counts: bool,
    pub fate: Fate,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Fate {
    OutOfScope,
    /// A team's own workflow does its work, and only GitHub Actions can run that.
    NeedsActions {
        workflow: String,
    },
    /// A check that it needs is not green.
    Blocked {
        by: CheckId,
    },
    /// The user stopped the run before this check was done.
    Interrupted,
    Done(Vec<LocalJob>),
}

#[derive(Debug, Clone, PartialEq)]
pub struct LocalJob {
    pub cell: MatrixCell,
    pub outcome: CheckOutcome,
}

impl LocalRun {
    /// As the server's roll-up. With no check that counts, those that ran decide.
    pub fn verdict(&self) -> Verdict {
        let worst = |only_counted: bool| {
            let checks = self.checks.values().filter(|check| check.counts || !only_counted);
            checks.map(|check| check.fate.verdict()).max()
        };
        worst(true).or_else(|| worst(false)).unwrap_or(Verdict::Skipped)
    }
}

impl Fate {
    pub fn verdict(&self) -> Verdict {
        match self {
            Self::OutOfScope => Verdict::Skipped,
            Self::NeedsActions { .. } | Self::Blocked { .. } | Self::Interrupted => {
                Verdict::Unknown
            }
            Self::Done(jobs) => {
                jobs.iter().map(|job| job.outcome.verdict).max().unwrap_or(Verdict::Unknown)
            }
        }
    }
}
