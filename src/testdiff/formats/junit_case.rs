//! One `<testcase>` of JUnit XML, as the tool that wrote it means it.

use std::{collections::BTreeSet, sync::LazyLock};

use itertools::Itertools as _;
use regex::Regex;

use super::{TestTool, ctest_xml, gtest_json, lit, xml::XmlElement};
use crate::testdiff::case::{TestCase, TestCode};

const MAX_MESSAGE_BYTES: usize = 200;

pub struct JUnitCase<'a, 'xml> {
    pub suite: &'a XmlElement<'xml>,
    pub element: &'a XmlElement<'xml>,
    pub root: &'a XmlElement<'xml>,
}

impl JUnitCase<'_, '_> {
    pub fn read(&self, tool: TestTool) -> Result<TestCase, String> {
        let case = TestCase::new(self.name(tool), self.code(tool)?);
        let failures = self.failures().count();
        let case = case.with_failures(failures).with_output(|| self.output());
        if tool == TestTool::Pytest && failures > 1 {
            return Ok(case.with_subtests(self.subtest_messages()));
        }
        if tool == TestTool::CTest && case.code.is_failure() {
            return Ok(case.with_subtests(ctest_xml::failing_gtests(&self.output())));
        }
        Ok(case)
    }

    /// In Go a panic ends the tests of the whole package.
    pub fn has_panicked(&self) -> bool {
        self.failures().any(|failure| failure.text.lines().any(|line| line.starts_with("panic: ")))
    }

    /// What the file says of the test beside its name. The tools that we know put it all in the name.
    pub fn context(&self, ancestors: &[XmlElement<'_>], tool: TestTool) -> String {
        if tool != TestTool::Other {
            return String::new();
        }
        let suites = ancestors.iter().filter(|element| element.name() == "testsuite");
        let file = self.element.attribute("file").or(self.suite.attribute("file"));
        let class = self.element.get("classname");
        let parts = suites.map(|suite| suite.get("name")).chain(file);
        parts.filter(|part| !["", "undefined", &*class].contains(&&**part)).join(" / ")
    }

    /// How many of the failures that its suite counts this test accounts for.
    pub fn failures_shown(&self, code: TestCode) -> u64 {
        let is_shown = |child: &&XmlElement<'_>| {
            let name = child.name().to_ascii_lowercase();
            name.ends_with("failure") || name.ends_with("error")
        };
        let shown = self.element.children.iter().filter(is_shown).count() as u64;
        shown.max(code.is_failure().into())
    }

