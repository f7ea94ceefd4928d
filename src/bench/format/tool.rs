//! The tools whose results are read.

pub const FORMAT_NAMES: &str = "NVBench, Google Benchmark, hyperfine, pytest-benchmark, JMH, \
    asv and LNT JSON, lit's JSON with metrics, Catch2's XML, Slang's results.json, \
    Criterion's folder, cargo-criterion's JSON messages, the output of \
    libtest and of `go test -bench`, Bencher Metric Format and github-action-benchmark's \
    custom JSON";

/// The program, or the convention, that results come from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum BenchTool {
    Asv,
    Catch2,
    Criterion,
    Go,
    GoogleBenchmark,
    Hyperfine,
    Jmh,
    Libtest,
    Lit,
    Lnt,
    NvBench,
    Pytest,
    Slang,
    Other,
}
