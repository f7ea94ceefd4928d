//! A retry runs only the failed tests, and one that misses them excuses nothing.

use std::process::Command;

use proofgate::internals::{judge::PriorEvidence, model::Verdict};
use serde_json::{Value, json};

use super::rig::{Done, RUN_SUITE, Rig, job, judged_as};
use crate::support::Ran;

/// Runs a head with no base and one retry, so that any pass on that retry excuses.
fn retried(rig: &Rig, files: &[(&str, &str)], run: Value, reports: &[&str]) -> Done {
    let judge = judged_as("tests", reports, json!({ "baseline": "never", "retries": 1 }));
    let fields = json!({ "version": 2, "scripts": { "run": run }, "judge": judge });
    std::fs::write(rig.path("notes"), "").unwrap();
    rig.exec(&job(None, &rig.commit(files), fields))
}

/// What the tests have noted, sorted.
fn ran(rig: &Rig) -> String {
    let notes = rig.notes();
    itertools::join(itertools::sorted(notes.lines()), " ")
}

#[test]
fn a_retry_that_misses_its_test_is_followed_by_a_whole_one() {
    for (narrowed, whole, verdict) in [
        ("echo 'a PASS' > suite.txt", "PASS", Verdict::Pass),
        ("exit 2", "PASS", Verdict::Pass),
        ("kill -9 $$", "PASS", Verdict::Pass),
        ("echo 'a PASS' > suite.txt", "FAIL", Verdict::Fail),
    ] {
        let rig = Rig::new();
        let run = format!(
            r#"if [ -n "$LIT_FILTER" ]; then echo "$LIT_FILTER" >> "$NOTES"; {narrowed}
            elif [ -n "$PROOFGATE_RETRY_FILE" ]; then echo whole >> "$NOTES"; echo 'b.c {whole}' >> suite.txt
            else echo 'b.c FAIL' >> suite.txt; fi
            trap 'git checkout -q suite.txt' EXIT
            {RUN_SUITE}"#
        );
        let done = retried(&rig, &[("suite.txt", "a PASS\n")], json!(run), &["lit.json"]);
        assert_eq!(done.outcome().verdict, verdict, "{narrowed}");
        assert_eq!(rig.notes(), "^(S :: b\\.c)$\nwhole\n");
    }
}

#[test]
fn a_list_too_long_for_a_variable_is_retried_whole() {
    let rig = Rig::new();
    let run = format!(
        r#"echo "filter=$LIT_FILTER" >> "$NOTES"
        [ -z "$PROOFGATE_RETRY_FILE" ] && code=FAIL || code=PASS
        seq -f "%0200g $code" 1000 > suite.txt
        {RUN_SUITE}"#
    );
    retried(&rig, &[], json!(run), &["lit.json"]).assert(Verdict::Pass, "1,000 flaky");
    assert_eq!(ran(&rig), "filter= filter=");
}

const LIT_CONFIG: &str = "import lit.formats, os
config.name = 'my.suite'
config.suffixes = ['.t']
config.test_format = lit.formats.ShTest()
config.environment['NOTES'] = os.environ['NOTES']
config.substitutions.append(('%note', 'sh ' + os.path.abspath('note.sh')))
";

/// Notes its first argument. One that starts with `flaky` fails the first time.
const NOTE: (&str, &str) = (
    "note.sh",
    r#"echo "$1" >> "$NOTES"; case $1 in flaky*) [ "$(grep -cx "$1" "$NOTES")" -gt 1 ];; esac"#,
);

const LIT_SUITE: [(&str, &str); 5] = [
    NOTE,
    ("t/lit.cfg.py", LIT_CONFIG),
    ("t/a.t", "RUN: %note a"),
    ("t/v1.2/it's (c++) é.t", "RUN: %note flaky"),
    ("t/z.t", "RUN: %note z"),
];

#[test]
#[ignore = "needs lit"]
fn lit_retries_only_what_failed() {
    for (run, expected) in [
        ("lit -sv -o r.json t", "a flaky flaky z"),
        ("lit -s --xunit-xml-output r.xml t", "a flaky flaky z"),
        ("LIT_OPTS='-o r.json' lit -sv t", "a flaky flaky z"),
        ("lit -s -o r.json --filter 'v1|z' t", "flaky flaky z"),
        ("lit -s -o r.json --order lexical --num-shards 2 --run-shard 2 t", "flaky flaky"),
        ("lit -s -o r.1.json t/a.t\nlit -s -o r.2.json t/v1.2", "a flaky flaky"),
    ] {
        let rig = Rig::new();
        let done = retried(&rig, &LIT_SUITE, json!(run), &["r.*"]);
        done.assert(Verdict::Pass, "1 flaky");
        assert_eq!(ran(&rig), expected, "{run}");
        assert_eq!(done.result.steps.last().unwrap().round, 2, "{run}");
    }
}

