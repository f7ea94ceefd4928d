//! From what a job left behind to its outcome.

mod benchmarks;
mod build_error;
mod build_failure;
mod exec;
mod logs;
mod outcome;
mod parts;
mod result;
mod saved;
mod tests;
mod workflow;

pub use build_error::first_build_error;
pub use build_failure::may_not_have_built;
pub use exec::exec_result;
pub use logs::*;
pub use outcome::*;
pub use parts::{PartFiles, joint_result};
pub use saved::{read_benchmark_step, read_build_error, read_test_step};
pub use tests::test_rules_for;
pub use workflow::{WorkflowEnd, workflow_run};
