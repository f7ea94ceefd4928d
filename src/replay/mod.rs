//! Taking past commits through a policy, to see which jobs it would have run.

mod coverage;
mod jobs;
mod report;

pub use coverage::*;
pub use jobs::*;
pub use report::*;
