//! One new failure, planted among old failures, namesakes, shards and lost files, never passes.

use itertools::Itertools as _;
use proofgate::internals::model::Verdict;
use rand::{RngExt as _, SeedableRng as _, rngs::StdRng, seq::SliceRandom as _};

use super::*;

const SUITES: [&str; 3] = ["cpu", "gpu", "net"];
const SHARDS: u32 = 3;
const NAMES: u32 = 8;

#[derive(Debug, Clone, Copy)]
enum Writer {
    /// All suites of a shard are in one file.
    JUnit,
    /// Only the file's name tells the suite.
    GoogleTest,
    Lit,
}

#[derive(Debug, Clone, Copy)]
struct Test {
    suite: &'static str,
    name: u32,
    shard: u32,
    /// How many of its assertions fail.
    failures: usize,
}

struct Change {
    writer: Writer,
    base: Vec<Test>,
    head: Vec<Test>,
    dice: StdRng,
}

impl Change {
    /// It mends some old failures, and deals the tests to the shards anew.
    fn harmless(seed: u64) -> Self {
        let mut dice = StdRng::seed_from_u64(seed);
        let writer = [Writer::JUnit, Writer::GoogleTest, Writer::Lit][seed as usize % 3];
        let base = (0..dice.random_range(1..16)).map(|_| any_test(&mut dice)).collect_vec();
        let mut head = base.clone();
        for test in &mut head {
            test.failures *= usize::from(dice.random_bool(0.6));
            // Twins that swap both shards and results leave the very same files.
            if base.iter().filter(|it| (it.suite, it.name) == (test.suite, test.name)).count() == 1
            {
                test.shard = dice.random_range(0..SHARDS);
            }
        }
        Self { writer, base, head, dice }
    }

    fn plant_a_failure(&mut self) {
        let victim = self.dice.random_range(0..self.head.len());
        let before = self.base[victim].failures;
        let counts_assertions = !matches!(self.writer, Writer::Lit);
        if self.dice.random_bool(0.3) || (before > 0 && !counts_assertions) {
            self.head.push(Test { failures: 1, ..any_test(&mut self.dice) });
        } else {
            self.head[victim].failures = before + 1;
        }
    }

    fn has_twins(&self) -> bool {
        !self.base.iter().map(|test| (test.suite, test.name)).all_unique()
    }

    fn verdict(&mut self, loses_a_file: bool) -> Verdict {
        self.head.shuffle(&mut self.dice);
        let mut sides = [("base", &self.base), ("head", &self.head)]
            .map(|(side, tests)| reports(self.writer, side, tests));
        if loses_a_file {
            let files = &mut sides[usize::from(self.dice.random_bool(0.7))];
            files.remove(self.dice.random_range(0..files.len()));
        }
        let [base, head] = sides.map(|files| read(&files, None));
        diff(&base, &head).verdict()
    }
}

fn any_test(dice: &mut StdRng) -> Test {
    Test {
        suite: SUITES[dice.random_range(0..SUITES.len())],
        name: dice.random_range(0..NAMES),
        shard: dice.random_range(0..SHARDS),
        failures: if dice.random_bool(0.4) { dice.random_range(1..3) } else { 0 },
    }
}

fn reports(writer: Writer, side: &str, tests: &[Test]) -> Vec<ReportFile> {
    let part = |suite, shard| {
        let own = tests.iter().filter(|test| (test.suite, test.shard) == (suite, shard));
        let named = own.map(|test| (format!("t{}", test.name), test.failures));
        named.chain([(format!("sound_{suite}_{shard}"), 0)]).collect_vec()
    };
    let report = |shard, suite| match writer {
        Writer::JUnit => {
            let suites = SUITES.map(|suite| xml_suite(suite, &part(suite, shard))).concat();
            file(&format!("{side}/shard-{shard}.xml"), format!("<testsuites>{suites}</testsuites>"))
        }
        Writer::GoogleTest => {
            let suite_xml = xml_suite("C", &part(suite, shard));
            let text = format!(r#"<testsuites name="AllTests">{suite_xml}</testsuites>"#);
            file(&format!("{side}/{suite}-{shard}.xml"), text)
        }
        Writer::Lit => {
            let result = |(name, failures): (String, usize)| {
                format!("{name}={}", if failures > 0 { "FAIL" } else { "PASS" })
            };
            let json = lit_json(&part(suite, shard).into_iter().map(result).join(" "));
            file(&format!("{side}/{suite}-{shard}.json"), json.bytes)
        }
    };
    let all = (0..SHARDS).cartesian_product(SUITES).map(|(shard, suite)| report(shard, suite));
    all.unique_by(|file| file.name.clone()).collect()
}

fn xml_suite(name: &str, results: &[(String, usize)]) -> String {
    let case = |(name, failures): &(String, usize)| {
        let failures = "<failure/>".repeat(*failures);
        format!(r#"<testcase classname="C" name="{name}">{failures}</testcase>"#)
    };
    format!(r#"<testsuite name="{name}">{}</testsuite>"#, results.iter().map(case).join(""))
}

#[test]
fn a_planted_failure_never_passes() {
    for seed in 0..3000 {
        let mut change = Change::harmless(seed);
        change.plant_a_failure();
        let verdict = change.verdict(seed % 4 == 0);
        let Change { writer, base, head, .. } = change;
        assert_ne!(verdict, Verdict::Pass, "seed {seed}, {writer:?}:\n{base:?}\n{head:?}");
    }
}

#[test]
fn without_it_a_change_passes_unless_nothing_tells_two_tests_apart() {
    for seed in 0..600 {
        let mut change = Change::harmless(seed);
        let verdict = change.verdict(false);
        let is_right =
            verdict == Verdict::Pass || (verdict == Verdict::Unknown && change.has_twins());
        assert!(is_right, "seed {seed}, {verdict:?}:\n{:?}\n{:?}", change.base, change.head);
    }
}
