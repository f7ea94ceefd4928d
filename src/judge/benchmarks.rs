//! Judging a job's benchmark rounds.

use super::{
    CheckOutcome, HeadMeasurements, JobProblem, OutcomeDetail, OutcomeWithEvidence, PriorEvidence,
    ProblemCause,
    result::{SavedResult, not_run, script_failed},
    saved,
    saved::{bad_end, problem_in, read_benchmark_step},
};
use crate::{
    accounting::FoundReports,
    bench,
    bench::{BenchRound, RoundPair},
    model::{BenchRules, EventName, Patterns, Side, Verdict},
    protocol::{ExecStep, SUMMARY_FILE, StepPhase},
};

/// How many of a point's series are kept for its report.
const SHOWN_SERIES: usize = 100;

pub(super) fn judge(
    saved: &SavedResult<'_>,
    patterns: &Patterns,
    rules: &BenchRules,
    prior: &PriorEvidence,
) -> Result<OutcomeWithEvidence, JobProblem> {
    let mut judged = match saved.job.base {
        Some(_) => both_sides(saved, patterns, rules, prior),
        None => head_alone(saved, patterns)?,
    };
    judged.outcome.summary = saved::summary(saved.files, SUMMARY_FILE);
    Ok(judged)
}

fn head_alone(
    saved: &SavedResult<'_>,
    patterns: &Patterns,
) -> Result<OutcomeWithEvidence, JobProblem> {
    let round = read(saved, saved.first_run(Side::Head)?, patterns)?;
    match saved.job.event {
        EventName::Push | EventName::Schedule | EventName::Manual => {
            let later =
                saved.runs(Side::Head).skip(1).map_while(|step| read(saved, step, patterns).ok());
            Ok(OutcomeWithEvidence { later_points: later.collect(), ..point(round) })
        }
        EventName::PullRequest | EventName::MergeGroup | EventName::Command => {
            Err(ProblemCause::NoBase.into())
        }
    }
}

fn both_sides(
    saved: &SavedResult<'_>,
    patterns: &Patterns,
    rules: &BenchRules,
    prior: &PriorEvidence,
) -> OutcomeWithEvidence {
    let failure = saved.first_failure();
    let mut problem = failure.map(|step| bad_end(saved.files, step));
    let mut pairs = Vec::new();
    for (base, head) in saved.runs(Side::Base).zip(saved.runs(Side::Head)) {
        match read(saved, head, patterns)
            .and_then(|head| Ok(RoundPair { base: read(saved, base, patterns)?, head }))
        {
            Ok(pair) => pairs.push(pair),
            Err(unreadable) => {
                problem.get_or_insert(unreadable);
                break;
            }
        }
    }
    // `exec` stops at a run that it cannot read, which may leave that run without its pair.
    for side in [Side::Base, Side::Head] {
        let unpaired = saved.runs(side).nth(pairs.len());
        problem = problem.or_else(|| read(saved, unpaired?, patterns).err());
    }
    let mut judged = if pairs.is_empty() {
        CheckOutcome::from(not_run(Side::Head)).into()
    } else {
        compare(pairs, rules, prior)
    };
    if let Some(problem) = problem {
        judged.outcome = judged.outcome.spoilt_by(problem);
    }
    // The base runs first, so a head that fails where the base did not is the change's doing.
    if failure.is_some_and(|step| {
        (step.side, step.phase) == (Side::Head, StepPhase::Run) && script_failed(step)
    }) {
        judged.outcome.verdict = Verdict::Fail;
    }
    judged
}

fn read(
    saved: &SavedResult<'_>,
    step: &ExecStep,
    patterns: &Patterns,
) -> Result<BenchRound, JobProblem> {
    if !step.end.is_success() {
        return Err(bad_end(saved.files, step));
    }
    let problem = |cause| problem_in(saved.files, step, cause);
    let round = read_benchmark_step(saved.files, step, patterns);
    let round = round.map_err(|error| problem(ProblemCause::Reports(error.to_string())))?;
    if !step.is_narrowed
        && let Some(absent) =
            (FoundReports { patterns, names: &step.reports }).absent_by_name(step.side)
    {
        return Err(problem(ProblemCause::AbsentReport(absent)));
    }
    Ok(round.with_machine(saved.result.machine.clone()))
}

/// Compares a job's rounds together with the earlier ones. Each round has both sides on one machine,
/// so those of another machine count too: else a rerun in a mixed pool would be a new draw.
pub(super) fn compare(
    rounds: Vec<RoundPair>,
    rules: &BenchRules,
    prior: &PriorEvidence,
) -> OutcomeWithEvidence {
    let all: Vec<RoundPair> = prior.rounds.iter().chain(&rounds).cloned().collect();
    let comparison = bench::compare(&all, rules);
    let outcome =
        CheckOutcome::new(comparison.verdict(), OutcomeDetail::Benchmarks(Box::new(comparison)));
    OutcomeWithEvidence { rounds, ..outcome.into() }
}

pub(super) fn point(round: BenchRound) -> OutcomeWithEvidence {
    let mut series: Vec<_> = round.series().collect();
    let measured = series.len();
    series.truncate(SHOWN_SERIES);
    let verdict = if measured > 0 { Verdict::Pass } else { Verdict::Unknown };
    let without_value = round.gaps().count();
    let worst_gap = round.worst_gap().cloned().map(Box::new);
    let point =
        HeadMeasurements { measured, series, without_value, worst_gap, history_entry: None };
    let outcome = CheckOutcome::new(verdict, OutcomeDetail::Point(point));
    OutcomeWithEvidence { point: (measured > 0).then_some(round), ..outcome.into() }
}
