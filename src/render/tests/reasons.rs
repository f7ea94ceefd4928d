//! Why there is no verdict, and what the reports could not tell.

use itertools::Itertools as _;

use super::{
    incomplete,
    quoting::{MAX_QUOTE_BYTES, quoted, quoted_path},
};
use crate::{
    accounting::IgnoredFiles,
    model::{Side, TestConcern},
    render::markdown::{QuoteFn, clip_start, count, thousands},
    testdiff::{EarlyEndReason, ReportBlindSpot, TestDiff, TestDoubt, TestRunSummary, TestTool},
};

/// The doubt in a few words, for a headline. They hold no text from outside.
pub fn in_brief(doubt: &TestDoubt, diff: &TestDiff) -> String {
    let failures = count(diff.head.failed, "failure");
    match doubt {
        TestDoubt::HeadIncomplete => incomplete::in_brief(&diff.head, Side::Head),
        TestDoubt::BaseMissing if diff.head.failed == 0 => "there is no baseline".into(),
        TestDoubt::BaseMissing => format!("{failures}, and no baseline to compare with"),
        TestDoubt::BaseIncomplete => {
            let why = diff.base.as_ref().map(|base| incomplete::in_brief(base, Side::Base));
            let why = why.unwrap_or_default();
            if diff.head.failed == 0 { why } else { format!("{failures}, but {why}") }
        }
        TestDoubt::BaseNotRun => "the base was not run for this change".into(),
        TestDoubt::EndedEarly { .. } => "a failure may have kept other tests from running".into(),
        TestDoubt::Namesakes { .. } => "tests of one name cannot be told apart".into(),
        TestDoubt::OtherSubtests { .. } => {
            "a failing test fails in other subtests than before".into()
        }
        TestDoubt::FlakeOnBase { .. } => "a known flake failed on both sides".into(),
        TestDoubt::ReportLost { .. } => "a report that the base had is missing".into(),
        TestDoubt::NothingPasses => "no test passes on either side".into(),
        TestDoubt::MayHaveStopped { .. } => "the commit's run may have stopped early".into(),
        TestDoubt::PartsMissing { .. } => "a part of the commit's run is missing".into(),
        TestDoubt::Unstarted { count: tests } => format!("{} never started", count(*tests, "test")),
        TestDoubt::Unreported { .. } => "the commit's report leaves out a failure".into(),
        TestDoubt::CannotTell { .. } => "the reports do not show what the policy blocks on".into(),
    }
}

