//! From a change and the time to the jobs and check runs that it should have.

mod branch;
mod cells;
mod decide;
mod status;

pub use decide::*;
pub use status::*;
