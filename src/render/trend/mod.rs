//! The words for a history's trend. All but `markdown` give plain text, which is not escaped.

mod words;

pub use words::*;
