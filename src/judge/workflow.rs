//! Judging a run of a team's own workflow by its conclusion and its artifacts.

use itertools::Itertools as _;

use super::{
    CheckOutcome, JobProblem, OutcomeDetail, OutcomeWithEvidence, PriorEvidence, ProblemCause,
    StepRef, benchmarks, saved, saved::unreadable_run, tests,
};
use crate::{
    accounting::{BaseReports, FoundReports, selects},
    bench,
    bench::{BenchRound, RoundPair},
    model::{BenchRules, CheckKind, JobFiles, Patterns, ReportLocation, Side, TestRules, Verdict},
    protocol::{SUMMARY_FILE, StepPhase},
    testdiff,
    testdiff::{EarlyEndReason, RetryEvidence, ScriptOutput, TestRun},
};

/// What GitHub says of a run, or of the jobs of it that a check names.
#[derive(Debug, Clone, Default)]
pub struct WorkflowEnd {
    pub succeeded: bool,
    pub failed_jobs: Vec<String>,
    pub failed_steps: Vec<String>,
    /// The jobs that were skipped or cut short, and the steps that were skipped after a failed one.
    pub not_run: Vec<String>,
    /// A later attempt, whose artifacts may be those of an earlier one.
    pub is_rerun: bool,
}

pub fn workflow_run(
    kind: &CheckKind,
    end: &WorkflowEnd,
    files: &dyn JobFiles,
    prior: &PriorEvidence,
) -> OutcomeWithEvidence {
    let judged = match kind {
        CheckKind::Plain => Ok(plain(end).into()),
        CheckKind::Tests { reports, rules } => {
            Uploads::new(files, reports).map(|it| it.tests(rules, end, prior))
        }
        CheckKind::Benchmark { reports, rules } => {
            Uploads::new(files, reports).and_then(|it| it.benchmarks(rules, end, prior))
        }
    };
    judged.unwrap_or_else(|problem| CheckOutcome::from(problem).into())
}

fn plain(end: &WorkflowEnd) -> CheckOutcome {
    if end.succeeded {
        return CheckOutcome::new(Verdict::Pass, OutcomeDetail::Success);
    }
    CheckOutcome {
        verdict: Verdict::Fail,
        ..JobProblem::from(ProblemCause::FailedConclusion).into()
    }
}

/// Each side's reports among a run's files.
struct Uploads<'a> {
    files: &'a dyn JobFiles,
    /// `None` if the workflow never runs the base.
    base: Option<SideFiles<'a>>,
    head: SideFiles<'a>,
}

struct SideFiles<'a> {
    patterns: &'a Patterns,
    names: Vec<String>,
}

impl SideFiles<'_> {
    fn found(&self) -> FoundReports<'_> {
        FoundReports { patterns: self.patterns, names: &self.names }
    }
}

impl<'a> Uploads<'a> {
    fn new(files: &'a dyn JobFiles, reports: &'a ReportLocation) -> Result<Self, JobProblem> {
        let all = files.names();
        let select = |patterns| {
            let names = all.iter().filter(|name| selects(patterns, name)).cloned().collect();
            SideFiles { patterns, names }
        };
        let head = select(reports.of_head());
        let base = match reports {
            ReportLocation::Uploaded { base, .. } if !base.is_empty() => Some(select(base)),
            _ => None,
        };
        // A file that is compared with itself always passes.
        let in_both =
            |name: &&String| base.as_ref().is_some_and(|base| selects(base.patterns, name));
        if let Some(name) = head.names.iter().find(in_both) {
            return Err(ProblemCause::OnBothSides(name.clone()).into());
        }
        Ok(Self { files, base, head })
    }

    fn tests(
        &self,
        rules: &TestRules,
        end: &WorkflowEnd,
        prior: &PriorEvidence,
    ) -> OutcomeWithEvidence {
        let mut head = self.read_tests(&self.head);
        let base_files = self.base.as_ref().filter(|base| !base.names.is_empty());
        let base = base_files.map(|base| self.read_tests(base));
        if let Some(cause) = early_end(end, &head) {
            head.note_early_end(cause);
        }
        let mut diff = if base.is_none() && (prior.head_only || self.base.is_none()) {
            testdiff::compare(None, &head, &[], &tests::without_baseline(rules))
        } else {
            let evidence = RetryEvidence { flakes: &prior.known_flakes, ..RetryEvidence::NONE };
            testdiff::compare_with(base.as_ref(), &head, evidence, rules)
        };
        if prior.head_only {
            diff = diff.without_excuses();
            diff.add_other_outputs(&head);
        }
        let has_failures = head.has_failures();
        // A workflow may run the base only when the head fails.
        let base_reports =
            base_files.map_or(BaseReports::NotCompared, |base| BaseReports::Found(base.found()));
        let absent = self.head.found().absent(base_reports, has_failures);
        let judged = tests::conclude(diff, head, prior);
        if !end.succeeded && !has_failures {
            return unexplained(judged);
        }
        tests::unless_a_report_is_absent(judged, absent, rules)
    }

