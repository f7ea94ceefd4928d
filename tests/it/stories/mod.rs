//! What people see on GitHub, told as stories against the fake.

mod always_reported;
mod baselines;
mod branches;
mod commands;
mod conditions;
mod examples;
mod flakes;
mod harmful_edits;
mod leaks;
mod lost_runners;
mod main_path;
mod moving_target;
mod outputs;
mod overrides;
mod own_workflows;
mod policy_changes;
mod pools;
mod pushes;
mod real_binary;
mod rewritten_targets;
mod runners;
pub mod shards;
mod trust;
