//! JUnit XML. Each tool means something else by it, and none can be trusted to count.

use super::{
    MAX_REPEATED_BYTES, REPEATS_TOO_MUCH, ctest_xml, gtest_json, lit_names,
    xml::{self, Element},
};
use crate::testdiff::{
    case::{self, Case, Code},
    report::{Format, Report, Tool},
    run::Gap,
};

pub fn read(text: &str) -> Result<Report, String> {
    let (mut tool, mut cases, mut gap) = (None, Vec::new(), None);
    let (mut uncollected, mut repeated) = (0, 0);
    let (mut suite_failed, mut counts_failures) = (false, false);
    let outside_tests = |element: &Element<'_>| {
        let counts = |what| element.get(what).parse::<u64>().is_ok_and(|count| count > 0);
        suite_failed |= matches!(element.name(), "error" | "failure");
        counts_failures |= counts("errors") || counts("failures");
    };
    let each_test = |ancestors: &[Element<'_>], element: &Element<'_>| {
        let suite = ancestors.last().ok_or("a test case stands outside any suite")?;
        repeated += suite.tag_bytes();
        if repeated > MAX_REPEATED_BYTES {
            return Err(REPEATS_TOO_MUCH.into());
        }
        let test = Test { suite, element };
        let tool = *tool.get_or_insert_with(|| test.writer(&ancestors[0]));
        if test.shows_early_stop(tool) {
            gap = Some(Gap::StoppedEarly);
        } else {
            uncollected += usize::from(test.message("error") == "collection failure");
            cases.push(Case::new(test.name(tool), test.code(tool)).with_output(|| test.output()));
        }
        Ok(())
    };
    xml::records_and_rest(text, "testcase", each_test, outside_tests)?;
    // Some tools count a failed attempt that a retry made good.
    let is_counted = |case: &Case| case.code.is_failure() || case.code == Code::FlakyPass;
    if suite_failed || (counts_failures && !cases.iter().any(is_counted)) {
        gap.get_or_insert(Gap::ToolFailed);
    }
    if uncollected > 0 && cases.iter().filter(|it| it.code.was_executed()).count() == uncollected {
        gap = Some(Gap::ToolFailed);
    }
    let tool = tool.unwrap_or(Tool::Other);
    let cases = if tool == Tool::Pytest { last_words(cases) } else { case::sorted(cases) };
    Ok(Report { gap, ..Report::new(Format::JUnit(tool), cases) })
}

/// pytest writes a case for each attempt and phase. A failed attempt looks like a pass.
fn last_words(cases: Vec<Case>) -> Vec<Case> {
    let mut cases = case::sorted(cases);
    cases.dedup_by(|other, worst| {
        let same = other.name == worst.name;
        if same && worst.code == Code::Pass && other.code == Code::Pass {
            worst.code = Code::FlakyPass;
        } else if same && other.code == Code::Fail {
            // The test's own failure says more than the error in its teardown.
            (worst.code, worst.output) = (other.code, other.output.take());
        }
        same
    });
    cases
}

struct Test<'a, 'xml> {
    suite: &'a Element<'xml>,
    element: &'a Element<'xml>,
}

impl Test<'_, '_> {
    fn writer(&self, root: &Element<'_>) -> Tool {
        let has = |element: &Element<'_>, name| element.attribute(name).is_some();
        let (class, name) = (self.element.get("classname"), self.element.get("name"));
        if root.get("name") == "AllTests" {
            Tool::GoogleTest
        } else if root.get("name") == "pytest tests" || self.suite.get("name") == "pytest" {
            Tool::Pytest
        } else if root.get("name") == "nextest-run" || has(root, "uuid") {
            Tool::Nextest
        } else if root.name() == "testsuite" && class == name && has(self.element, "status") {
            Tool::CTest
        } else if root.name() == "testsuites"
            && has(root, "time")
            && has(self.suite, "skipped")
            && !has(self.suite, "errors")
            && self.lit_name().is_some()
        {
            Tool::Lit
        } else {
            Tool::Other
        }
    }

    fn lit_name(&self) -> Option<String> {
        let (class, name) = (self.element.get("classname"), self.element.get("name"));
        lit_names::from_junit(&self.suite.get("name"), &class, &name)
    }

    /// The name that the tool itself shows.
    fn name(&self, tool: Tool) -> String {
        let (class, name) = (self.element.get("classname"), self.element.get("name"));
        let class =
            if class.is_empty() && tool == Tool::Other { self.suite.get("name") } else { class };
        match tool {
            Tool::Lit if let Some(name) = self.lit_name() => name,
            _ if class.is_empty() => name.into(),
            Tool::CTest => name.into(),
            Tool::Pytest => format!("{class}::{name}"),
            Tool::Nextest => format!("{class} {name}"),
            Tool::Lit | Tool::GoogleTest | Tool::Other => format!("{class}.{name}"),
        }
    }

    fn message(&self, child: &str) -> String {
        self.element.child(child).map(|it| it.get("message").into()).unwrap_or_default()
    }

    fn shows_early_stop(&self, tool: Tool) -> bool {
        match tool {
            // lit says the same of a GoogleTest that skips itself. Its path has a `.` folder.
            Tool::Lit if self.message("skipped") == "User interrupt" => {
                self.lit_name().is_none_or(|name| {
                    let is_gtest = name.contains("/_/") || name.contains(" :: _/");
                    !is_gtest || lit_names::is_gtest_part(&name)
                })
            }
            // The test that was running when pytest was interrupted.
            Tool::Pytest => self.element.attribute("name").is_none(),
            _ => false,
        }
    }

    fn code(&self, tool: Tool) -> Code {
        let element = self.element;
        let has = |child| element.child(child).is_some();
        if let Some(failure) = element.child("failure").or(element.child("error")) {
            return self.kind_of_failure(tool, failure);
        }
        match &*element.get("status") {
            "fail" | "failed" | "failure" | "error" => Code::Fail,
            _ if has("skipped") => self.kind_of_skip(tool),
            "notrun" | "disabled" | "skipped" => Code::Skipped,
            _ if has("flakyFailure") || has("flakyError") => Code::FlakyPass,
            _ => Code::Pass,
        }
    }

    fn kind_of_failure(&self, tool: Tool, failure: &Element<'_>) -> Code {
        match tool {
            Tool::Nextest if failure.get("type").contains("timeout") => Code::Timeout,
            Tool::Nextest if failure.get("type").contains("abort") => Code::Crash,
            _ if failure.name() == "error" => Code::Error,
            Tool::Pytest if failure.text.starts_with("[XPASS(strict)]") => Code::XPass,
            _ => Code::Fail,
        }
    }

    fn kind_of_skip(&self, tool: Tool) -> Code {
        let message = self.message("skipped");
        let kind = self.element.child("skipped").map(|it| it.get("type")).unwrap_or_default();
        match tool {
            Tool::Lit if message.starts_with("Test not selected") => Code::Excluded,
            Tool::Lit if message != "User interrupt" => Code::Unsupported,
            Tool::CTest => ctest_xml::not_run(&message),
            Tool::GoogleTest => gtest_json::skipped(&self.element.get("timestamp")),
            Tool::Pytest if kind == "pytest.xfail" => Code::XFail,
            _ => Code::Skipped,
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
