//! A job: what it runs, where, how it is judged, and its life from the queue to its end.

mod context;
mod lifecycle;
mod local;
mod spec;

pub use context::*;
pub use lifecycle::*;
pub use spec::*;
