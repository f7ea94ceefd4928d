//! From a comment to the commands in it.

mod command;

pub use command::*;
