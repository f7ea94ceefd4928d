//! Benchmark results: their formats and their comparison.

mod align;
mod candidate;
mod compare;
mod comparison;
mod effect;
mod evidence;
mod format;
mod label;
mod namesakes;
mod prior;
mod read;
mod round;
pub mod sample;
pub mod series;
mod unit;
mod unmatched;

pub use compare::*;
pub use comparison::*;
pub use format::SLANG_TOTAL;
pub use read::*;
pub use round::*;
pub use series::*;
pub use unit::*;
