//! The outcome of a check's job.

use proofgate::internals::{
    accounting::AbsentReport,
    bench::Measurement,
    history::trend::PointAssessment,
    judge::{
        BuildError, CheckOutcome, HeadMeasurements, HistoryEntry, JobProblem, OutcomeDetail,
        ProblemCause, SourceLine, StepRef,
    },
    model::{MachineName, Side, TrackId, Verdict},
    protocol::{StepEnd, StepPhase},
    public_json::{
        CheckOutcomeJson, HistoryEntryJson, JobProblemJson, OutcomeDetailJson, ProblemCauseJson,
        VerdictJson,
    },
};
use serde_with::Same;

use super::{
    assert_golden,
    benchmarks::{bench_comparisons, missing_value},
    lines, sha,
    test_diffs::test_diffs,
    word,
};

#[test]
fn outcomes_keep_their_names() {
    let bare_point = HeadMeasurements {
        measured: 1,
        series: vec![Measurement::new("x", 1.0, "")],
        without_value: 2,
        worst_gap: None,
        history_entry: None,
    };
    let bare_entry = HistoryEntry {
        track: TrackId::new("x"),
        machine: MachineName::new("x"),
        repo_url: word(),
        assessment: None,
        awaits_confirmation: false,
    };
    let full_entry = HistoryEntry {
        assessment: Some(PointAssessment::default()),
        awaits_confirmation: true,
        ..bare_entry.clone()
    };
    let full_point = HeadMeasurements {
        series: vec![Measurement { setup: Some(word()), ..Measurement::new("x", 1.0, "s") }],
        worst_gap: Some(missing_value().into()),
        history_entry: Some(full_entry.into()),
        ..bare_point
    };
    let [diff, _] = test_diffs();
    let [comparison, _] = bench_comparisons();
    let details = {
        use OutcomeDetail::*;
        [
            Nothing,
            Success,
            Tests(diff.into()),
            Benchmarks(comparison.into()),
            Point(bare_point),
            Point(full_point),
        ]
    };

    let bare_problem = JobProblem::from(ProblemCause::NoResult);
    let error = BuildError { text: word(), place: Some(SourceLine { path: word(), line: 1 }) };
    let broken_build = JobProblem {
        first_error: Some(error.into()),
        base_fails_too: true,
        ..bare_problem.clone()
    };
    let step = StepRef { side: Side::Head, phase: StepPhase::Run };
    let full_problem = JobProblem { step: Some(step), log: word(), ..bare_problem.clone() };
    let bare = CheckOutcome {
        verdict: Verdict::Pass,
        detail: OutcomeDetail::Nothing,
        problem: None,
        summary: None,
    };
    let full = CheckOutcome { problem: Some(full_problem), summary: Some(word()), ..bare.clone() };

    let absent = [
        AbsentReport::Named { side: Side::Base, name: word() },
        AbsentReport::OnlyOnBase { pattern: word() },
        AbsentReport::Unexplained { pattern: word() },
    ];
    let causes = {
        use ProblemCause::*;
        [
            NotStarted,
            NoResult,
            DamagedResult(word()),
            OtherJob,
            NotRun,
            NoBase,
            Reports(word()),
            OtherCommit(sha()),
            OnBothSides(word()),
            FailedConclusion,
            Unreadable(word()),
            RunnerLacks(word()),
            UnlikeMachines(word()),
        ]
    };
    use StepEnd::*;
    use Verdict::*;
    let ends = [Exit(1), Signal(9), TimedOut, Cancelled, Error(word())];
    assert_golden(
        "outcomes.jsonl",
        &[
            lines::<CheckOutcomeJson, _>([bare, full]),
            lines::<VerdictJson, _>([Skipped, Pass, Unknown, Fail]),
            lines::<OutcomeDetailJson, _>(details),
            lines::<HistoryEntryJson, _>([bare_entry]),
            lines::<JobProblemJson, _>([bare_problem, broken_build]),
            lines::<ProblemCauseJson, _>(causes),
            lines::<ProblemCauseJson, _>(absent.map(ProblemCause::AbsentReport)),
            lines::<ProblemCauseJson, _>(ends.map(ProblemCause::Ended)),
            lines::<Same, _>([
                StepPhase::Checkout,
                StepPhase::Build,
                StepPhase::Run,
                StepPhase::Outputs,
            ]),
        ],
    );
}
