//! Judging a run of a team's own workflow by its conclusion and its artifacts.

use super::{
    Cause, Finding, Judgement, Outcome, Place, Prior, Trouble, benchmarks,
    saved::{self, read_all, unreadable_run},
    tests,
};
use crate::{
    bench::{self, Pair},
    model::{BenchRules, Files, Kind, Pattern, Patterns, Reports, Side, TestRules, Verdict},
    protocol::{Phase, SUMMARY_FILE},
    testdiff::{self, TestRun},
};

pub fn workflow_run(kind: &Kind, succeeded: bool, files: &dyn Files, prior: &Prior) -> Judgement {
    let judged =
        match kind {
            Kind::Plain if succeeded => Ok(Outcome::new(Verdict::Pass, Finding::Success).into()),
            Kind::Plain => {
                let failed = Outcome::from(Trouble::from(Cause::FailedConclusion));
                Ok(Outcome { verdict: Verdict::Fail, ..failed }.into())
            }
            Kind::Tests { reports, rules } => Found::new(files, reports)
                .map(|found| found.tests(reports, rules, succeeded, prior)),
            Kind::Benchmark { reports, rules } => Found::new(files, reports)
                .and_then(|found| found.benchmarks(rules, succeeded, prior)),
        };
    judged.unwrap_or_else(|trouble| Outcome::from(trouble).into())
}

/// Whether report patterns take a file. One that names a folder takes the files below it.
pub fn selects(patterns: &Patterns, name: &str) -> bool {
    let covers = |pattern: &&Pattern| {
        let folders = name.match_indices('/').flat_map(|(at, _)| [&name[..at], &name[..=at]]);
        folders.chain([name]).any(|name| pattern.covers(name.as_bytes()))
    };
    patterns.0.iter().rev().find(covers).is_some_and(|pattern| !pattern.is_negated())
}

/// Each side's reports among a run's files.
struct Found<'a> {
    files: &'a dyn Files,
    /// `None` if the workflow never runs the base.
    base: Option<Vec<String>>,
    head: Vec<String>,
}

impl<'a> Found<'a> {
    fn new(files: &'a dyn Files, reports: &Reports) -> Result<Self, Trouble> {
        let (base, head) = match reports {
            Reports::Uploaded { base, head } => (Some(base).filter(|base| !base.is_empty()), head),
            Reports::Written(head) => (None, head),
        };
        let names = files.names();
        let select = |patterns| -> Vec<String> {
            names.iter().filter(|name| selects(patterns, name)).cloned().collect()
        };
        // A file that is compared with itself always passes.
        let in_both = |name: &&String| base.is_some_and(|base| selects(base, name));
        let head = select(head);
        match head.iter().find(in_both) {
            Some(name) => Err(Cause::OnBothSides(name.clone()).into()),
            None => Ok(Self { files, base: base.map(select), head }),
        }
    }

    fn tests(
        &self,
        reports: &Reports,
        rules: &TestRules,
        succeeded: bool,
        prior: &Prior,
    ) -> Judgement {
        let read = |names: &[String]| -> TestRun {
            let reports = read_all(self.files, names);
            reports.map_or_else(unreadable_run, |reports| testdiff::read_run(&reports, None))
        };
        let head = read(&self.head);
        let base = self.base.as_deref().filter(|names| !names.is_empty()).map(read);
        let diff = match base.is_none() && (prior.head_only || self.base.is_none()) {
            true => testdiff::compare(None, &head, &[], &tests::without_baseline(rules)),
            false => testdiff::compare(base.as_ref(), &head, &[], rules),
        };
        let has_failures = head.has_failures();
        let judgement = tests::conclude(diff, head, prior);
        match (succeeded, has_failures) {
            (true, _) => judgement,
            (false, true) => tests::unless_cut_off(judgement, reports, &self.head),
            (false, false) => unexplained(judgement),
        }
    }

    fn benchmarks(
        &self,
        rules: &BenchRules,
        succeeded: bool,
        prior: &Prior,
    ) -> Result<Judgement, Trouble> {
        let read = |side, names: &[String]| {
            bench::read_round(self.files, names).map_err(|error| Trouble {
                place: Some(Place { side, phase: Phase::Run }),
                ..Cause::Reports(error.to_string()).into()
            })
        };
        let head = read(Side::Head, &self.head)?;
        let mut judgement = if prior.head_only {
            benchmarks::point(head)
        } else {
            let base = read(Side::Base, self.base.as_ref().ok_or(Cause::NoBase)?)?;
            benchmarks::compare(vec![Pair { base, head }], rules, prior)
        };
        judgement.outcome.summary = self.summary();
        // A team's workflow may itself fail on the slowdown that its reports show.
        let is_explained = succeeded || judgement.outcome.verdict == Verdict::Fail;
        Ok(if is_explained { judgement } else { unexplained(judgement) })
    }

    /// The one nearest to the top of an artifact.
    fn summary(&self) -> Option<String> {
        let names = self.files.names();
        let summaries = names.iter().filter(|name| name.rsplit('/').next() == Some(SUMMARY_FILE));
        saved::summary(self.files, summaries.min_by_key(|name| name.matches('/').count())?)
    }
}

/// What a run leaves when it fails for an unknown reason is shown, and not kept as evidence.
fn unexplained(judgement: Judgement) -> Judgement {
    judgement.outcome.spoilt_by(Cause::FailedConclusion.into()).into()
}
