//! Judging a job's tests against their baseline.

use std::collections::BTreeMap;

use super::{
    CheckOutcome, JobProblem, OutcomeDetail, OutcomeWithEvidence, PriorEvidence, ProblemCause,
    result::SavedResult,
    saved::{bad_end, read_test_step},
};
use crate::{
    accounting::{AbsentReport, BaseReports, FoundReports},
    model::{
        BaselineMode, EventName, MachineName, Patterns, Side, TestAllowance, TestRules, Verdict,
    },
    protocol::{ExecJob, ExecStep, StepEnd},
    testdiff,
    testdiff::{RetryEvidence, TestDiff, TestRun},
};

/// `exec` needs fewer: 10 retries each for known flakes, for what a stored baseline blames and for
/// what the base does, one that misses its tests, and one that is void.
const MAX_RETRY_ROUNDS: usize = 32;

/// A scheduled or manual run is about no change, so nothing excuses its failures.
pub fn test_rules_for(job: &ExecJob, rules: &TestRules) -> TestRules {
    match (&job.base, job.event) {
        (None, EventName::Schedule | EventName::Manual) => without_baseline(rules),
        _ => rules.clone(),
    }
}

pub(super) fn without_baseline(rules: &TestRules) -> TestRules {
    TestRules { baseline: BaselineMode::Never, ..rules.clone() }
}

pub(super) fn judge(
    saved: &SavedResult<'_>,
    patterns: &Patterns,
    rules: &TestRules,
    prior: &PriorEvidence,
) -> Result<OutcomeWithEvidence, JobProblem> {
    let tests = JobTests {
        head: read_side(saved, Side::Head, patterns)?,
        base: read_side(saved, Side::Base, patterns),
        retries: read_retries(saved, Side::Head, patterns),
        base_retries: read_retries(saved, Side::Base, patterns),
        machine: Some(&saved.result.machine),
        sources: &saved.result.sources,
    };
    Ok(compare_sides(saved.job, tests, patterns, rules, prior))
}

/// The tests of one job, or of all the parts of a cell.
pub(super) struct JobTests<'a> {
    pub head: SideTests,
    pub base: Result<SideTests, JobProblem>,
    pub retries: Vec<TestRun>,
    pub base_retries: Vec<TestRun>,
    /// `None` if the head ran on unlike machines.
    pub machine: Option<&'a MachineName>,
    pub sources: &'a BTreeMap<String, String>,
}

pub(super) fn read_retries(
    saved: &SavedResult<'_>,
    side: Side,
    patterns: &Patterns,
) -> Vec<TestRun> {
    let rounds = saved.rounds(side).into_iter().skip(1).take(MAX_RETRY_ROUNDS);
    let rounds = rounds.filter(|steps| !steps.iter().any(|step| step.is_void));
    let runs = rounds.filter_map(|steps| read_round(saved, &steps, patterns).ok());
    runs.map(testdiff::combine_retry).collect()
}

pub(super) fn compare_sides(
    job: &ExecJob,
    tests: JobTests<'_>,
    patterns: &Patterns,
    rules: &TestRules,
    prior: &PriorEvidence,
) -> OutcomeWithEvidence {
    let may_have_base = rules.baseline != BaselineMode::Never;
    let rules = &test_rules_for(job, rules);
    let JobTests { head, base: own_base, retries, base_retries, machine, sources } = tests;
    let stored = prior.baselines.iter().find(|(stored_on, _)| Some(stored_on) == machine);
    let bases = || own_base.iter().map(|base| &base.run).chain(stored.map(|(_, run)| run));
    let base = bases().find(|run| run.is_complete()).or_else(|| bases().next());
    let evidence = RetryEvidence {
        head: &retries,
        base: &base_retries,
        allowed: rules.retries,
        flakes: &prior.known_flakes,
    };
    let mut diff = testdiff::compare_with(base, &head.run, evidence, rules);
    diff.set_sources(sources);
    if job.event.is_on_a_branch() {
        diff = diff.without_excuses();
        diff.add_other_outputs(&head.run);
    }
    let base_reports = match &own_base {
        Ok(base) if base.run.is_complete() => {
            BaseReports::Found(FoundReports { patterns, names: &base.reports })
        }
        _ if job.base.is_none() || rules.baseline == BaselineMode::Never => {
            BaseReports::NotCompared
        }
        _ => BaseReports::Unknown,
    };
    let head_reports = FoundReports { patterns, names: &head.reports };
    let absent = head_reports.absent(base_reports, head.run.has_failures());
    let mut judged = conclude(diff, head.run, prior);
    judged.head_retries = retries;
    judged.has_empty_pattern = head_reports.has_empty_pattern() && may_have_base;
    if judged.outcome.verdict == Verdict::Unknown {
        let base_problem = own_base.map_or_else(Some, |base| base.problem);
        let base_problem = base_problem.filter(|problem| problem.cause != ProblemCause::NotRun);
        judged.outcome.problem = head.problem.or(base_problem);
    }
    unless_a_report_is_absent(judged, absent, rules)
}

/// A run that lacks a report is no baseline either.
pub(super) fn unless_a_report_is_absent(
    judged: OutcomeWithEvidence,
    absent: Option<AbsentReport>,
    rules: &TestRules,
) -> OutcomeWithEvidence {
    let may_remove = rules.allow.contains(&TestAllowance::RemovedReports)
        && judged.head_tests.as_ref().is_some_and(|head| !head.has_failures());
    match absent {
        Some(AbsentReport::OnlyOnBase { .. }) if may_remove => judged,
        Some(absent)
            if judged.outcome.verdict.is_green() || judged.outcome.only_lacks_results() =>
        {
            judged.outcome.spoilt_by(ProblemCause::AbsentReport(absent).into()).into()
        }
        _ => judged,
    }
}

pub(super) fn conclude(
    mut diff: TestDiff,
    head: TestRun,
    prior: &PriorEvidence,
) -> OutcomeWithEvidence {
    diff.mark_known_flakes(&prior.known_flakes);
    let outcome = CheckOutcome::new(diff.verdict(), OutcomeDetail::Tests(Box::new(diff)));
    OutcomeWithEvidence { head_tests: Some(head).filter(TestRun::is_complete), ..outcome.into() }
}

/// A side's first round.
pub(super) struct SideTests {
    pub run: TestRun,
    pub reports: Vec<String>,
    /// The end of its log, if the run is not complete.
    pub problem: Option<JobProblem>,
}

pub(super) fn read_side(
    saved: &SavedResult<'_>,
    side: Side,
    patterns: &Patterns,
) -> Result<SideTests, JobProblem> {
    let steps = saved.first_round(side)?;
    let run = testdiff::combine(read_round(saved, &steps, patterns)?);
    let mut problem = None;
    if !run.is_complete() {
        let exit = run.summary().exit.map(StepEnd::Exit);
        let culprit = steps.iter().rfind(|step| Some(&step.end) == exit.as_ref()).or(steps.last());
        problem = culprit.map(|step| bad_end(saved.files, step));
    }
    let reports = steps.iter().flat_map(|step| step.reports.clone()).collect();
    Ok(SideTests { run, reports, problem })
}

/// A run for each script.
fn read_round(
    saved: &SavedResult<'_>,
    steps: &[&ExecStep],
    patterns: &Patterns,
) -> Result<Vec<TestRun>, JobProblem> {
    let read = |step: &&ExecStep| {
        read_test_step(saved.files, step, patterns).ok_or_else(|| bad_end(saved.files, step))
    };
    steps.iter().map(read).collect()
}
