//! Check runs, as people see them.

mod cell;
pub(super) mod policy_edit;
mod report;
mod retired;
pub(super) mod rollup;
pub(super) mod status;

pub use report::*;
pub use retired::RetireReason;
pub use rollup::failed_rollup;

use crate::check_run::CheckRunContent;

impl ChangeReport<'_> {
    /// One for each of the plan's cells, in their order, and then those of the whole change.
    pub fn check_runs(&self) -> Vec<CheckRunContent> {
        let cells = self.plan.cells.iter().map(|cell| cell::check_run(self, cell));
        let rollup = self.plan.rollup.as_ref().map(|rollup| rollup::check_run(self, rollup));
        cells.chain(self.policy_edit().map(policy_edit::check_run)).chain(rollup).collect()
    }
}
