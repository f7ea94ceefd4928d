//! The changes in a history. `docs/history.md` explains the rule.

mod assessment;
mod change;
mod column;
mod folder;
mod level;
mod scan;
mod summary;

pub use assessment::*;
pub use change::*;
pub use folder::*;
pub use scan::MIN_POINTS;
pub use summary::*;
