//! Test reports: their formats and their comparison.
//!
//! `formats` reads each file, `read` combines a side's files into a [`TestRun`] and decides whether
//! it is complete, `classify` sets two runs side by side, and `compare` gives the verdict.

mod case;
mod classify;
mod compare;
mod diff;
mod excerpt;
mod formats;
mod read;
mod report;
mod run;
mod sources;

pub use case::Code;
pub use compare::compare;
pub use diff::{Change, Doubt, Entry, Status, TestDiff};
pub use excerpt::excerpt;
pub use formats::MAX_RUN_BYTES;
pub use read::{read_run, read_run_with_log};
pub use report::Tool;
pub use run::{BlindSpot, Gap, Summary, TestRun};
pub use sources::find_sources;
