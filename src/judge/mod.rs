//! From a job's result and files to an outcome.
