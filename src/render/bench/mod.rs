//! The report on a comparison of benchmarks.

mod axes;
mod comment;
pub(super) mod number;
mod table;
pub(super) mod words;

pub use comment::markdown;
pub use number::{percent, size, value};
pub use table::{terminal, terminal_body};
pub use words::headline;
