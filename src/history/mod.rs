//! What a branch's runs have shown over time: benchmark points and their trend, and test results.

mod decisions;
mod flakes;
pub mod folder;
mod points;
mod suites;
pub mod trend;

pub use decisions::*;
pub use flakes::*;
pub use points::*;
pub use suites::*;
