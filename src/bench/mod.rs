//! Benchmark results: their formats, their comparison and their trend.
