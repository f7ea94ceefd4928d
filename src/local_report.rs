//! The verdicts of checks that were done on this machine, and their roll-up.

use std::collections::HashMap;

use indexmap::IndexMap;

use crate::{
    judge::{CheckOutcome, OutcomeWithEvidence},
    model::{CheckId, Verdict},
    plan::{CellState, CellStatus},
    policy::{Check, CheckWork, MatrixCell, Policy},
};

#[derive(Debug, Clone, PartialEq)]
pub struct LocalRun {
    /// In the policy's order.
    pub checks: IndexMap<CheckId, LocalCheck>,
    pub was_interrupted: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub struct LocalCheck {
    /// Whether it counts in the roll-up: the policy requires it, or the user asked for it.
    pub counts: bool,
    pub result: LocalCheckResult,
}

#[derive(Debug, Clone, PartialEq)]
pub enum LocalCheckResult {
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
    Done(Vec<LocalCellOutcome>),
}

#[derive(Debug, Clone, PartialEq)]
pub struct LocalCellOutcome {
    pub cell: MatrixCell,
    pub outcome: CheckOutcome,
}

impl LocalRun {
    /// `outcomes` is by the index of the job that each came from.
    pub fn new(
        policy: &Policy,
        cells: &[CellStatus],
        outcomes: &HashMap<usize, OutcomeWithEvidence>,
        was_interrupted: bool,
    ) -> Self {
        let check = |check: &Check| LocalCheck {
            counts: check.required,
            result: result_of(check, cells, outcomes),
        };
        Self {
            checks: policy.checks.iter().map(|(id, it)| (id.clone(), check(it))).collect(),
            was_interrupted,
        }
    }

    /// The worst verdict of the checks that count. With none that counts, those that ran decide.
    pub fn verdict(&self) -> Verdict {
        let counted = self.checks.values().filter(|check| check.counts);
        let worst_counted = counted.map(|check| check.result.verdict()).max();
        let worst = self.checks.values().map(|check| check.result.verdict()).max();
        let verdict = worst_counted.or(worst).unwrap_or(Verdict::Skipped);
        // After Ctrl-C, `proofgate run && git push` must not go on.
        if self.was_interrupted { verdict.max(Verdict::Unknown) } else { verdict }
    }
}

impl LocalCheckResult {
    pub fn verdict(&self) -> Verdict {
        match self {
            Self::OutOfScope => Verdict::Skipped,
            Self::NeedsActions { .. } | Self::Blocked { .. } | Self::Interrupted => {
                Verdict::Unknown
            }
            Self::Done(cells) => {
                cells.iter().map(|cell| cell.outcome.verdict).max().unwrap_or(Verdict::Unknown)
            }
        }
    }
}

fn result_of(
    check: &Check,
    all: &[CellStatus],
    outcomes: &HashMap<usize, OutcomeWithEvidence>,
) -> LocalCheckResult {
    // A build runs only in those of its cells that are needed.
    let cells = || {
        all.iter().filter(|cell| cell.key.check == check.id && cell.state != CellState::OutOfScope)
    };
    if cells().next().is_none() {
        return LocalCheckResult::OutOfScope;
    }
    if let CheckWork::Workflow(workflow) = &check.work {
        return LocalCheckResult::NeedsActions { workflow: workflow.file.clone() };
    }

    let mut done = Vec::new();
    for cell in cells() {
        if let CellState::Blocked { by, .. } = &cell.state
            && let Some(need) = all.iter().find(|need| by.contains(&need.name))
        {
            return LocalCheckResult::Blocked { by: need.key.check.clone() };
        }
        let has_ended = matches!(cell.state, CellState::Ended(_));
        let Some(judged) = cell.job.and_then(|at| outcomes.get(&at.job)).filter(|_| has_ended)
        else {
            // A failure stands, whatever the cells after it would have shown.
            let so_far = LocalCheckResult::Done(done);
            return if so_far.verdict() == Verdict::Fail {
                so_far
            } else {
                LocalCheckResult::Interrupted
            };
        };
        done.push(LocalCellOutcome {
            cell: cell.key.matrix.clone(),
            outcome: judged.outcome.clone(),
        });
    }
    LocalCheckResult::Done(done)
}
