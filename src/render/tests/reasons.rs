//! Why there is no verdict, and what the reports could not tell.

use crate::{
    accounting::IgnoredFiles,
    model::{Side, TestConcern},
    render::markdown::{QuoteFn, clip, clip_start, count, thousands},
    testdiff::{
        EarlyEndReason, IncompleteReason, ReportBlindSpot, TestDiff, TestDoubt, TestRunSummary,
        TestTool,
    },
};

const MAX_QUOTE_BYTES: usize = 200;

/// For a headline. It holds no text from outside.
pub fn in_brief(doubt: &TestDoubt, diff: &TestDiff) -> String {
    let failures = count(diff.head.failed, "failure");
    match doubt {
        TestDoubt::HeadIncomplete => gap_in_brief(&diff.head, Side::Head),
        TestDoubt::BaseMissing if diff.head.failed == 0 => "there is no baseline".into(),
        TestDoubt::BaseMissing => format!("{failures}, and no baseline to compare with"),
        TestDoubt::BaseIncomplete => {
            let gap = diff.base.as_ref().map(|it| gap_in_brief(it, Side::Base)).unwrap_or_default();
            if diff.head.failed == 0 { gap } else { format!("{failures}, but {gap}") }
        }
        TestDoubt::BaseNotRun => "the base was not run for this change".into(),
        TestDoubt::EndedEarly { .. } => "a failure may have kept other tests from running".into(),
        TestDoubt::Namesakes { .. } => "tests of one name cannot be told apart".into(),
        TestDoubt::OtherSubtests { .. } => {
            "a failing test fails in other subtests than before".into()
        }
        TestDoubt::ReportLost { .. } => "a report that the base had is missing".into(),
        TestDoubt::NothingPasses => "no test passes on either side".into(),
        TestDoubt::MayHaveStopped { .. } => "the head's run may have stopped early".into(),
        TestDoubt::PartsMissing { .. } => "a part of the head's run is missing".into(),
        TestDoubt::Unstarted { count: tests } => format!("{} never started", count(*tests, "test")),
        TestDoubt::Unreported { .. } => "the head's report leaves out a failure".into(),
        TestDoubt::CannotTell { .. } => "the reports do not show what the policy blocks on".into(),
    }
}

fn gap_in_brief(run: &TestRunSummary, side: Side) -> String {
    let what = match run.gap {
        None => "'s run is complete",
        Some(IncompleteReason::NoReport) => " has no test results",
        Some(IncompleteReason::Unreadable { .. }) => "'s report cannot be read",
        Some(IncompleteReason::Cut) => "'s log is cut short",
        Some(IncompleteReason::BuildFailed) => "'s build failed",
        Some(IncompleteReason::ToolFailed) => "'s test runner failed",
        Some(IncompleteReason::StoppedEarly) => "'s run stopped early",
        Some(IncompleteReason::NothingExecuted) => " executed no test",
        Some(IncompleteReason::UnnamedFailures { .. }) => "'s log does not name all its failures",
        Some(IncompleteReason::UnreportedFailure { .. }) => "'s report leaves out a failure",
        Some(IncompleteReason::Unstarted { .. }) => " has tests that never started",
        Some(IncompleteReason::UnexplainedExit { .. }) => {
            "'s report does not explain its exit code"
        }
    };
    format!("the {}{what}", side.as_str())
}

/// What keeps the head from passing, and what to do about it.
pub fn in_full(doubt: &TestDoubt, diff: &TestDiff, quote: QuoteFn) -> String {
    let json = quote("-o FILE");
    match doubt {
        TestDoubt::HeadIncomplete => gap_in_full(&diff.head, Side::Head, quote),
        TestDoubt::BaseMissing => "A baseline run is needed: without the base's results, nothing shows what this change brought.".into(),
        TestDoubt::BaseIncomplete => format!(
            "{} Such a base neither blames nor excuses, so a complete baseline run is needed.",
            diff.base.as_ref().map(|it| gap_in_full(it, Side::Base, quote)).unwrap_or_default()
        ),
        TestDoubt::BaseNotRun => format!(
            "Only a stored result of the base was at hand, which may have failed by chance and so excuses nothing. Comment {} to run the base.",
            quote("/retest")
        ),
        TestDoubt::EndedEarly { cause } => early_end(cause, quote),
        TestDoubt::Namesakes { name } => format!(
            "Several tests are named {}, and the reports do not show that the one which fails is the one that failed on the base. Give them names of their own, or each run a report of its own with the same name on both sides. For CTest, add {}; for lit, its JSON ({json}).",
            quote(&clip(name, MAX_QUOTE_BYTES)),
            quote("Test.xml")
        ),
        TestDoubt::OtherSubtests { name } => format!(
            "{} fails on both sides, but its subtests fail with other messages than on the base, so the failure may be new.",
            quote(&clip(name, MAX_QUOTE_BYTES))
        ),
        TestDoubt::ReportLost { file } => format!(
            "The base had the report {}. The head has neither that nor any of its tests. {}",
            quote(&clip_start(file, MAX_QUOTE_BYTES)),
            about_lost_reports(diff, quote)
        ),
        TestDoubt::NothingPasses => "No test passes on the base or on the head, so the two runs say nothing about the change. Check the machine and its devices.".into(),
        TestDoubt::MayHaveStopped { missing } => {
            let advice: Vec<_> = diff.head.unproven.iter().map(|&it| proof(it, quote)).collect();
            format!(
                "The head has failures and lacks {} that the base ran. Its reports look the same whether tests were deleted or the run stopped early, so it cannot pass. {}",
                count(*missing, "test"),
                advice.join(" ")
            )
        }
        TestDoubt::PartsMissing { base, head } => format!(
            "The base ran in {base} parts (shards, programs or lit runs). The head has {head} of those parts and lacks tests. {}",
            about_lost_reports(diff, quote)
        ),
        TestDoubt::Unstarted { count: tests } => format!(
            "The head never started {}, so it cannot pass. GoogleTest does that under {} and after a failed {}.",
            count(*tests, "test"),
            quote("--gtest_fail_fast"),
            quote("SetUpTestSuite")
        ),
        TestDoubt::Unreported { name } => format!(
            "The head's console or its counts show a failure that no test in its report has, so it cannot pass: {}.",
            quote(&clip(name, MAX_QUOTE_BYTES))
        ),
        TestDoubt::CannotTell { concern } => format!(
            "The policy blocks on {}, which these reports do not show. Add lit's JSON ({json}) or CTest's {} to them.",
            concern_in_words(*concern),
            quote("Test.xml")
        ),
    }
}

