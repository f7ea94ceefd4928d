//! A job: what it runs, where, how it is judged, and its life from the queue to its end.

mod attempt;
mod cell;
mod central_labels;
mod context;
mod dispatch;
mod events;
mod fingerprint;
mod lifecycle;
mod placement;
mod pool;
mod reuse;
mod spec;
mod state;

pub use attempt::*;
pub use cell::*;
pub use central_labels::*;
pub use context::*;
pub use events::*;
pub use fingerprint::*;
pub use placement::*;
pub use pool::*;
pub use reuse::*;
pub use spec::*;
pub use state::*;
