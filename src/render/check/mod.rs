//! Check runs, as people see them.

mod cell;
pub(super) mod cells;
mod matrix;
pub(super) mod parts;
pub(super) mod policy_edit;
mod report;
mod retired;
pub mod reuse;
pub(super) mod rollup;
pub(super) mod status;

pub use cells::shows_outcome;
pub use report::*;
pub use retired::RetireReason;
pub use rollup::failed_rollup;

use crate::{check_run::CheckRunContent, plan::CellStatus};

impl ChangeReport<'_> {
    pub fn title_of(&self, cell: &CellStatus) -> String {
        status::line(self, cell)
    }

    pub fn check_runs(&self) -> Vec<CheckRunContent> {
        let by_check_run = cells::by_check_run(&self.plan.cells);
        let cells = by_check_run.iter().map(|cells| match cells[..] {
            [cell] if cell.shared_name.is_none() => cell::check_run(self, cell),
            _ => matrix::check_run(self, cells),
        });
        let rollup = self.plan.rollup.as_ref().map(|rollup| rollup::check_run(self, rollup));
        cells.chain(self.policy_edit().map(policy_edit::check_run)).chain(rollup).collect()
    }
}
