//! What is known of one change: a pull request, a merge group, a push or a requested run.

mod earlier_push;
mod state;

pub use earlier_push::*;
pub use state::*;
