//! Slash commands and buttons: reading them, and applying them to a change.

mod apply;
mod command;
mod grammar;
mod lines;
mod request;
mod select;

pub use command::*;
pub use grammar::*;
pub use request::*;
pub use select::*;
