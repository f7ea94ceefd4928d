//! Output that tools make for people: rounded, and without the facts that a verdict needs.

use std::sync::LazyLock;

use regex::RegexSet;

use super::Reading;

/// What gives it away, what it is, and what to ask the tool for.
const FORMS: [(&str, &str, &str); 9] = [
    (
        r"time:\s+\S*\[",
        "Criterion's console output",
        "give its folder `target/criterion`, or run it with `--output-format bencher`",
    ),
    (
        r"(?m)^Benchmark\s+Time\s+CPU\s+Iterations|^name,iterations,real_time",
        "Google Benchmark's console or CSV output",
        "ask for JSON with `--benchmark_out=FILE.json`",
    ),
    (
        r"(?m)^# Benchmark Results|\|\s+Ref Noise\s+\|",
        "a table made by NVBench",
        "ask for JSON with `--json FILE.json`",
    ),
    (
        r"Time \(.*(mean|abs)|(?m)^command,mean,stddev|\| Command \| Mean",
        "hyperfine's console, CSV or Markdown output",
        "ask for JSON with `--export-json FILE.json`",
    ),
    (
        r"Name \(time in \w+\)",
        "pytest-benchmark's console output",
        "ask for JSON with `--benchmark-json FILE.json`",
    ),
    (
        r#"(?m)^Benchmark\s.*Mode\s+Cnt\s+Score|^"Benchmark","Mode""#,
        "JMH's console or CSV output",
        "ask for JSON with `-rf json -rff FILE.json`",
    ),
    (r"sec/op.*vs base", "a table made by benchstat", "give the output of `go test -bench` itself"),
    (
        r#"(?m)^\{"Time":.*"Action":"#,
        "the output of `go test -json`",
        "run `go test -bench` without `-json`",
    ),
    (r#""last_release"\s*:"#, "Slang's tracking file", "give the `results.json` of one run"),
];

pub fn recognise(text: &str) -> Option<Reading> {
    static MARKS: LazyLock<RegexSet> =
        LazyLock::new(|| RegexSet::new(FORMS.map(|(mark, ..)| mark)).expect("valid expressions"));
    let (_, what, advice) = FORMS[MARKS.matches(text).iter().next()?];
    Some(Reading::Refused { what, advice })
}
