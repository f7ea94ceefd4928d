//! Which checks a change needs, and why.

mod condition;
mod decision;
mod scope;
mod trigger;

pub use decision::*;
pub use scope::*;
pub use trigger::*;
