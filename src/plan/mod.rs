//! From a change and the time to the jobs and check runs that it should have.

mod attempts;
mod branch;
mod cells;
mod change_plan;
mod jobs;
mod names;
mod needs;
mod parts;
mod planner;
mod reuse;
mod rollup;
mod status;
mod wanted;

pub use branch::branch_results;
pub use cells::cell_statuses;
pub use change_plan::*;
pub use jobs::{TakenOver, replacements_for};
pub use rollup::*;
pub use status::*;
