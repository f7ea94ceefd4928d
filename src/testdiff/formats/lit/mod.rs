//! LLVM's lit, which describes one run in up to three files: JSON, JUnit and its log.

pub mod json;
mod log;
pub mod names;
mod run;
mod summary;

pub use log::{LitLogReader, failing_lit_line};
pub use run::LitEvidence;
