//! Finding the commit that broke a test or slowed a benchmark.
//!
//! `search.rs` chooses the next probe, from what `inquiry.rs` makes of each symptom. That rests on a
//! `Belief`, which `failures.rs` or `timings.rs` draws from the probes so far.

mod belief;
mod bisection;
mod evidence;
mod failures;
mod forecast;
mod inquiry;
mod overlap;
mod probe;
mod readings;
mod search;
mod suspects;
mod timings;

pub use bisection::*;
pub use evidence::*;
pub use inquiry::SymptomFinding;
pub use probe::*;
pub use readings::outcome_of;
pub use search::*;
pub use suspects::*;
