//! Jobs: `exec`, `run` and `demo` through the real binary, and the judging of what they save.

mod adopted;
mod base_tree;
mod benchmarks;
mod broken_builds;
mod build_errors;
mod demo;
mod fetching;
mod files;
mod job_workflow;
mod judging;
mod lasting_runner;
mod masking;
mod narrowed_retries;
mod outputs;
mod plain;
mod processes;
pub mod real_tools;
pub mod rig;
mod run;
mod suites;
mod tests;
mod workflows;