/// What keeps the head from passing, and what to do about it.
pub fn in_full(doubt: &TestDoubt, diff: &TestDiff, quote: QuoteFn) -> String {
    let json = quote("-o FILE");
    match doubt {
        TestDoubt::HeadIncomplete => incomplete::in_full(&diff.head, Side::Head, quote),
        TestDoubt::BaseMissing => "A baseline run is needed: without the base's results, nothing shows what this change brought.".into(),
        TestDoubt::BaseIncomplete => format!(
            "{} Such a base neither blames nor excuses, so a complete baseline run is needed.",
            diff.base.as_ref().map(|it| incomplete::in_full(it, Side::Base, quote)).unwrap_or_default()
        ),
        TestDoubt::BaseNotRun => format!(
            "Only a stored result of the base was at hand, which may have failed by chance and so excuses nothing. Comment {} to run the base.",
            quote("/retest")
        ),
        TestDoubt::EndedEarly { cause } => early_end(cause, quote),
        TestDoubt::Namesakes { name } => format!(
            "Several tests are named {}, and the reports do not show that the one which fails is the one that failed on the base. Give them names of their own, or each run a report of its own with the same name on both sides. For CTest, add {}; for lit, its JSON ({json}).",
            quoted(name, quote),
            quote("Test.xml")
        ),
        TestDoubt::OtherSubtests { name } => format!(
            "{} fails on both sides, but its subtests fail with other messages than on the base, so the failure may be new.",
            quoted(name, quote)
        ),
        TestDoubt::FlakeOnBase { name } => format!(
            "{} is known to flake, and was not run often enough on the base to show that it is broken there. A failure by chance excuses nothing. Comment {} to run it again.",
            quoted(name, quote),
            quote("/retest")
        ),
        TestDoubt::ReportLost { file } => format!(
            "The base had the report {}. The commit has neither that nor any of its tests. {}",
            quoted_path(file, quote),
            about_lost_reports(diff, quote)
        ),
        TestDoubt::NothingPasses => "No test passes on the base or on the commit, so the two runs say nothing about the change. Check the machine and its devices.".into(),
        TestDoubt::MayHaveStopped { missing } => {
            let advice = diff.head.unproven.iter().map(|&it| how_to_prove_finish(it, quote)).join(" ");
            format!(
                "The commit has failures and lacks {} that the base ran. Its reports look the same whether tests were deleted or the run stopped early, so it cannot pass. {}",
                count(*missing, "test"),
                advice
            )
        }
        TestDoubt::PartsMissing { base, head } => format!(
            "The base ran in {base} parts (shards, programs or lit runs). The commit has {head} of those parts and lacks tests. {}",
            about_lost_reports(diff, quote)
        ),
        TestDoubt::Unstarted { count: tests } => format!(
            "The commit never started {}, so it cannot pass. GoogleTest does that under {} and after a failed {}.",
            count(*tests, "test"),
            quote("--gtest_fail_fast"),
            quote("SetUpTestSuite")
        ),
        TestDoubt::Unreported { name } => format!(
            "The commit's console or its counts show a failure that no test in its report has, so it cannot pass: {}.",
            quoted(name, quote)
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
    match cause {
        EarlyEndReason::Script => format!(
            "The script did not get to its last command, and what did not run cannot pass. {}",
            several_suites(quote)
        ),
        EarlyEndReason::CalledScript(name) => format!(
            "{} runs several suites and stops at the first that fails, so some may not have run. {} Or name each suite's report without a wildcard.",
            quoted(name, quote),
            several_suites(quote)
        ),
        EarlyEndReason::FailFast(flag) => format!(
            "With {} a runner stops at a failure, and what did not run cannot pass. Leave it out.",
            quoted(flag, quote)
        ),
        EarlyEndReason::Runner(words) => format!(
            "A failure kept other tests from running ({}), and what did not run cannot pass. Mend or skip that test, or let the runner go on after it.",
            quoted(words, quote)
        ),
        EarlyEndReason::Make(target) => format!(
            "make stopped at {} with work left, and what did not run cannot pass. Give each suite a target of its own, and make {}. {}",
            quoted(target, quote),
            quote("-k"),
            several_suites(quote)
        ),
        EarlyEndReason::Ninja => format!(
            "ninja stopped at a failing target and left others, and what did not run cannot pass. Give it {}.",
            quote("-k 0")
        ),
        EarlyEndReason::Skipped(name) => format!(
            "The workflow failed without running {} to its end, and what did not run cannot pass. Give that {}, or name the job that counts under {}.",
            quoted(name, quote),
            quote("if: ${{ !cancelled() }}"),
            quote("workflow.job")
        ),
        EarlyEndReason::FailedJobs => format!(
            "More of the workflow's jobs or steps failed than left failing tests of the commit, so the old failures do not explain them all. Mend the others, put the word \"base\" in the names of those that test the base, or name the job that counts under {}.",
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

/// How to show that the tool ran to its end.
fn how_to_prove_finish(tool: TestTool, quote: QuoteFn) -> String {
    let Some(name) = tool.name() else {
        return "Fix or skip the failing tests: a commit without failures needs no proof.".into();
    };
    let or_file =
        tool.flag_for_proof_of_finish().map(|flag| format!(", or the file from {},", quote(flag)));
    format!("Add {name}'s console output{} to the reports.", or_file.unwrap_or_default())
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
    let spots = sides().flat_map(|run| &run.blind_spots).sorted().dedup();
    notes.extend(spots.map(|spot| match spot {
        ReportBlindSpot::KindOfPass => format!(
            "lit's JUnit shows XFAIL and FLAKYPASS as passes, so a test that looks fixed may only be silenced. Add lit's JSON ({json}) to see more."
        ),
        ReportBlindSpot::KindOfFailure => "This JUnit shows every failure as FAIL, time-outs and crashes too.".into(),
        ReportBlindSpot::FlakyNames => "The log counts tests that passed only on a retry, and does not name them.".into(),
        ReportBlindSpot::Disagreement => "A test passes in one file and fails in another file of the same run. The failure counts.".into(),
    }));
    let base_is_told = diff.doubt == Some(TestDoubt::BaseIncomplete);
    if let Some(base) = &diff.base
        && base.gap.is_some()
        && !base_is_told
    {
        notes.push(format!("Nothing was compared, as {}.", incomplete::in_brief(base, Side::Base)));
    }
    notes.extend(diff.base.as_ref().and_then(|base| ignored(base, Side::Base, quote)));
    notes.extend(ignored(&diff.head, Side::Head, quote));
    notes
}

fn ignored(run: &TestRunSummary, side: Side, quote: QuoteFn) -> Option<String> {
    let names = file_names(&run.ignored, quote)?;
    Some(format!("Not test reports, on the {}: {names}.", side.as_str()))
}

/// The first few files' names, and how many more there are.
pub fn file_names(files: &IgnoredFiles, quote: QuoteFn) -> Option<String> {
    let mut names: Vec<_> =
        files.names.iter().map(|name| quote(&clip_start(name, MAX_QUOTE_BYTES / 2))).collect();
    let more = files.count.saturating_sub(names.len());
    if more > 0 {
        names.push(format!("and {} more", thousands(more)));
    }
    (!names.is_empty()).then(|| names.join(", "))
}

/// Such as `Head: 90 passed, 24 failed. Base: 99 passed, 15 failed.`
pub fn totals(diff: &TestDiff) -> String {
    let head = counts(&diff.head);
    match &diff.base {
        Some(base) => format!("This commit: {head}. Base: {}.", counts(base)),
        None => format!("This commit: {head}."),
    }
}

fn counts(run: &TestRunSummary) -> String {
    let counts = [
        (run.passed, "passed"),
        (run.failed, "failed"),
        (run.expected_failures, "failed as expected"),
        (run.skipped, "skipped"),
    ];
    let shown = counts.into_iter().filter(|&(number, _)| number > 0);
    let text = shown.map(|(number, words)| format!("{} {words}", thousands(number))).join(", ");
    if text.is_empty() { "no results".into() } else { text }
}
