//! What the server sends to a runner, and what the runner sends back.

mod builds;
mod job;
mod outputs;
mod part;
mod result;
mod version;

pub use builds::*;
pub use job::*;
pub use outputs::*;
pub use part::*;
pub use result::*;
pub use version::*;
