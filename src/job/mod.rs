//! A job: what it runs, where, how it is judged, and its life from the queue to its end.

mod attempt;
mod cell;
mod context;
mod dispatch;
mod fingerprint;
mod lifecycle;
mod placement;
mod spec;
mod state;

pub use attempt::*;
pub use cell::*;
pub use context::*;
pub use fingerprint::*;
pub use lifecycle::*;
pub use placement::*;
pub use spec::*;
pub use state::*;
