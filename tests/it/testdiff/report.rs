//! What the author reads.

use std::collections::BTreeMap;

use proofgate::internals::{
    model::{Branch, FlakeRate, TestConcern},
    render::{
        ReportContext,
        markdown::GITHUB_LIMIT,
        tests::{annotations, headline, markdown, terminal},
    },
    testdiff::find_sources,
};
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use super::*;

fn context() -> ReportContext {
    let repeat = Some("proofgate run --base 1111111 --head 2222222 translator".into());
    ReportContext { target: Some(Branch::new("amd-staging")), repeat, ..Default::default() }
}

fn page(diff: &TestDiff) -> String {
    format!("{}\n\n{}", headline(diff, &context()), markdown(diff, &context(), GITHUB_LIMIT))
}

fn named(tests: impl Iterator<Item = (String, &'static str)>, output: &str) -> TestRun {
    let tests: Vec<_> =
        tests.map(|(name, code)| json!({ "name": name, "code": code, "output": output })).collect();
    read(&[file("lit.json", json!({ "tests": tests }).to_string())], None)
}

#[test]
fn new_failures_come_first() {
    let mut diff =
        diff(&run("lit/base", "lit.json xunit.xml"), &run("lit/head", "lit.json xunit.xml"));
    diff.mark_known_flakes(&BTreeMap::from([(
        "demo :: hangs.ll".into(),
        FlakeRate { flaked: 3, runs: 50 },
    )]));
    insta::assert_snapshot!(page(&diff));
}

#[test]
fn the_terminal_shows_each_new_failure_with_its_output() {
    let diff = diff(&run("gtest/base", "*"), &run("gtest/head", "*"));
    insta::assert_snapshot!(strip_ansi_escapes::strip_str(terminal(&diff, &context())));
}

#[test]
fn a_missing_verdict_says_why_and_what_to_add() {
    let base = run("lit/base", "lit.json");
    let cut = read(&[file("lit.json", "{\"tests\": [")], None);
    let diffs = [
        diff(&base, &run("lit/stopped", "lit.json")),
        diff(&base, &run("lit/ninja-build-fails", "*")),
        diff(&base, &cut),
        diff(&cut, &lit("a=FAIL b=PASS")),
    ];
    insta::assert_snapshot!(diffs.map(|diff| page(&diff)).join("\n=====\n\n"));
}

#[test]
fn what_the_policy_blocks_is_named_as_such() {
    let rules = TestRules { fail_on: [TestConcern::Removed].into(), ..TestRules::default() };
    let diff = compare(Some(&lit("a=PASS b=PASS c=FAIL")), &lit("a=PASS c=XFAIL"), &[], &rules);
    assert!(
        page(&diff).contains("\n\n**Deleted (1), which the policy blocks**\n\n- `b`\n\n**Silenced")
    );
}

#[test]
fn a_headline_counts_what_changed() {
    let old: String = (0..13).map(|n| format!(" old{n}=FAIL")).collect();
    let base = format!("a=PASS b=PASS c=FAIL{old}");
    let head = format!("a=FAIL b=FAIL c=PASS{old}");
    let terse = |run: &str| self::run(run, "console.log");
    for (diff, expected) in [
        (
            diff(&lit(&base), &lit(&head)),
            "2 new failures, 1 fixed, 13 already failing on amd-staging",
        ),
        (diff(&lit("a=PASS"), &lit("a=PASS")), "No failures, 1 test passed"),
        (diff(&lit("a=PASS"), &lit("a=XFAIL")), "0 new failures, 1 no longer checked"),
        (
            diff(&terse("lit/base-terse"), &terse("lit/clean")),
            "0 new failures, 5 deleted while failing, 10 fewer checked",
        ),
    ] {
        assert_eq!(headline(&diff, &context()), expected);
    }
}

#[test]
fn names_and_output_stay_text() {
    let hostile =
        "@octocat #1 <img src=x> [a](b) `x` | \n\n```\n</details>\u{202e}\x1b[2J\n# @octocat";
    let names = |code| (0..3).map(move |n| (format!("{n}{hostile}"), code));
    let base = named(names("PASS").take(2).chain(names("FAIL").skip(2)), "");
    let head = named(names("FAIL").take(1).chain(names("FAIL").skip(2)), hostile);
    let context = ReportContext {
        target: Some(Branch::new("@octocat<img>")),
        repeat: Some(hostile.into()),
        ..Default::default()
    };
    let diff = diff(&base, &head);

    let mut in_code = false;
    for event in Parser::new_ext(&markdown(&diff, &context, GITHUB_LIMIT), Options::all()) {
        match event {
            Event::Start(Tag::CodeBlock(_)) => in_code = true,
            Event::End(TagEnd::CodeBlock) => in_code = false,
            Event::Text(text) => assert!(in_code || !text.contains('@'), "{text}"),
            Event::Html(html) => assert!(!html.contains("<img"), "{html}"),
            Event::InlineHtml(_) | Event::Start(Tag::Link { .. } | Tag::Heading { .. }) => {
                panic!("{event:?}")
            }
            _ => {}
        }
    }
    assert!(!terminal(&diff, &context).contains("\x1b[2J"));
}

#[test]
fn any_budget_is_kept_and_every_test_is_shown_or_counted() {
    let tests = |codes: [&'static str; 4]| {
        (0..8000).map(move |n| (format!("suite :: é-{n}.ll"), codes[n % 4]))
    };
    let base = named(tests(["PASS", "FAIL", "FAIL", "PASS"]), "");
    let head = named(tests(["FAIL", "FAIL", "PASS", "XFAIL"]), &"```é\n".repeat(40));
    let diff = diff(&base, &head);
    let counts = regex::Regex::new(r"and ([\d,]+) more|No room to list ([\d,]+)").unwrap();
    for budget in [0, 10, 64, 100, 200, 300, 500, 1000, 3000, 10_000, GITHUB_LIMIT] {
        let text = markdown(&diff, &context(), budget);
        assert!(text.len() <= budget);
        assert_eq!(text.matches("<details>").count(), text.matches("</details>").count());
        let counted = counts
            .captures_iter(&text)
            .map(|found| found.extract::<1>().1[0].replace(',', "").parse::<usize>().unwrap());
        let accounted = text.matches("suite :: ").count() + counted.sum::<usize>();
        assert!(accounted == 8000 || budget < 64, "{accounted} in {budget} bytes: {text}");
        if budget >= 3000 {
            assert!(text.contains("proofgate run") && text.contains("<code>suite :: é-0.ll"));
        }
    }
}

#[test]
fn a_new_failure_is_annotated_at_its_failing_line() {
    let head = run("lit/head", "lit.json");
    let mut diff = diff(&run("lit/base", "lit.json"), &head);
    let paths = ["test/v1.2/has space.ll".into(), "test/old.ll".into()];
    diff.set_sources(&find_sources(head.failing(), &paths));
    let [note] = &annotations(&diff)[..] else { panic!("only the new failure has a note") };
    assert_eq!((&*note.path, note.line), ("test/v1.2/has space.ll", 2));
    assert!(note.message.starts_with("FAIL, was PASS\n\nExit Code: 1"));
}