const PYTESTS: &str = r#"import os, subprocess, sys, pytest
def note(word):
    subprocess.run(["sh", "note.sh", word], check=True)
def test_a():
    note("a")
class TestB:
    @pytest.mark.parametrize("word", ["b", "flaky"], ids=["x::y", "x::y [z/é.py] 'or'"])
    def test_b(self, word):
        note(word)
        assert "proofgate" not in os.environ.get("PYTEST_PLUGINS", "")
        assert "LIT_FILTER" not in os.environ
"#;

#[test]
#[ignore = "needs pytest and lit"]
fn pytest_retries_what_failed_and_confirms_a_pass_among_the_others() {
    let mut files = vec![("py/v1.2/test_x.py", PYTESTS)];
    files.extend(LIT_SUITE);
    for (run, expected) in [
        (
            json!("PYTHONPATH=src pytest --junitxml r.xml --junit-prefix p py"),
            "a a b b flaky flaky flaky",
        ),
        (
            json!("pytest --junitxml r.1.xml -k test_a\npytest --junitxml r.2.xml -k test_b"),
            "a a b b flaky flaky flaky",
        ),
        (
            json!("lit -s -o r.json t/z.t\npytest --junitxml r.xml py"),
            "a a b b flaky flaky flaky z z",
        ),
        (json!(["pytest --junitxml r.xml -k test_a", "lit -s -o r.json t/v1.2"]), "a flaky flaky"),
        // pytest cannot find the plugin, so a whole retry follows.
        (json!("env -u PYTHONPATH pytest --junitxml r.xml py"), "a a b b flaky flaky"),
    ] {
        let rig = Rig::new();
        retried(&rig, &files, run.clone(), &["r.*"]).assert(Verdict::Pass, "1 flaky");
        assert_eq!(ran(&rig), expected, "{run}");
    }
}

const GTESTS: &str = r#"#include <gtest/gtest.h>
int note(std::string word) { return system(("sh \"${NOTES%/*}/note.sh\" " + word).c_str()); }
TEST(A, a) { EXPECT_EQ(note("a"), 0); }
struct B : testing::TestWithParam<const char*> {};
TEST_P(B, b) { EXPECT_EQ(note(GetParam()), 0); }
INSTANTIATE_TEST_SUITE_P(Words, B, testing::Values("flaky", "z"));
"#;

#[test]
#[ignore = "needs g++, libgtest-dev, CTest and lit"]
fn googletest_retries_only_what_failed_and_no_outer_test_inherits_its_filter() {
    let rig = Rig::new();
    std::fs::write(rig.path("note.sh"), NOTE.1).unwrap();
    std::fs::write(rig.path("tests.cc"), GTESTS).unwrap();
    let mut compile = Command::new("g++");
    compile.args(["tests.cc", "-o", "UnitTests", "-lgtest", "-lgtest_main"]);
    Ran::from(compile.current_dir(rig.path("")).output().unwrap()).succeeded();
    let program = rig.path("UnitTests").display().to_string();
    let ctests = format!(
        "add_test(other sh {} other)\nadd_test([[c++ (all)]] {program})",
        rig.path("note.sh").display()
    );
    let lit_config = "import lit.formats, os
config.name = 'Unit'
config.test_format = lit.formats.GoogleTest('.', 'Tests')
config.environment['NOTES'] = os.environ['NOTES']";
    let files = [("CTestTestfile.cmake", &*ctests), ("u/lit.cfg.py", lit_config)];
    let ctest = r#"ctest -R "${PROOFGATE_RETRY_REGEX:-.}" --output-junit r.xml"#;

    for (run, expected) in [
        (format!("{program} --gtest_output=xml:r.xml"), "a a flaky flaky flaky z z"),
        (
            format!(
                "GTEST_TOTAL_SHARDS=2 GTEST_SHARD_INDEX=1 {program} --gtest_output=json:r.json"
            ),
            "flaky flaky",
        ),
        (format!("{program} --gtest_filter='Words*' --gtest_output=xml:r.xml"), "flaky flaky z z"),
        (format!("cp {program} u\nlit -s -o r.json u"), "a a flaky flaky z z"),
        (ctest.into(), "a a flaky flaky other z z"),
        (format!("{ctest} -I 2,,2 ${{PROOFGATE_RETRY_REGEX:+-I 1,,1}}"), "a a flaky flaky z z"),
    ] {
        retried(&rig, &files, json!(run), &["r.*"]).assert(Verdict::Pass, "1 flaky");
        assert_eq!(ran(&rig), expected, "{run}");
    }

    let beside_ctest = format!("{program} --gtest_filter=A.a --gtest_output=xml:r.g.xml\n{ctest}");
    retried(&rig, &files, json!(beside_ctest), &["r.*"]).assert(Verdict::Pass, "1 flaky");
    assert_eq!(rig.notes().matches("flaky").count(), 2);
}

