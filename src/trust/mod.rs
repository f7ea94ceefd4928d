//! The rules of trust: whose code may run, and whose results others may rely on.

mod forks;
mod merge_queue;
mod results;
mod reuse;

pub use forks::*;
pub use merge_queue::*;
pub use results::*;
pub use reuse::*;
