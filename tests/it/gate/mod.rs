//! Patterns, change sets, mirrors and `proofgate gate`, on real repositories.

mod change_sets;
mod command;
mod decisions;
mod local;
mod mirrors;
mod patterns;
mod random_histories;
mod repo;
mod scenarios;
mod server;
