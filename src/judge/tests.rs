//! Judging a job's tests against their baseline.

use super::{
    Cause, Finding, Judgement, Outcome, Prior, Trouble,
    result::Saved,
    saved::{bad_end, read_test_step, trouble_in},
    selects,
};
use crate::{
    model::{Baseline, Event, Patterns, Reports, Side, TestRules, Verdict},
    protocol::Job,
    testdiff::{self, TestDiff, TestRun},
};

/// A scheduled or manual run is about no change, so nothing excuses its failures.
pub fn test_rules_for(job: &Job, rules: &TestRules) -> TestRules {
    match (&job.base, job.event) {
        (None, Event::Schedule | Event::Manual) => without_baseline(rules),
        _ => rules.clone(),
    }
}

pub(super) fn without_baseline(rules: &TestRules) -> TestRules {
    TestRules { baseline: Baseline::Never, ..rules.clone() }
}

pub(super) fn judge(
    saved: &Saved<'_>,
    reports: &Reports,
    rules: &TestRules,
    prior: &Prior,
) -> Result<Judgement, Trouble> {
    let (head, head_trouble) = read_side(saved, Side::Head)?;
    let (own_base, base_trouble) = match read_side(saved, Side::Base) {
        Ok((run, trouble)) => (Some(run), trouble),
        Err(trouble) => (None, Some(trouble).filter(|trouble| trouble.cause != Cause::NotRun)),
    };
    let stored = prior.baselines.iter().find(|(machine, _)| *machine == saved.result.machine);
    let bases = || own_base.iter().chain(stored.map(|(_, run)| run));
    let base = bases().find(|run| run.is_complete()).or_else(|| bases().next());
    let retries: Vec<TestRun> = (saved.runs(Side::Head).skip(1).take(rules.retries as usize))
        .filter_map(|step| read_test_step(saved.files, step))
        .collect();

    let mut diff = testdiff::compare(base, &head, &retries, &test_rules_for(saved.job, rules));
    diff.set_sources(&saved.result.sources);
    let mut judgement = conclude(diff, head, prior);
    if judgement.outcome.verdict == Verdict::Unknown {
        judgement.outcome.trouble = head_trouble.or(base_trouble);
    }
    let step = saved.first_run(Side::Head)?;
    Ok(match step.end.is_success() {
        true => judgement,
        false => unless_cut_off(judgement, reports, &step.reports),
    })
}

/// For a head that failed. An old failure ends a script on both sides alike, and the suites after
/// it then show only by their missing reports.
pub(super) fn unless_cut_off(
    judgement: Judgement,
    declared: &Reports,
    found: &[String],
) -> Judgement {
    let (Reports::Written(declared) | Reports::Uploaded { head: declared, .. }) = declared;
    let missing = declared.0.iter().filter(|pattern| pattern.is_literal()).find(|&pattern| {
        let alone = Patterns(vec![pattern.clone()]);
        !found.iter().any(|name| selects(&alone, name))
    });
    match missing.filter(|_| judgement.outcome.verdict.is_green()) {
        Some(name) => {
            judgement.outcome.spoilt_by(Cause::MissingReport(name.as_str().into()).into()).into()
        }
        None => judgement,
    }
}

pub(super) fn conclude(mut diff: TestDiff, head: TestRun, prior: &Prior) -> Judgement {
    diff.mark_known_flakes(&prior.known_flakes);
    let outcome = Outcome::new(diff.verdict(), Finding::Tests(Box::new(diff)));
    Judgement { head_tests: Some(head).filter(TestRun::is_complete), ..outcome.into() }
}

/// A side's tests, with its log's end if they are incomplete.
fn read_side(saved: &Saved<'_>, side: Side) -> Result<(TestRun, Option<Trouble>), Trouble> {
    let step = saved.first_run(side)?;
    let run = read_test_step(saved.files, step).ok_or_else(|| bad_end(saved.files, step))?;
    let cause = Cause::Ended(step.end.clone());
    let trouble = (!run.is_complete()).then(|| trouble_in(saved.files, step, cause));
    Ok((run, trouble))
}
