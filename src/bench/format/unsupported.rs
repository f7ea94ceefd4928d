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
const CATCH2_XML: &str = "ask for XML with `--reporter xml --out FILE.xml`";

/// For each format: its tool if we read another format of that tool, an expression that detects
/// the format, its name, and advice.
const FORMATS: [(Option<BenchTool>, &str, &str, &str); 18] = [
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
    (
        Some(BenchTool::Lit),
        r"(?m)^\*+ TEST '.*' RESULTS \*+",
        "lit's console output",
        "ask for JSON with `-o FILE.json`",
    ),
    (
        None,
        r"<key>(Machine|format_version)</key>",
        "an LNT report as a property list",
        "make JSON of it with `lnt convert --to=json`",
    ),
    (
        None,
        r#""commit_hash"\s*:(?s:.*)"version"\s*:\s*1\s*\}\s*$"#,
        "a result of asv before 0.5",
        "bring it up to date with `asv update`",
    ),
    (
        Some(BenchTool::Asv),
        r"Running [0-9]+ total benchmarks \(",
        "asv's console output",
        "give its folder of results, `.asv/results`",
    ),
    (None, r"<BenchmarkResults ", "Catch2's XML amid other output", CATCH2_XML),
    (
        Some(BenchTool::Catch2),
        r#"(?m)^benchmark name\s+samples\s+iterations|"catch2-version"\s*:"#,
        "Catch2's console or JSON output",
        CATCH2_XML,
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
        let names = || round.reports.iter().flat_map(|report| report.names());
        let mut read: HashSet<&str> = names().collect();
        if self.tool == Some(BenchTool::Catch2) {
            read.extend(names().flat_map(without_scopes));
        }
        let is_read = |name: &String| read.contains(name.as_str());
        self.tool.is_some_and(|tool| tools.contains(&tool)) && self.names.iter().all(is_read)
    }
}

/// What Catch2's console may call `test case/section/benchmark`, whose last part may have slashes too.
fn without_scopes(name: &str) -> impl Iterator<Item = &str> {
    name.rmatch_indices('/').take(4).map(|(at, _)| &name[at + 1..])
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
    static NAMES: LazyLock<[Regex; 4]> = LazyLock::new(|| {
        [
            r"(?m)^(\S.*?)\s+time: +\[",
            r"(?m)^(\S+?)(?:_mean|_median|_stddev)? +[0-9.]+ [num]?s +[0-9.]+ [num]?s ",
            r#"(?m)^Benchmark [0-9]+: (.+?)\r?$|^\| `(.+?)` \||^"?(.+?)"?(?:,[0-9.e-]+){7}"#,
            r"(?m)^(\S.*?) {2,}[0-9]+ +[0-9]+ +[0-9.e+]+ [num]?[sm] *\r?$",
        ]
        .map(|expression| Regex::new(expression).expect("a valid expression"))
    });
    let names = match tool {
        Some(BenchTool::Criterion) => &NAMES[0],
        Some(BenchTool::GoogleBenchmark) => &NAMES[1],
        Some(BenchTool::Hyperfine) => &NAMES[2],
        Some(BenchTool::Catch2) => &NAMES[3],
        _ => return Vec::new(),
    };
    names.captures_iter(text).map(|found| found.extract::<1>().1[0].into()).collect()
}
