//! Benchmark results: their formats and their comparison.

mod align;
mod clocks;
mod compare;
mod comparison;
mod effect;
mod error;
mod format;
mod label;
mod measured;
mod measurement;
mod namesakes;
mod next_round;
mod prior;
mod read;
mod report;
mod round;
mod rules;
mod significance;
mod stats;
mod timer;
mod unit;
mod unmatched;

pub use compare::compare;
pub use comparison::*;
pub use error::RoundError;
pub use measurement::*;
pub use read::{read_narrowed_round, read_round};
pub(crate) use report::BenchReport;
pub use report::MAX_SERIES;
pub use round::{BenchRound, RoundPair};
pub use unit::{BetterDirection, MeasureUnit};

// What `history` needs to judge a series over time as a comparison would.
pub(crate) use self::{
    format::SLANG_TOTAL,
    rules::{direction_of, is_included},
    stats::{RunningMoments, finite, median},
};

pub use label::names_in_files;
