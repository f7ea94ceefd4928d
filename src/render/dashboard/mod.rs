//! The wording of the dashboards: the check run in GitHub, and the server's pages.

pub mod change;
mod check;
pub mod job;
pub mod report;
mod words;

pub use check::*;
pub use words::*;
