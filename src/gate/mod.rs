//! Which checks a change needs, and why.

mod decision;
mod scope;
mod trigger;

pub use decision::*;
pub use scope::*;
pub use trigger::*;
