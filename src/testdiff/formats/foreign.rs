//! Test reports in formats that we do not read. Passing one over could hide its failures.

use std::sync::LazyLock;

use regex::RegexSet;

use crate::accounting::ForeignFormat;

const DOTNET_ADVICE: &str = "ask for JUnit XML instead, as with `dotnet test --logger junit`";

/// The root elements, the format, and what to ask the tool for.
const XML: [(&[&str], &str, &str); 10] = [
    (&["TestRun"], "a TRX or CppUnit report", DOTNET_ADVICE),
    (&["test-run", "test-results"], "an NUnit report", DOTNET_ADVICE),
    (
        &["assemblies", "assembly"],
        "an xUnit.net report",
        "ask for JUnit XML instead, with `-junit FILE`",
    ),
    (
        &["testng-results"],
        "TestNG's own report",
        "give only the `TEST-*.xml` files that it writes beside it",
    ),
    (
        &["Catch2TestRun", "Catch"],
        "Catch2's own XML",
        "ask for JUnit XML instead, with `--reporter junit`",
    ),
    (&["doctest"], "doctest's own XML", "ask for JUnit XML instead, with `--reporters=junit`"),
    (
        &["TestLog", "TestResult"],
        "Boost.Test's own XML",
        "ask for JUnit XML instead, with `--log_format=JUNIT`",
    ),
    (&["TestCase"], "Qt Test's own XML", "ask for JUnit XML instead, with `-o FILE,junitxml`"),
    (&["robot"], "Robot Framework's own XML", "ask for JUnit XML instead, with `--xunit FILE`"),
    (
        &["CUNIT_TEST_RUN_REPORT"],
        "CUnit's own XML",
        "ask for JUnit XML instead, with `CU_automated_enable_junit_xml`",
    ),
];

/// An expression that recognises the format, its name, and what to ask the tool for.
const TEXT: [(&str, &str, &str); 11] = [
    (
        r#""numFailedTests"\s*:"#,
        "the JSON of Jest or Vitest",
        "ask for JUnit XML instead, with jest-junit or `--reporter=junit`",
    ),
    (
        r#""stats"\s*:\s*\{\s*"suites"\s*:"#,
        "Mocha's JSON",
        "ask for JUnit XML instead, with `--reporter xunit`",
    ),
    (
        r#""unexpected"\s*:\s*[0-9]+,\s*"flaky""#,
        "Playwright's JSON",
        "ask for JUnit XML instead, with `--reporter=junit`",
    ),
    (r#""results"\s*:\s*\{\s*"tool"\s*:"#, "a CTRF report", "ask the tool for JUnit XML instead"),
    (
        r#""exitcode"\s*:\s*[0-9]+,\s*"root""#,
        "pytest's JSON",
        "ask for JUnit XML instead, with `--junitxml FILE`",
    ),
    (
        r#""summary_line"\s*:"#,
        "RSpec's JSON",
        "ask for JUnit XML instead, with `--format RspecJunitFormatter`",
    ),
    (
        r#"(?m)^\{("Time":"[^"]*",)?"Action":""#,
        "the output of `go test -json`",
        "ask for JUnit XML instead, with `gotestsum --junitfile FILE`",
    ),
    (
        r#"(?m)^\{ ?"type": ?"suite", ?"event""#,
        "libtest's JSON",
        "run the tests with nextest, and ask it for JUnit XML",
    ),
    (
        r"(?m)^TAP version [0-9]+\r?$|^1\.\.[0-9]+\r?\n(#.*\n)*(not )?ok |^(not )?ok .*\n(#.*\n)*1\.\.[0-9]+\r?$",
        "a TAP report",
        "ask for JUnit XML instead, as with `prove --formatter TAP::Formatter::JUnit`",
    ),
    (
        r"(?m)^# of (un)?expected (passes|failures)\s",
        "a DejaGnu summary",
        "convert it to JUnit XML",
    ),
    (r"(?m)^:test-result: ", "an Automake test result", "convert it to JUnit XML"),
];

pub fn of_xml(root: &str) -> Option<ForeignFormat> {
    let &(_, name, advice) = XML.iter().find(|(roots, ..)| roots.contains(&root))?;
    Some(ForeignFormat { name, advice })
}

pub fn of_text(text: &str) -> Option<ForeignFormat> {
    static MARKS: LazyLock<RegexSet> =
        LazyLock::new(|| RegexSet::new(TEXT.map(|(mark, ..)| mark)).expect("valid expressions"));
    let (_, name, advice) = TEXT[MARKS.matches(text).iter().next()?];
    Some(ForeignFormat { name, advice })
}
