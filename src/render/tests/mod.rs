//! The report on a comparison of tests.

mod annotations;
mod document;
pub(super) mod groups;
mod headline;
mod incomplete;
mod quoting;
pub(super) mod reasons;
mod terminal;

pub use annotations::annotations;
pub use document::markdown;
pub use headline::headline;
pub use terminal::terminal;