#[test]
fn the_last_retry_of_a_known_flake_that_shares_its_process_is_whole() {
    let rig = Rig::new();
    let run = r#"echo "${GTEST_FILTER:-all}" >> "$NOTES"
        [ -n "$PROOFGATE_RETRY_FILE" ] && [ -z "$GTEST_FILTER" ] || failure='<failure/>'
        echo "<testsuites name='AllTests'><testsuite name='A'>
            <testcase classname='A/unsigned-int' name='b'>$failure</testcase>
        </testsuite></testsuites>" > r.xml"#;
    let judge = judged_as("tests", &["r.xml"], json!({ "baseline": "never" }));
    let flakes = json!({ "A/unsigned-int.b": { "flaked": 2, "runs": 50 } });
    let fields = json!({ "scripts": { "run": run }, "judge": judge, "known_flakes": flakes });
    let done = rig.exec(&job(None, &rig.commit(&[]), fields));

    assert_eq!(rig.notes(), "all\nA/unsigned?int.b\nA/unsigned?int.b\nall\n");
    let known_flakes = done.job.known_flakes.clone();
    let prior = PriorEvidence { known_flakes, ..PriorEvidence::default() };
    assert_eq!(done.judge(&prior).outcome.verdict, Verdict::Pass);
    assert_eq!(done.outcome().verdict, Verdict::Fail, "only the server's own list counts");
}

#[test]
fn a_pass_without_the_other_tests_of_its_process_excuses_only_a_known_flake() {
    let flake = json!({ "A.b": { "flaked": 2, "runs": 50 } });
    let is_first = r#"[ "$(wc -l < "$NOTES")" = 1 ]"#;
    let is_whole = r#"[ -z "$only" ]"#;
    for (filter, fails_if, flakes, runs, verdict) in [
        ("GTEST_FILTER", "true", json!({}), "all b", Verdict::Fail),
        ("GTEST_FILTER", is_whole, json!({}), "all b all", Verdict::Fail),
        ("PROOFGATE_RETRY_FILE", is_whole, json!({}), "all b all", Verdict::Fail),
        ("GTEST_FILTER", is_first, json!({}), "all b all", Verdict::Pass),
        ("GTEST_FILTER", is_first, flake, "all b", Verdict::Pass),
    ] {
        let rig = Rig::new();
        let run = format!(
            r#"only=${{{filter}:+b}}
            echo "${{only:-all}}" >> "$NOTES"
            if {fails_if}; then failure='<failure/>'; fi
            [ -n "$only" ] || other="<testcase classname='A' name='a'/>"
            echo "<testsuites name='AllTests'><testsuite name='A'>$other
                <testcase classname='A' name='b'>$failure</testcase>
            </testsuite></testsuites>" > r.xml"#
        );
        let judge = judged_as("tests", &["r.xml"], json!({ "baseline": "never", "retries": 1 }));
        let fields = json!({ "scripts": { "run": run }, "judge": judge, "known_flakes": flakes });
        let done = rig.exec(&job(None, &rig.commit(&[]), fields));

        let known_flakes = done.job.known_flakes.clone();
        let judged = done.judge(&PriorEvidence { known_flakes, ..PriorEvidence::default() });
        let ran = itertools::join(rig.notes().lines(), " ");
        assert_eq!((&*ran, judged.outcome.verdict), (runs, verdict), "{filter}: {fails_if}");
    }
}

const POLLUTED_PYTESTS: &str = "seen = []
def test_a():
    seen.append(1)
def test_b():
    assert not seen
";

#[test]
#[ignore = "needs pytest"]
fn a_test_that_fails_only_after_another_is_no_flake() {
    let run = json!("pytest --junitxml r.xml");
    let rig = Rig::new();
    let done = retried(&rig, &[("test_x.py", POLLUTED_PYTESTS)], run, &["r.xml"]);
    assert_eq!(done.outcome().verdict, Verdict::Fail);
}
