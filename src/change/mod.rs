//! What is known of one change: a pull request, a merge group, a push or a requested run.

mod cell_verdict;
mod earlier_push;
mod loaded_policy;
mod revision;
mod saved;
mod state;

pub use earlier_push::*;
pub use loaded_policy::*;
pub use revision::*;
pub use saved::*;
pub use state::*;