    fn failures(&self) -> impl Iterator<Item = &XmlElement<'_>> {
        self.element.children.iter().filter(|child| matches!(child.name(), "failure" | "error"))
    }

    /// pytest does not name a subtest in its JUnit, so what it said has to stand for it.
    fn subtest_messages(&self) -> BTreeSet<String> {
        static VOLATILE: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"0x[0-9a-f]+|\S*[/\\]\S*|contains [0-9]+ failed subtests?")
                .expect("a valid expression")
        });
        let stable_message = |failure: &XmlElement<'_>| {
            let message = failure.get("message");
            let message = &message[..message.floor_char_boundary(MAX_MESSAGE_BYTES)];
            VOLATILE.replace_all(message, "").into_owned()
        };
        self.failures().map(stable_message).collect()
    }

    /// Playwright runs each test once in every project, and has only `hostname` to say in which.
    fn playwright_project(&self) -> Option<String> {
        let file = self.suite.get("name");
        let (_, extension) = file.rsplit_once('.')?;
        let is_script = ["js", "jsx", "cjs", "mjs", "ts", "tsx", "cts", "mts"].contains(&extension);
        // Vitest names its suites likewise, and means the machine by `hostname`.
        let project = self.suite.attribute("hostname").filter(|name| !name.is_empty())?;
        (is_script && !self.root.get("name").starts_with("vitest")).then(|| project.into())
    }

    /// The tool that wrote the file.
    pub fn writer(&self) -> TestTool {
        let root = self.root;
        let has = |element: &XmlElement<'_>, name| element.attribute(name).is_some();
        let class = self.element.get("classname");
        let name = self.element.get("name");
        if root.get("name") == "AllTests" {
            TestTool::GoogleTest
        } else if root.get("name") == "pytest tests" || self.suite.get("name") == "pytest" {
            TestTool::Pytest
        } else if root.get("name") == "nextest-run" || has(root, "uuid") {
            TestTool::Nextest
        } else if root.name() == "testsuite" && class == name && has(self.element, "status") {
            TestTool::CTest
        } else if root.name() == "testsuites"
            && has(root, "time")
            && has(self.suite, "skipped")
            && !has(self.suite, "errors")
            && self.lit_name().is_some()
        {
            TestTool::Lit
        } else {
            TestTool::Other
        }
    }

    fn lit_name(&self) -> Option<String> {
        let class = self.element.get("classname");
        lit::names::from_junit(&self.suite.get("name"), &class, &self.element.get("name"))
    }

    /// The name that the tool itself shows.
    fn name(&self, tool: TestTool) -> String {
        let name = self.element.get("name");
        let mut class = self.element.get("classname");
        if class.is_empty() && tool == TestTool::Other {
            class = self.suite.get("name");
        }
        match tool {
            TestTool::Lit if let Some(name) = self.lit_name() => name,
            TestTool::CTest => {
                let output = self.element.child("system-out").map_or("", |output| &output.text);
                ctest_xml::without_addresses(&name, output).into()
            }
            TestTool::Other if let Some(project) = self.playwright_project() => {
                format!("[{project}] {class}.{name}")
            }
            _ if class.is_empty() => name.into(),
            TestTool::Pytest => format!("{class}::{name}"),
            TestTool::Nextest => format!("{class} {name}"),
            TestTool::Lit | TestTool::GoogleTest | TestTool::Other => format!("{class}.{name}"),
        }
    }

    pub fn message(&self, child: &str) -> String {
        self.element.child(child).map(|it| it.get("message").into()).unwrap_or_default()
    }

    pub fn shows_early_stop(&self, tool: TestTool) -> bool {
        match tool {
            // lit says the same of a GoogleTest that skips itself. Its path has a `.` folder.
            TestTool::Lit if self.message("skipped") == "User interrupt" => {
                self.lit_name().is_none_or(|name| {
                    let is_gtest = name.contains("/_/") || name.contains(" :: _/");
                    !is_gtest || lit::names::is_gtest_part(&name)
                })
            }
            // The test that was running when pytest was interrupted.
            TestTool::Pytest => self.element.attribute("name").is_none(),
            _ => false,
        }
    }

    fn code(&self, tool: TestTool) -> Result<TestCode, String> {
        let element = self.element;
        let has = |child| element.child(child).is_some();
        if let Some(failure) = element.child("failure").or(element.child("error")) {
            return Ok(self.kind_of_failure(tool, failure));
        }
        Ok(match &*element.get("status").to_ascii_lowercase() {
            "fail" | "failed" | "failure" | "error" | "errored" | "broken" => TestCode::Fail,
            _ if has("skipped") => self.kind_of_skip(tool),
            "notrun" | "disabled" | "skip" | "skipped" | "ignored" | "pending" | "todo"
            | "untested" => TestCode::Skipped,
            _ if has("flakyFailure") || has("flakyError") => TestCode::FlakyPass,
            "" | "run" | "pass" | "passed" | "ok" | "success" | "successful" | "completed" => {
                TestCode::Pass
            }
            other => return Err(format!("a test has the status `{other}`, which is not known")),
        })
    }

    fn kind_of_failure(&self, tool: TestTool, failure: &XmlElement<'_>) -> TestCode {
        match tool {
            TestTool::Nextest if failure.get("type").contains("timeout") => TestCode::Timeout,
            TestTool::Nextest if failure.get("type").contains("abort") => TestCode::Crash,
            _ if failure.name() == "error" => TestCode::Error,
            TestTool::Pytest if failure.text.starts_with("[XPASS(strict)]") => TestCode::XPass,
            _ => TestCode::Fail,
        }
    }

    fn kind_of_skip(&self, tool: TestTool) -> TestCode {
        let message = self.message("skipped");
        let kind = self.element.child("skipped").map(|it| it.get("type")).unwrap_or_default();
        match tool {
            TestTool::Lit if message.starts_with("Test not selected") => TestCode::Excluded,
            TestTool::Lit if message != "User interrupt" => TestCode::Unsupported,
            TestTool::CTest => ctest_xml::not_run(&message),
            TestTool::GoogleTest => gtest_json::skipped(&self.element.get("timestamp")),
            TestTool::Pytest if kind == "pytest.xfail" => TestCode::XFail,
            _ => TestCode::Skipped,
        }
    }

    fn output(&self) -> String {
        let mut output = String::new();
        for names in [&["failure", "error", "skipped"][..], &["system-out"], &["system-err"]] {
            for child in self.element.children.iter().filter(|it| names.contains(&it.name())) {
                let text = match child.text.trim() {
                    "" => child.get("message"),
                    _ => child.text.trim_matches('\n').into(),
                };
                if !text.is_empty() {
                    output.extend([&text, "\n"]);
                }
            }
        }
        output
    }
}
