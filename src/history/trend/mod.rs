//! The changes in a history. `docs/history.md` explains the rule.

mod assessment;
mod change;
mod column;
mod folder;
mod level;
mod phases;
mod scan;
mod step;
mod summary;

pub use assessment::*;
pub use change::*;
pub use folder::*;
pub use phases::*;
pub use scan::MIN_POINTS;
pub use step::*;
pub use summary::*;
