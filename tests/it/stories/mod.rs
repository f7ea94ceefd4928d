//! What people see on GitHub, told as stories against the fake.

mod always_reported;
mod baselines;
mod branches;
mod commands;
mod examples;
mod harmful_edits;
mod leaks;
mod main_path;
mod moving_target;
mod overrides;
mod own_workflows;
mod policy_changes;
mod pushes;
mod real_binary;
mod rewritten_targets;
mod runners;
mod trust;
