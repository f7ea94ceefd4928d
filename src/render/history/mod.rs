//! The reports on a history's trend. The phrases in `words` are plain text, and not escaped.

pub mod chart;
mod markdown;
mod site;
pub mod slack;
pub mod step;
mod terminal;
mod words;

pub use markdown::{markdown, notes};
pub use site::site;
pub use terminal::terminal;
pub use words::*;
