//! Why there is no verdict, and what the reports could not tell.

use crate::{
    model::{Side, TestConcern},
    render::markdown::{Quote, clip, clip_start, count, thousands},
    testdiff::{BlindSpot, Doubt, Gap, Summary, TestDiff, Tool},
};

const MAX_QUOTE_BYTES: usize = 200;

/// For a headline. It holds no text from outside.
pub fn in_brief(doubt: &Doubt, diff: &TestDiff) -> String {
    let failures = count(diff.head.failed, "failure");
    match doubt {
        Doubt::HeadIncomplete => gap_in_brief(&diff.head, Side::Head),
        Doubt::BaseMissing if diff.head.failed == 0 => "there is no baseline".into(),
        Doubt::BaseMissing => format!("{failures}, and no baseline to compare with"),
        Doubt::BaseIncomplete => {
            let gap = diff.base.as_ref().map(|it| gap_in_brief(it, Side::Base)).unwrap_or_default();
            if diff.head.failed == 0 { gap } else { format!("{failures}, but {gap}") }
        }
        Doubt::NothingPasses => "no test passes on either side".into(),
        Doubt::MayHaveStopped { .. } => "the head's run may have stopped early".into(),
        Doubt::PartsMissing { .. } => "a part of the head's run is missing".into(),
        Doubt::Unstarted { count: tests } => format!("{} never started", count(*tests, "test")),
        Doubt::Unreported { .. } => "the head's report leaves out a failure".into(),
        Doubt::CannotTell { .. } => "the reports do not show what the policy blocks on".into(),
    }
}

fn gap_in_brief(run: &Summary, side: Side) -> String {
    let what = match run.gap {
        None => "'s run is complete",
        Some(Gap::NoReport) => " has no test results",
        Some(Gap::Unreadable { .. }) => "'s report cannot be read",
        Some(Gap::Cut) => "'s log is cut short",
        Some(Gap::BuildFailed) => "'s build failed",
        Some(Gap::ToolFailed) => "'s test runner failed",
        Some(Gap::StoppedEarly) => "'s run stopped early",
        Some(Gap::NothingExecuted) => " executed no test",
        Some(Gap::UnnamedFailures { .. }) => "'s log does not name all its failures",
        Some(Gap::UnreportedFailure { .. }) => "'s report leaves out a failure",
        Some(Gap::Unstarted { .. }) => " has tests that never started",
        Some(Gap::UnexplainedExit { .. }) => "'s report does not explain its exit code",
    };
    format!("the {}{what}", side.as_str())
}

/// What keeps the head from passing, and what to do about it.
pub fn in_full(doubt: &Doubt, diff: &TestDiff, quote: Quote) -> String {
    let json = quote("-o FILE");
    match doubt {
        Doubt::HeadIncomplete => gap_in_full(&diff.head, Side::Head, quote),
        Doubt::BaseMissing => "A baseline run is needed: without the base's results, nothing shows what this change brought.".into(),
        Doubt::BaseIncomplete => format!(
            "{} Such a base neither blames nor excuses, so a complete baseline run is needed.",
            diff.base.as_ref().map(|it| gap_in_full(it, Side::Base, quote)).unwrap_or_default()
        ),
        Doubt::NothingPasses => "No test passes on the base or on the head, so the two runs say nothing about the change. Check the machine and its devices.".into(),
        Doubt::MayHaveStopped { missing } => {
            let advice: Vec<_> = diff.head.unproven.iter().map(|&it| proof(it, quote)).collect();
            format!(
                "The head has failures and lacks {} that the base ran. Its reports look the same whether tests were deleted or the run stopped early, so it cannot pass. {}",
                count(*missing, "test"),
                advice.join(" ")
            )
        }
        Doubt::PartsMissing { base, head } => format!(
            "The base ran in {base} parts (shards, programs or lit runs). The head has failures, {head} of those parts and fewer tests, so it cannot pass. Add the missing reports, and keep the script going after a failure."
        ),
        Doubt::Unstarted { count: tests } => format!(
            "The head never started {} that the base ran, so it cannot pass. GoogleTest does that under {} and after a failed {}.",
            count(*tests, "test"),
            quote("--gtest_fail_fast"),
            quote("SetUpTestSuite")
        ),
        Doubt::Unreported { name } => format!(
            "The head's console shows a failure that its report leaves out, so it cannot pass: {}.",
            quote(&clip(name, MAX_QUOTE_BYTES))
        ),
        Doubt::CannotTell { concern } => format!(
            "The policy blocks on {}, which these reports do not show. Add lit's JSON ({json}) or CTest's {} to them.",
            concern_in_words(*concern),
            quote("Test.xml")
        ),
    }
}

fn concern_in_words(concern: TestConcern) -> &'static str {
    match concern {
        TestConcern::SilencedFailing => "silenced failures",
        TestConcern::RemovedFailing => "deleted failing tests",
        TestConcern::NoLongerChecked => "tests that are no longer checked",
        TestConcern::Removed => "deleted tests",
        TestConcern::ChangedKind => "a changed kind of failure",
        TestConcern::Flaky => "flaky tests",
    }
}

fn proof(tool: Tool, quote: Quote) -> String {
    let console = |tool| format!("Add {tool}'s console output to the reports.");
    match tool {
        Tool::Lit => format!(
            "Add lit's console output, or the file from {}, to the reports.",
            quote("--xunit-xml-output")
        ),
        Tool::CTest => console("CTest"),
        Tool::GoogleTest => console("GoogleTest"),
        Tool::Pytest => console("pytest"),
        Tool::Nextest => console("nextest"),
        Tool::Other => {
            "Fix or skip the failing tests: a head without failures needs no proof.".into()
        }
    }
}

