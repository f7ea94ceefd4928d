//! From what a job left behind to its outcome.

mod benchmarks;
mod local;
mod outcome;
mod result;
mod saved;
mod tests;
mod workflow;

pub use local::*;
pub use outcome::*;
pub use result::exec_result;
pub use saved::{read_benchmark_step, read_test_step};
pub use tests::test_rules_for;
pub use workflow::{WorkflowEnd, workflow_run};
