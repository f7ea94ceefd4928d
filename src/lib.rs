//! Proofgate decides which checks a change needs, runs them on labelled runners, and judges tests
//! and benchmarks against the change's own baseline. `docs/architecture.md` is the map.

mod accounting;
mod audit;
mod bench;
mod bisect;
mod builds;
mod change;
mod check_run;
mod cli;
mod clock;
mod commands;
mod doctor;
mod engine;
mod exec;
mod files;
mod gate;
mod git;
mod github;
mod history;
#[doc(hidden)]
pub mod internals;
mod job;
mod judge;
mod local;
mod local_report;
mod model;
mod overview;
mod plan;
mod platform;
mod policy;
mod protocol;
mod public_json;
mod queue;
mod render;
mod replay;
mod reuse;
mod run_reason;
mod schedule;
mod settings;
mod store;
mod testdiff;
mod trust;
mod web;

pub use cli::main;
