//! Jobs: `exec`, `run` and `demo` through the real binary, and the judging of what they save.

mod adopted;
mod base_tree;
mod benchmarks;
mod demo;
mod files;
mod job_workflow;
mod judging;
mod masking;
mod plain;
mod processes;
pub mod real_tools;
mod rig;
mod run;
mod suites;
mod tests;
mod workflows;
