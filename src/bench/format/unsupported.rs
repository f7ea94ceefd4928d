//! Results that we recognise and do not read. Most are made for people: rounded, and without the
//! facts that a verdict needs.

use std::{
    collections::{BTreeSet, HashSet},
    sync::LazyLock,
};

use regex::{Regex, RegexSet};

use super::tool::BenchTool;
use crate::{accounting::ForeignFormat, bench::BenchRound};

const CONVERT: &str = "convert it to github-action-benchmark's custom JSON";

/// For each format: its tool if we read another format of that tool, an expression that detects
/// the format, its name, and advice.
const FORMATS: [(Option<BenchTool>, &str, &str, &str); 16] = [
    (
        Some(BenchTool::Criterion),
        r"time:\s+\S*\[",
        "Criterion's console output",
        "give its folder `target/criterion`, or run it with `--output-format bencher`",
    ),
    (
        Some(BenchTool::GoogleBenchmark),
        r"(?m)^Benchmark\s+Time\s+CPU\s+Iterations|^name,iterations,real_time",
        "Google Benchmark's console or CSV output",
        "ask for JSON with `--benchmark_out=FILE.json`",
    ),
    (
        Some(BenchTool::NvBench),
        r"(?m)^# Benchmark Results|\|\s+Ref Noise\s+\|",
        "a table made by NVBench",
        "ask for JSON with `--json FILE.json`",
    ),
    (
        Some(BenchTool::Hyperfine),
        r"Time \(.*(mean|abs)|(?m)^command,mean,stddev|\| Command \| Mean",
        "hyperfine's console, CSV or Markdown output",
        "ask for JSON with `--export-json FILE.json`",
    ),
    (
        Some(BenchTool::Pytest),
        r"Name \(time in \w+\)",
        "pytest-benchmark's console output",
        "ask for JSON with `--benchmark-json FILE.json`",
    ),
    (
        Some(BenchTool::Jmh),
        r#"(?m)^Benchmark\s.*Mode\s+Cnt\s+Score|^"Benchmark","Mode""#,
        "JMH's console or CSV output",
        "ask for JSON with `-rf json -rff FILE.json`",
    ),
    (
        Some(BenchTool::Go),
        r"sec/op.*vs base",
        "a table made by benchstat",
        "give the output of `go test -bench` itself",
    ),
    (
        Some(BenchTool::Go),
        r#"(?m)^\{"Time":.*"Action":"#,
        "the output of `go test -json`",
        "run `go test -bench` without `-json`",
    ),
    (
        Some(BenchTool::Slang),
        r#""last_release"\s*:"#,
        "Slang's tracking file",
        "give the `results.json` of one run",
    ),
    (None, r#""metrics"\s*:\s*\{[^}]*"(compile|exec)_time""#, "lit's JSON with metrics", CONVERT),
    (None, r#""format_version"\s*:\s*"2"|"Machine"\s*:\s*\{\s*"Info""#, "an LNT report", CONVERT),
    (None, r#""result_columns"\s*:"#, "a result of asv", CONVERT),
    (
        None,
        r"<BenchmarkResults |(?m)^benchmark name\s+samples\s+iterations",
        "Catch2's benchmark output",
        CONVERT,
    ),
    (None, r#""HostEnvironmentInfo"\s*:"#, "BenchmarkDotNet's JSON", CONVERT),
    (None, r#""median\(elapsed\)"\s*:"#, "nanobench's JSON", CONVERT),
    (None, r#""warmups"\s*:\s*\[\s*\["#, "pyperf's JSON", CONVERT),
];

pub struct UnsupportedBenchFormat {
    pub format: ForeignFormat,
    pub tool: Option<BenchTool>,
    /// The benchmarks that the file names, as far as they can be made out.
    names: Vec<String>,
}

impl UnsupportedBenchFormat {
    /// Whether the round, whose results come from these tools, has all that this file tells of.
    pub fn only_repeats(&self, tools: &BTreeSet<BenchTool>, round: &BenchRound) -> bool {
        let read: HashSet<&str> = round.reports.iter().flat_map(|report| report.names()).collect();
        let is_read = |name: &String| read.contains(name.as_str());
        self.tool.is_some_and(|tool| tools.contains(&tool)) && self.names.iter().all(is_read)
    }
}

pub fn recognise(text: &str) -> Option<UnsupportedBenchFormat> {
    static SIGNATURES: LazyLock<RegexSet> = LazyLock::new(|| {
        RegexSet::new(FORMATS.map(|(_, signature, ..)| signature)).expect("valid expressions")
    });
    let (tool, _, name, advice) = FORMATS[SIGNATURES.matches(text).iter().next()?];
    Some(UnsupportedBenchFormat {
        format: ForeignFormat { name, advice },
        tool,
        names: names_in(text, tool),
    })
}

/// The benchmarks that the text names, for tools that are often run as several programs, of which
/// only some write their results.
fn names_in(text: &str, tool: Option<BenchTool>) -> Vec<String> {
    static NAMES: LazyLock<[Regex; 3]> = LazyLock::new(|| {
        [
            r"(?m)^(\S.*?)\s+time: +\[",
            r"(?m)^(\S+?)(?:_mean|_median|_stddev)? +[0-9.]+ [num]?s +[0-9.]+ [num]?s ",
            r#"(?m)^Benchmark [0-9]+: (.+?)\r?$|^\| `(.+?)` \||^"?(.+?)"?(?:,[0-9.e-]+){7}"#,
        ]
        .map(|expression| Regex::new(expression).expect("a valid expression"))
    });
    let names = match tool {
        Some(BenchTool::Criterion) => &NAMES[0],
        Some(BenchTool::GoogleBenchmark) => &NAMES[1],
        Some(BenchTool::Hyperfine) => &NAMES[2],
        _ => return Vec::new(),
    };
    names.captures_iter(text).map(|found| found.extract::<1>().1[0].into()).collect()
}
