//! Whether an earlier result says what a job would: fingerprints, and choosing among kept results.

mod choice;
mod fingerprints;

pub use choice::*;
pub use fingerprints::*;
