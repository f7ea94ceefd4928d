//! Repositories: change sets, mirrors and checkouts.

mod change;
mod checkouts;
mod command;
mod local;
mod merge_base;
mod merge_text;
mod mirror;
mod narrow_commit;
mod network;
mod objects;
mod suspects;
mod tree_diff;
mod tree_filter;
mod tree_item;
mod tree_merge;
mod work_tree;

pub use change::CommitSpan;
pub use checkouts::CheckoutReader;
pub use command::{GitError, authorize, command};
pub use local::LocalRepository;
pub use merge_text::merge_text;
pub use mirror::{MirrorPool, MirrorRemote, probe_fetch};
pub use narrow_commit::narrow_commit;
pub use work_tree::WorkTree;
