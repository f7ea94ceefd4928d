//! Repositories: change sets, mirrors and checkouts.

mod change;
mod command;
mod local;
mod merge_base;
mod merge_text;
mod mirror;
mod objects;
mod tree_diff;
mod work_tree;

pub use change::Span;
pub use command::{GitError, authorize, command};
pub use local::Local;
pub use merge_text::merge_text;
pub use mirror::{Mirrors, Remote};
pub use work_tree::WorkTree;
