//! The report on a comparison of benchmarks.

mod comment;
mod number;
mod table;
mod words;

pub use comment::markdown;
pub use number::{percent, size, value};
pub use table::terminal;
pub use words::headline;
