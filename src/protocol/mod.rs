//! What the server sends to a runner, and what the runner sends back.

mod builds;
mod job;
mod result;
mod version;

pub use builds::*;
pub use job::*;
pub use result::*;
pub use version::*;