fn about_lost_reports(diff: &TestDiff, quote: QuoteFn) -> String {
    if diff.head.failed > 0 {
        return format!("A failure may have kept them from running. {}", several_suites(quote));
    }
    format!(
        "A shard or a suite may not have run. If they were deleted on purpose, a writer can accept that, or the policy can have {} ({}).",
        quote("allow: [removed_reports]"),
        quote("--allow removed_reports")
    )
}

/// The way to run every suite whatever the first did.
pub fn several_suites(quote: QuoteFn) -> String {
    format!(
        "To run every suite whatever the others do, give the check a list of scripts, as in {}.",
        quote("run: [./suite unit, ./suite e2e]")
    )
}

fn early_end(cause: &EarlyEndReason, quote: QuoteFn) -> String {
    let quoted = |text: &str| quote(&clip(text, MAX_QUOTE_BYTES));
    match cause {
        EarlyEndReason::Script => format!(
            "The script did not get to its last command, and what did not run cannot pass. {}",
            several_suites(quote)
        ),
        EarlyEndReason::CalledScript(name) => format!(
            "{} runs several suites and stops at the first that fails, so some may not have run. {} Or name each suite's report without a wildcard.",
            quoted(name),
            several_suites(quote)
        ),
        EarlyEndReason::FailFast(flag) => format!(
            "With {} a runner stops at a failure, and what did not run cannot pass. Leave it out.",
            quoted(flag)
        ),
        EarlyEndReason::Runner(words) => format!(
            "A failure kept other tests from running ({}), and what did not run cannot pass. Mend or skip that test, or let the runner go on after it.",
            quoted(words)
        ),
        EarlyEndReason::Make(target) => format!(
            "make stopped at {} with work left, and what did not run cannot pass. Give each suite a target of its own, and make {}. {}",
            quoted(target),
            quote("-k"),
            several_suites(quote)
        ),
        EarlyEndReason::Ninja => format!(
            "ninja stopped at a failing target and left others, and what did not run cannot pass. Give it {}.",
            quote("-k 0")
        ),
        EarlyEndReason::Skipped(name) => format!(
            "The workflow failed without running {} to its end, and what did not run cannot pass. Give that {}, or name the job that counts under {}.",
            quoted(name),
            quote("if: ${{ !cancelled() }}"),
            quote("workflow.job")
        ),
        EarlyEndReason::FailedJobs => format!(
            "More of the workflow's jobs or steps failed than left failing tests of the head, so the old failures do not explain them all. Mend the others, put the word \"base\" in the names of those that test the base, or name the job that counts under {}.",
            quote("workflow.job")
        ),
        EarlyEndReason::OldRunner => format!(
            "The runner's {} is too old to show that the script ran to its end and that the base was built apart, so no failure is excused. Update it on the runner, or its pin in the job workflow.",
            quote("proofgate")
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

fn proof(tool: TestTool, quote: QuoteFn) -> String {
    let console = |tool| format!("Add {tool}'s console output to the reports.");
    match tool {
        TestTool::Lit => format!(
            "Add lit's console output, or the file from {}, to the reports.",
            quote("--xunit-xml-output")
        ),
        TestTool::CTest => console("CTest"),
        TestTool::GoogleTest => console("GoogleTest"),
        TestTool::Pytest => console("pytest"),
        TestTool::Nextest => console("nextest"),
        TestTool::Other => {
            "Fix or skip the failing tests: a head without failures needs no proof.".into()
        }
    }
}

fn gap_in_full(run: &TestRunSummary, side: Side, quote: QuoteFn) -> String {
    let side = side.as_str();
    let quoted = |text: &str| quote(&clip(text, MAX_QUOTE_BYTES));
    let exit = run.exit.map(|exit| format!(" It exited with {exit}.")).unwrap_or_default();
    match &run.gap {
        None => String::new(),
        Some(IncompleteReason::NoReport) => format!(
            "The {side} left no test report.{exit} Its build may have failed, the run may have been killed, or the report may be somewhere else."
        ),
        Some(IncompleteReason::Unreadable { file, cause }) => format!(
            "The {side}'s report {} cannot be read: {}.",
            quote(&clip_start(file, MAX_QUOTE_BYTES)),
            quoted(cause)
        ),
        Some(IncompleteReason::Cut) => format!(
            "The {side}'s log ends before lit's closing totals: the run was killed, or the log was cut.{exit}"
        ),
        Some(IncompleteReason::BuildFailed) => {
            format!(
                "The {side}'s log shows a failed build step, so its test results are missing or incomplete."
            )
        }
        Some(IncompleteReason::ToolFailed) => format!(
            "The {side}'s test runner reported an error of its own, in its configuration, in a suite's set-up or while collecting tests.{exit}"
        ),
        Some(IncompleteReason::StoppedEarly) => format!(
            "The {side}'s run stopped before all its tests had run: it reached a limit on time or on failures, crashed or was interrupted. Run it to the end, without fail-fast."
        ),
        Some(IncompleteReason::NothingExecuted) => format!(
            "The {side} executed no test ({} skipped). Check its filters, and what its tests require of the machine.",
            thousands(run.skipped)
        ),
        Some(IncompleteReason::UnnamedFailures { count: failures }) => format!(
            "The {side}'s log counts {} that it does not name, as Debian's lit does with XPASS. Add lit's JSON ({}) to the reports.",
            count(*failures, "failure"),
            quote("-o FILE")
        ),
        Some(IncompleteReason::UnreportedFailure { name }) => {
            format!(
                "The {side}'s console shows a failure that its report leaves out: {}.",
                quoted(name)
            )
        }
        Some(IncompleteReason::Unstarted { count: tests }) => format!(
            "The {side} never started {}, as after a failed {}. Give its exit code to show that nothing failed.",
            count(*tests, "test"),
            quote("SetUpTestSuite")
        ),
        Some(IncompleteReason::UnexplainedExit { exit }) if run.failed == 0 => {
            format!(
                "The {side} exited with {exit}, but its report shows no failure. Something else went wrong."
            )
        }
        Some(IncompleteReason::UnexplainedExit { exit }) => format!(
            "The {side} exited with {exit}, which is not how its test runner ends when tests fail. It may have been killed, or something else went wrong."
        ),
    }
}

/// What the reports could not tell, one sentence or two for each thing.
pub fn notes(diff: &TestDiff, quote: QuoteFn) -> Vec<String> {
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
        ReportBlindSpot::KindOfPass => format!(
            "lit's JUnit shows XFAIL and FLAKYPASS as passes, so a test that looks fixed may only be silenced. Add lit's JSON ({json}) to see more."
        ),
        ReportBlindSpot::KindOfFailure => "This JUnit shows every failure as FAIL, time-outs and crashes too.".into(),
        ReportBlindSpot::FlakyNames => "The log counts tests that passed only on a retry, and does not name them.".into(),
        ReportBlindSpot::Disagreement => "A test passes in one file and fails in another file of the same run. The failure counts.".into(),
    }));
    let base_is_told = diff.doubt == Some(TestDoubt::BaseIncomplete);
    if let Some(base) = diff.base.as_ref().filter(|base| base.gap.is_some() && !base_is_told) {
        notes.push(format!("Nothing was compared, as {}.", gap_in_brief(base, Side::Base)));
    }
    notes.extend(diff.base.as_ref().and_then(|base| ignored(base, Side::Base, quote)));
    notes.extend(ignored(&diff.head, Side::Head, quote));
    notes
}

fn ignored(run: &TestRunSummary, side: Side, quote: QuoteFn) -> Option<String> {
    Some(format!(
        "Not test reports, on the {}: {}.",
        side.as_str(),
        file_names(&run.ignored, quote)?
    ))
}

/// The first few, and how many more there are.
pub fn file_names(files: &IgnoredFiles, quote: QuoteFn) -> Option<String> {
    let mut names: Vec<_> =
        files.names.iter().map(|name| quote(&clip_start(name, MAX_QUOTE_BYTES / 2))).collect();
    let more = files.count.saturating_sub(names.len());
    names.extend((more > 0).then(|| format!("and {} more", thousands(more))));
    (!names.is_empty()).then(|| names.join(", "))
}

/// Such as `Head: 90 passed, 24 failed. Base: 99 passed, 15 failed.`
pub fn totals(diff: &TestDiff) -> String {
    let of = |side: &str, run: &TestRunSummary| {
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