fn gap_in_full(run: &Summary, side: Side, quote: Quote) -> String {
    let side = side.as_str();
    let quoted = |text: &str| quote(&clip(text, MAX_QUOTE_BYTES));
    let exit = run.exit.map(|exit| format!(" It exited with {exit}.")).unwrap_or_default();
    match &run.gap {
        None => String::new(),
        Some(Gap::NoReport) => format!(
            "The {side} left no test report.{exit} Its build may have failed, the run may have been killed, or the report may be somewhere else."
        ),
        Some(Gap::Unreadable { file, cause }) => format!(
            "The {side}'s report {} cannot be read: {}.",
            quote(&clip_start(file, MAX_QUOTE_BYTES)),
            quoted(cause)
        ),
        Some(Gap::Cut) => format!(
            "The {side}'s log ends before lit's closing totals: the run was killed, or the log was cut.{exit}"
        ),
        Some(Gap::BuildFailed) => {
            format!(
                "The {side}'s log shows a failed build step, so its test results are missing or incomplete."
            )
        }
        Some(Gap::ToolFailed) => format!(
            "The {side}'s test runner reported an error of its own, in its configuration, in a suite's set-up or while collecting tests.{exit}"
        ),
        Some(Gap::StoppedEarly) => format!(
            "The {side}'s run stopped before all its tests had run: it reached a limit on time or on failures, crashed or was interrupted. Run it to the end, without fail-fast."
        ),
        Some(Gap::NothingExecuted) => format!(
            "The {side} executed no test ({} skipped). Check its filters, and what its tests require of the machine.",
            thousands(run.skipped)
        ),
        Some(Gap::UnnamedFailures { count: failures }) => format!(
            "The {side}'s log counts {} that it does not name, as Debian's lit does with XPASS. Add lit's JSON ({}) to the reports.",
            count(*failures, "failure"),
            quote("-o FILE")
        ),
        Some(Gap::UnreportedFailure { name }) => {
            format!(
                "The {side}'s console shows a failure that its report leaves out: {}.",
                quoted(name)
            )
        }
        Some(Gap::Unstarted { count: tests }) => format!(
            "The {side} never started {}, as after a failed {}. Give its exit code to show that nothing failed.",
            count(*tests, "test"),
            quote("SetUpTestSuite")
        ),
        Some(Gap::UnexplainedExit { exit }) if run.failed == 0 => {
            format!(
                "The {side} exited with {exit}, but its report shows no failure. Something else went wrong."
            )
        }
        Some(Gap::UnexplainedExit { exit }) => format!(
            "The {side} exited with {exit}, which is not how its test runner ends when tests fail. It may have been killed, or something else went wrong."
        ),
    }
}

/// What the reports could not tell, one sentence or two for each thing.
pub fn notes(diff: &TestDiff, quote: Quote) -> Vec<String> {
    let sides = || diff.base.iter().chain([&diff.head]);
    let json = quote("-o FILE");
    let mut notes = Vec::new();
    if sides().any(|run| run.unnamed > 0) {
        notes.push(format!(
            "The log names only the tests that fail. So a fixed test cannot be told from a deleted one, nor a new test from an old one, and a retry excuses nothing. Add lit's JSON ({json}) to see more."
        ));
    }
    let spots: std::collections::BTreeSet<_> = sides().flat_map(|run| &run.blind_spots).collect();
    notes.extend(spots.into_iter().map(|spot| match spot {
        BlindSpot::KindOfPass => format!(
            "lit's JUnit shows XFAIL and FLAKYPASS as passes, so a test that looks fixed may only be silenced. Add lit's JSON ({json}) to see more."
        ),
        BlindSpot::KindOfFailure => "This JUnit shows every failure as FAIL, time-outs and crashes too.".into(),
        BlindSpot::FlakyNames => "The log counts tests that passed only on a retry, and does not name them.".into(),
        BlindSpot::Disagreement => "A test passes in one file and fails in another file of the same run. The failure counts.".into(),
    }));
    let base_is_told = diff.doubt == Some(Doubt::BaseIncomplete);
    if let Some(base) = diff.base.as_ref().filter(|base| base.gap.is_some() && !base_is_told) {
        notes.push(format!("Nothing was compared, as {}.", gap_in_brief(base, Side::Base)));
    }
    notes.extend(diff.base.as_ref().and_then(|base| ignored(base, Side::Base, quote)));
    notes.extend(ignored(&diff.head, Side::Head, quote));
    notes
}

fn ignored(run: &Summary, side: Side, quote: Quote) -> Option<String> {
    let mut names: Vec<_> = run
        .ignored_files
        .iter()
        .map(|name| quote(&clip_start(name, MAX_QUOTE_BYTES / 2)))
        .collect();
    let more = run.ignored_count.saturating_sub(names.len());
    names.extend((more > 0).then(|| format!("and {} more", thousands(more))));
    (!names.is_empty())
        .then(|| format!("Not test reports, on the {}: {}.", side.as_str(), names.join(", ")))
}

/// Such as `Head: 90 passed, 24 failed. Base: 99 passed, 15 failed.`
pub fn totals(diff: &TestDiff) -> String {
    let of = |side: &str, run: &Summary| {
        let counts = [
            (run.passed, "passed"),
            (run.failed, "failed"),
            (run.expected_failures, "failed as expected"),
            (run.skipped, "skipped"),
        ];
        let shown = counts.iter().filter(|(n, _)| *n > 0);
        let parts: Vec<_> = shown.map(|(n, words)| format!("{} {words}", thousands(*n))).collect();
        format!(
            "{side}: {}.",
            if parts.is_empty() { "no results".into() } else { parts.join(", ") }
        )
    };
    let head = of("Head", &diff.head);
    diff.base.iter().fold(head, |head, base| format!("{head} {}", of("Base", base)))
}
