//! The most that a policy may hold. `docs/policy.md` states each of these.

use std::time::Duration;

pub const MAX_POLICY_BYTES: usize = 512 * 1024;
pub const MAX_DEPTH: usize = 32;
/// Keys and values, once aliases are expanded.
pub const MAX_NODES: usize = 100_000;
pub const MAX_EXPANDED_BYTES: usize = 8 * MAX_POLICY_BYTES;

pub const MAX_CHECKS: usize = 256;
/// Cells of one check, as in a workflow's matrix.
pub const MAX_CELLS: usize = 256;
/// Cells of all checks together.
pub const MAX_TOTAL_CELLS: usize = 1_000;
/// Combinations of a matrix's axes, before `exclude` takes some out.
pub const MAX_COMBINATIONS: usize = 4_096;
pub const MAX_SHARDS: u32 = 64;
/// The shards of all cells together.
pub const MAX_TOTAL_SHARDS: usize = 4_000;
/// Cells whose outputs one job gets. They travel in its dispatch, for both sides.
pub const MAX_PRODUCERS: usize = 32;
pub const MAX_POOL_MEMBERS: usize = 32;
pub const MAX_AXES: usize = 16;
pub const MAX_SCHEDULES: usize = 24;
pub const MAX_NAME_BYTES: usize = 200;
/// Distinct path, branch, report and series patterns.
pub const MAX_PATTERNS: usize = 2_000;
/// Bytes of all patterns together: compiling takes time and memory by the byte.
pub const MAX_PATTERN_BYTES: usize = 96 * 1024;
/// Distinct regular expressions under `inputs`.
pub const MAX_INPUT_PATTERNS: usize = 64;
/// The compiled size of one regular expression.
pub const MAX_COMPILED_BYTES: usize = 1024 * 1024;
pub const MAX_INPUT_BYTES: usize = 4_096;
/// GitHub refuses a dispatch with more inputs.
pub const MAX_WORKFLOW_INPUTS: usize = 25;
/// The scripts and `env` of a check, which travel in a dispatch of at most 65,535 characters.
pub const MAX_SCRIPT_BYTES: usize = 32 * 1024;

pub const MAX_LABELS: usize = 100;
pub const MAX_LABEL_BYTES: usize = 256;
pub const MAX_PARALLEL: u32 = 10_000;
pub const MAX_RETRIES: u32 = 10;
pub const MAX_ROUNDS: u32 = 100;
/// GitHub ends a job on a self-hosted runner after five days.
pub const MAX_TIMEOUT: Duration = Duration::from_hours(5 * 24);
/// GitHub drops a job that has waited for a day.
pub const MAX_QUEUE_TIMEOUT: Duration = Duration::from_hours(24);

pub const MAX_REUSE_AGE: Duration = Duration::from_hours(30 * 24);

/// Errors, and likewise warnings, that are reported at once.
pub const MAX_DIAGNOSTICS: usize = 50;

/// Scripts under `run`. With the most retries, their steps stay far within what a result may list.
pub const MAX_RUN_SCRIPTS: usize = 32;

/// The probes of one search for a culprit.
pub const USUAL_BISECT_JOBS: u32 = 30;
pub const MAX_BISECT_JOBS: u32 = 200;