    fn read_tests(&self, side: &SideFiles<'_>) -> TestRun {
        let named = &side.found().named_outright();
        let output = ScriptOutput { named, ..ScriptOutput::default() };
        testdiff::read_run_from(self.files, &side.names, output).unwrap_or_else(unreadable_run)
    }

    fn benchmarks(
        &self,
        rules: &BenchRules,
        end: &WorkflowEnd,
        prior: &PriorEvidence,
    ) -> Result<OutcomeWithEvidence, JobProblem> {
        let head = self.read_round(Side::Head, &self.head, prior)?;
        let mut judged = if prior.head_only {
            benchmarks::point(head)
        } else {
            let base = self.read_round(
                Side::Base,
                self.base.as_ref().ok_or(ProblemCause::NoBase)?,
                prior,
            )?;
            let mut rounds = vec![RoundPair { base, head }];
            if end.is_rerun {
                rounds.retain_mut(|pair| pair.drop_repeats_of(&prior.rounds));
            }
            benchmarks::compare(rounds, rules, prior)
        };
        judged.outcome.summary = self.summary();
        // A team's workflow may itself fail on the slowdown that its reports show.
        let is_explained = end.succeeded || judged.outcome.verdict == Verdict::Fail;
        Ok(if is_explained { judged } else { unexplained(judged) })
    }

    fn read_round(
        &self,
        side: Side,
        files: &SideFiles<'_>,
        prior: &PriorEvidence,
    ) -> Result<BenchRound, JobProblem> {
        let problem = |cause: ProblemCause| JobProblem {
            step: Some(StepRef { side, phase: StepPhase::Run }),
            ..cause.into()
        };
        if !prior.asked_series.is_empty() {
            let round =
                bench::read_narrowed_round(self.files, &files.names, prior.asked_series.clone());
            return round.map_err(|error| problem(ProblemCause::Reports(error.to_string())));
        }
        let round = bench::read_round(self.files, &files.names, &files.found().named_outright());
        let round = round.map_err(|error| problem(ProblemCause::Reports(error.to_string())))?;
        match files.found().absent_by_name(side) {
            Some(absent) => Err(problem(ProblemCause::AbsentReport(absent))),
            None => Ok(round),
        }
    }

    /// The one nearest to the top of an artifact.
    fn summary(&self) -> Option<String> {
        let names = self.files.names();
        let summaries = names.iter().filter(|name| name.rsplit('/').next() == Some(SUMMARY_FILE));
        saved::summary(self.files, summaries.min_by_key(|name| name.matches('/').count())?)
    }
}

/// Failing tests explain the failure of the job and the step that ran them, and no other. Each job
/// has artifacts of its own, and each step reports of its own.
fn early_end(end: &WorkflowEnd, head: &TestRun) -> Option<EarlyEndReason> {
    if let Some(name) = end.not_run.iter().find(|name| may_test_the_head(name)) {
        return Some(EarlyEndReason::Skipped(name.clone()));
    }
    let reports = head.failing_files().unique().collect_vec();
    let artifacts = reports.iter().map(|file| file.split('/').next()).unique().count();
    let count = |names: &[String]| names.iter().filter(|name| may_test_the_head(name)).count();
    let is_explained =
        count(&end.failed_jobs) <= artifacts && count(&end.failed_steps) <= reports.len();
    (!is_explained).then_some(EarlyEndReason::FailedJobs)
}

/// A job or a step may, unless its name says that it is a chore, or is about the base alone.
fn may_test_the_head(name: &str) -> bool {
    const CHORES: [&str; 15] = [
        "archive", "clean", "cleanup", "comment", "complete", "deploy", "notify", "post",
        "publish", "release", "report", "save", "stop", "summary", "upload",
    ];
    let name = name.to_ascii_lowercase();
    let words = name.split(|c: char| !c.is_ascii_alphanumeric()).collect_vec();
    let has = |word| words.contains(&word);
    let says_it_tests = name.ends_with("test") || name.ends_with("tests");
    let is_chore =
        (CHORES.contains(&words[0]) && !says_it_tests) || name.contains("upload-artifact");
    let is_of_the_base = (has("base") || has("baseline")) && !has("head");
    !is_chore && !is_of_the_base
}

/// What a run leaves when it fails for an unknown reason is shown, and not kept as evidence.
fn unexplained(judged: OutcomeWithEvidence) -> OutcomeWithEvidence {
    judged.outcome.spoilt_by(ProblemCause::FailedConclusion.into()).into()
}
