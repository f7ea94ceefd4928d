//! The result of a search for a culprit.

mod github;
mod slack;
mod terminal;
mod words;

pub use github::{COMMENT_MARKER, check_runs, comment};
pub use slack::slack_message;
pub use terminal::terminal;
pub use words::*;
