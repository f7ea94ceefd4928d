//! The failures that runners show on their console, which their reports may leave out.

use std::{collections::BTreeSet, sync::LazyLock};

use regex::Regex;

const MAX_LINE_BYTES: usize = 1024;

/// Each is a text that is the same on both sides if the same thing failed.
#[derive(Debug, Default)]
pub struct ConsoleFailures {
    /// GoogleTest's report loses those of earlier repeats, and those of a suite's set-up.
    pub of_gtest: BTreeSet<String>,
    /// Whole files or targets that did not run, for which a report has no test.
    pub never_reported: BTreeSet<String>,
    /// Failures that a report should have too.
    pub shown: BTreeSet<String>,
    /// What shows that a runner left tests out.
    pub stop: Option<String>,
    /// The file that Jest last called failed.
    jest_file: String,
}

#[derive(Clone, Copy)]
enum Meaning {
    NeverReported,
    Shown,
    /// Without the Makefile's line, which a change may move.
    MakeTarget,
    /// The runner left tests out.
    Stop,
    /// Jest counts skipped files as not run, too.
    StopsUnlessSkipped,
    JestFile,
    JestFileDidNotLoad,
    /// It only shows that the text is a runner's.
    Summary,
}

/// The first group of each is the text that is kept.
const LINES: [(&str, Meaning); 21] = [
    (r"^\s*(FAIL +(?:\S+ +)?\S+\.[cm]?[jt]sx?)(?: \(.*\))?$", Meaning::JestFile),
    (r"^\s*● (Test suite failed to run)$", Meaning::JestFileDidNotLoad),
    (r#"^(Jest: .*coverage threshold for [a-z]+) "#, Meaning::NeverReported),
    (r"^(Test Suites): (?:[0-9]+ [a-z]+, )*[0-9]+ total$", Meaning::Summary),
    (
        r"^(\S*//\S+ +(?:TIMEOUT|NO STATUS|FAILED TO BUILD|INCOMPLETE))(?: in .*)?$",
        Meaning::NeverReported,
    ),
    (r"^(\S*//\S+ +FAILED) in ", Meaning::Shown),
    (r"^(Executed) [0-9]+ out of [0-9]+ tests?: ", Meaning::Summary),
    (r"^(FAIL\s+\S+ \[(?:build|setup) failed\])$", Meaning::NeverReported),
    (r"^(FAIL\s+\S+)\s+[0-9.]+s$", Meaning::Shown),
    (r"^(ok)\s+\S+\s+(?:[0-9.]+s|\(cached\))", Meaning::Summary),
    (r"^(test \S+ \.\.\. FAILED)$", Meaning::Shown),
    (r"^(FAILED \S+::\S+)", Meaning::Shown),
    (r"^(g?make(?:\[[0-9]+\])?: \*\*\* \[.+\]) Error ", Meaning::MakeTarget),
    (r"^(Test Suites: .* [0-9]+ of [0-9]+ total)$", Meaning::StopsUnlessSkipped),
    (r"^\s*([0-9]+ did not run)$", Meaning::Stop),
    (r"^(Testing stopped early) after ", Meaning::Stop),
    (r"^\[INFO\] (\S.* \.+ SKIPPED)$", Meaning::Stop),
    (r"^(panic: .*) \[recovered.*\]$", Meaning::Stop),
    (r"^(test result): ", Meaning::Summary),
    (r"^(SUBFAILED.*?::\S+)", Meaning::Shown),
    (r"^(FAIL Required test coverage) ", Meaning::Shown),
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
        let found = alternatives.find_map(|(group, (_, meaning))| Some((group?, meaning)));
        if let Some((text, meaning)) = found {
            // Bazel pads its columns to the longest target.
            self.note(text.as_str().split_whitespace().collect::<Vec<_>>().join(" "), meaning);
        }
        true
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

    fn note(&mut self, text: String, meaning: Meaning) {
        match meaning {
            Meaning::NeverReported => drop(self.never_reported.insert(text)),
            Meaning::Shown => drop(self.shown.insert(text)),
            Meaning::JestFile => {
                self.jest_file.clone_from(&text);
                self.shown.insert(text);
            }
            Meaning::JestFileDidNotLoad => {
                self.never_reported.insert(format!("{}: {text}", self.jest_file));
            }
            Meaning::MakeTarget => {
                let target =
                    text.rsplit([' ', '[']).next().unwrap_or_default().trim_end_matches(']');
                self.shown.insert(format!("make's target {target}"));
            }
            Meaning::StopsUnlessSkipped if counts_every_file(&text) => {}
            Meaning::Stop | Meaning::StopsUnlessSkipped => drop(self.stop.get_or_insert(text)),
            Meaning::Summary => {}
        }
    }
}

/// `Test Suites: 1 failed, 2 skipped, 1 of 3 total`
fn counts_every_file(summary: &str) -> bool {
    let numbers: Vec<usize> = summary.split(' ').filter_map(|word| word.parse().ok()).collect();
    matches!(&numbers[..], [counts @ .., _, total] if counts.iter().copied().fold(0, usize::saturating_add) == *total)
}
