//! What the server sends to a runner, and what the runner sends back.

mod job;

pub use job::*;
