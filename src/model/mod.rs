//! The vocabulary that every other module shares.

mod change;
mod files;
mod flake;
mod hosting;
mod ids;
pub mod json;
mod memory;
mod pattern;
mod rules;
mod runner;
pub mod text;
mod trap;
mod unit;
mod verdict;

pub use change::*;
pub use files::*;
pub use flake::*;
pub use hosting::*;
pub use ids::*;
pub use memory::MemoryBudget;
pub use pattern::*;
pub use rules::*;
pub use runner::*;
pub use trap::*;
pub use unit::*;
pub use verdict::*;

/// Where a repository keeps its policy.
pub const POLICY_PATH: &str = ".github/proofgate.yml";

/// The check run that stands for all required checks.
pub const ROLLUP_NAME: &str = "proofgate";

/// The check run that validates a pull request's edit of the policy.
pub const POLICY_CHECK: &str = "proofgate policy";

/// The workflow that runs `proofgate exec`, unless a check names its own copy.
pub const JOB_WORKFLOW: &str = "proofgate-job.yml";
