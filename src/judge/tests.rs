//! Judging a job's tests against their baseline.

use super::{
    Cause, Finding, Judgement, Outcome, Prior, Trouble,
    result::Saved,
    saved::{bad_end, read_test_step, trouble_in},
};
use crate::{
    model::{Baseline, Event, Side, TestRules, Verdict},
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
    Ok(judgement)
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
