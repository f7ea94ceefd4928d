//! From a comment to commands, and from those to checks.

mod grammar;
mod select;
