//! From a comment to the commands in it.

mod command;
mod grammar;
mod lines;
mod select;

pub use command::*;
pub use grammar::*;
pub use select::*;
