//! Repositories: change sets, mirrors and checkouts.

mod change;
mod command;
mod local;
mod merge_base;
mod merge_text;
mod mirror;
mod network;
mod objects;
mod tree_diff;
mod work_tree;

pub use change::CommitSpan;
pub use command::{GitError, authorize, command};
pub use local::LocalRepository;
pub use merge_text::merge_text;
pub use mirror::{MirrorPool, MirrorRemote, probe_fetch};
pub use work_tree::WorkTree;
