//! What is known of one change: a pull request, a merge group, a push or a requested run.

mod cell_verdict;
mod earlier_push;
mod health;
mod loaded_policy;
mod revision;
mod saved;
mod state;
mod summary;

pub use earlier_push::*;
pub use health::*;
pub use loaded_policy::*;
pub use revision::*;
pub use saved::*;
pub use state::*;
pub use summary::*;
