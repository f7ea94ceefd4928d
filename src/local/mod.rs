//! Doing a change's jobs on this machine, with the server's planner.

mod executor;
mod selection;

pub use executor::*;
pub use selection::*;
