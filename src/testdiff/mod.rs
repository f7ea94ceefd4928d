//! Test reports: their formats and their comparison.
//!
//! `formats` reads each file, `read` combines a side's files into a [`TestRun`] and decides whether
//! it is complete, `pairing` and `classify` set two runs side by side, `excuse` says which failures
//! are excused, and `compare` gives the verdict.

mod case;
mod classify;
mod combine;
mod compare;
mod diff;
mod excerpt;
mod excuse;
mod formats;
mod merge;
mod origin;
mod pairing;
mod read;
mod retries;
mod run;
mod sources;

pub use case::{FailureDetail, TestCase, TestCode};
pub use combine::{combine, combine_retry, combine_shards};
pub use compare::{compare, compare_with};
pub use diff::{TestChange, TestChangeStatus, TestDiff, TestDoubt, TestEntry};
pub use excerpt::excerpt;
pub use formats::{GZIP_MAGIC, MAX_RUN_BYTES, TestTool, lit::failing_lit_line};
pub use origin::TestOrigin;
pub use read::{ScriptOutput, read_run, read_run_from};
pub use retries::{RetryEvidence, RetryResult};
pub use run::{
    EarlyEndReason, IncompleteReason, ReportBlindSpot, RunProvenance, TestRun, TestRunSummary,
};
pub use sources::find_sources;
