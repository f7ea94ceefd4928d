//! Slash commands and buttons: reading them, and applying them to a change.

mod apply;
mod arguments;
mod command;
mod grammar;
mod lines;
mod overrides;
mod request;
mod select;
mod table;

pub use apply::apply;
pub use command::*;
pub use grammar::*;
pub use request::*;
pub use select::*;
pub use table::*;
