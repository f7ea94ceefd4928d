//! From what a job left behind to its outcome.

mod benchmarks;
mod exec;
mod outcome;
mod result;
mod saved;
mod tests;
mod workflow;

pub use exec::exec_result;
pub use outcome::*;
pub use saved::{read_benchmark_step, read_test_step};
pub use tests::test_rules_for;
pub use workflow::{WorkflowEnd, workflow_run};
