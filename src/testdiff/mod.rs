//! Test reports: their formats and their comparison.
