//! One job, on a runner.
