//! Benchmark results: their formats, their comparison and their trend.

mod align;
mod candidate;
mod compare;
mod comparison;
mod effect;
mod evidence;
mod format;
pub mod history;
mod label;
mod namesakes;
mod prior;
mod read;
mod round;
mod sample;
mod series;
pub mod trend;
mod unit;
mod unmatched;

pub use compare::*;
pub use comparison::*;
pub use read::*;
pub use round::*;
pub use series::*;
pub use unit::*;
