//! Doing a change's jobs on this machine, with the server's planner.

mod bisect;
mod executor;
mod selection;

pub use bisect::SearchWatcher;
pub use executor::*;
pub use selection::*;
