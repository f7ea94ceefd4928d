//! The failures that runners show on their console, which their reports may leave out.

use std::{collections::BTreeSet, sync::LazyLock};

use itertools::Itertools as _;
use regex::Regex;

use super::TestTool;
use crate::testdiff::{case, case::TestCase};

const MAX_LINE_BYTES: usize = 1024;

/// A failure is kept as a text that is the same on both sides if the same thing failed.
#[derive(Debug, Default)]
pub struct ConsoleFailures {
    /// GoogleTest's failures. Its report loses those of earlier repeats and of a suite's set-up.
    of_gtest: BTreeSet<String>,
    /// Whole files or targets that did not run, for which a report has no test.
    never_reported: BTreeSet<String>,
    /// Failures that a report should have too.
    pub shown: BTreeSet<String>,
    /// A runner's words for having left tests out.
    stop: Option<String>,
    /// The file that Jest last called failed.
    jest_file: String,
}

#[derive(Clone, Copy)]
enum LineKind {
    NeverReported,
    Shown,
    /// A failed target. It is kept without the Makefile's line, which a change may move.
    MakeTarget,
    /// The runner left tests out.
    Stop,
    /// Jest counts skipped files as not run, too.
    StopsUnlessSkipped,
    JestFile,
    JestFileDidNotLoad,
    /// The line only shows that the text is a runner's.
    Summary,
}

/// The first group of each expression is the text that is kept.
const LINES: [(&str, LineKind); 21] = [
    (r"^\s*(FAIL +(?:\S+ +)?\S+\.[cm]?[jt]sx?)(?: \(.*\))?$", LineKind::JestFile),
    (r"^\s*● (Test suite failed to run)$", LineKind::JestFileDidNotLoad),
    (r#"^(Jest: .*coverage threshold for [a-z]+) "#, LineKind::NeverReported),
    (r"^(Test Suites): (?:[0-9]+ [a-z]+, )*[0-9]+ total$", LineKind::Summary),
    (
        r"^(\S*//\S+ +(?:TIMEOUT|NO STATUS|FAILED TO BUILD|INCOMPLETE))(?: in .*)?$",
        LineKind::NeverReported,
    ),
    (r"^(\S*//\S+ +FAILED) in ", LineKind::Shown),
    (r"^(Executed) [0-9]+ out of [0-9]+ tests?: ", LineKind::Summary),
    (r"^(FAIL\s+\S+ \[(?:build|setup) failed\])$", LineKind::NeverReported),
    (r"^(FAIL\s+\S+)\s+[0-9.]+s$", LineKind::Shown),
    (r"^(ok)\s+\S+\s+(?:[0-9.]+s|\(cached\))", LineKind::Summary),
    (r"^(test \S+ \.\.\. FAILED)$", LineKind::Shown),
    (r"^(FAILED \S+::\S+)", LineKind::Shown),
    (r"^(g?make(?:\[[0-9]+\])?: \*\*\* \[.+\]) Error ", LineKind::MakeTarget),
    (r"^(Test Suites: .* [0-9]+ of [0-9]+ total)$", LineKind::StopsUnlessSkipped),
    (r"^\s*([0-9]+ did not run)$", LineKind::Stop),
    (r"^(Testing stopped early) after ", LineKind::Stop),
    (r"^\[INFO\] (\S.* \.+ SKIPPED)$", LineKind::Stop),
    (r"^(panic: .*) \[recovered.*\]$", LineKind::Stop),
    (r"^(test result): ", LineKind::Summary),
    (r"^(SUBFAILED.*?::\S+)", LineKind::Shown),
    (r"^(FAIL Required test coverage) ", LineKind::Shown),
];

impl ConsoleFailures {
    /// Says whether the line is a runner's.
    pub fn line(&mut self, line: &str) -> bool {
        static ANY: LazyLock<Regex> = LazyLock::new(|| {
            let alternatives = LINES.map(|(expression, _)| expression).join("|");
            Regex::new(&alternatives).expect("valid expressions")
        });
        if line.len() > MAX_LINE_BYTES {
            return false;
        }
        let Some(groups) = ANY.captures(line) else { return false };
        let mut alternatives = groups.iter().skip(1).zip(LINES);
        let found = alternatives.find_map(|(group, (_, kind))| Some((group?, kind)));
        if let Some((text, kind)) = found {
            // Bazel pads its columns to the longest target.
            self.note(text.as_str().split_whitespace().join(" "), kind);
        }
        true
    }

    /// Takes out the failures that the reports of `tools` leave out.
    pub fn take_unreported(
        &mut self,
        tools: &BTreeSet<TestTool>,
        cases: &[TestCase],
    ) -> BTreeSet<String> {
        let mut unreported = BTreeSet::new();
        if tools.contains(&TestTool::GoogleTest) {
            unreported.append(&mut self.of_gtest);
            unreported
                .retain(|name| !case::named(cases, name).iter().any(|it| it.code.is_failure()));
        }
        // What a test of lit or pytest prints may look like any runner's words.
        if tools.contains(&TestTool::Other) {
            unreported.append(&mut self.never_reported);
        }
        unreported
    }

    pub fn stop(&self, tools: &BTreeSet<TestTool>) -> Option<String> {
        if tools.contains(&TestTool::Other) { self.stop.clone() } else { None }
    }

    pub fn note_gtest(&mut self, name: &str) {
        if name.len() <= MAX_LINE_BYTES {
            self.of_gtest.insert(name.into());
        }
    }

    pub fn absorb(&mut self, mut other: Self) {
        self.of_gtest.append(&mut other.of_gtest);
        self.never_reported.append(&mut other.never_reported);
        self.shown.append(&mut other.shown);
        self.stop = self.stop.take().or(other.stop);
    }

    fn note(&mut self, text: String, kind: LineKind) {
        match kind {
            LineKind::NeverReported => {
                self.never_reported.insert(text);
            }
            LineKind::Shown => {
                self.shown.insert(text);
            }
            LineKind::JestFile => {
                self.jest_file.clone_from(&text);
                self.shown.insert(text);
            }
            LineKind::JestFileDidNotLoad => {
                self.never_reported.insert(format!("{}: {text}", self.jest_file));
            }
            LineKind::MakeTarget => {
                let target =
                    text.rsplit([' ', '[']).next().unwrap_or_default().trim_end_matches(']');
                self.shown.insert(format!("make's target {target}"));
            }
            LineKind::StopsUnlessSkipped if counts_every_file(&text) => {}
            LineKind::Stop | LineKind::StopsUnlessSkipped => {
                self.stop.get_or_insert(text);
            }
            LineKind::Summary => {}
        }
    }
}

/// `Test Suites: 1 failed, 2 skipped, 1 of 3 total`
fn counts_every_file(summary: &str) -> bool {
    let numbers: Vec<usize> = summary.split(' ').filter_map(|word| word.parse().ok()).collect();
    let [counts @ .., _, total] = &numbers[..] else { return false };
    counts.iter().copied().fold(0, usize::saturating_add) == *total
}
