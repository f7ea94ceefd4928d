//! The rules of trust: whose code may run, and whose results others may rely on.

mod forks;
mod merge_queue;
mod results;

pub use forks::*;
pub use merge_queue::*;
pub use results::*;
