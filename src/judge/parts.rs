//! Judging a test check whose shards and sides ran in jobs of their own.
//!
//! The shards of a side are one run, so a test may move between them. Its two results are compared
//! only if they come from like machines. Where they do not, one job runs both sides again.

use std::{collections::BTreeMap, collections::BTreeSet};

use itertools::Itertools;

use super::{
    outcome::CheckOutcome,
    outcome::JobProblem,
    outcome::JobSequel,
    outcome::OutcomeWithEvidence,
    outcome::PriorEvidence,
    outcome::ProblemCause,
    result::SavedResult,
    result::{not_run, read_result},
    saved::bad_end,
    tests::JobTests,
    tests::SideTests,
    tests::{compare_sides, conclude, read_retries, read_side},
};
use crate::{
    accounting::FoundReports,
    model::{CheckKind, JobFiles, MachineName, Patterns, Sha, Side, TestRules, Verdict},
    protocol::{ExecJob, JobPart},
    testdiff,
    testdiff::TestRun,
};

/// One of the jobs of a cell, with what it saved.
pub struct PartFiles<'a> {
    pub job: &'a ExecJob,
    pub files: &'a dyn JobFiles,
}

struct ShardTests {
    tests: SideTests,
    retries: Vec<TestRun>,
    machine: MachineName,
}

/// A side's shards by their number.
type Shards = BTreeMap<u32, ShardTests>;

/// What all the jobs of a cell have shown.
#[derive(Default)]
struct JoinedParts {
    head: Shards,
    base: Shards,
    /// Why a shard of the base, or the build that it needs, gave no run.
    base_problem: Option<JobProblem>,
    sources: BTreeMap<String, String>,
    /// For each job, the commit that it tested if that may not be the others'.
    tested: Vec<Option<Sha>>,
}

/// Whether the part is sound. If it is not, the outcome says why.
pub(super) fn judge_alone(
    saved: &SavedResult<'_>,
    part: &JobPart,
    patterns: &Patterns,
) -> OutcomeWithEvidence {
    for side in [Side::Head, Side::Base] {
        for &shard in part.shards_of(side) {
            if let Err(unsound) = read_shard(saved, side, shard, patterns) {
                return (*unsound).into();
            }
        }
    }
    JobSequel::JoinParts.into()
}

/// The verdict on a cell's jobs, or the parts that it takes to get one. The first is of the head.
pub fn joint_result(parts: &[PartFiles<'_>], prior: &PriorEvidence) -> OutcomeWithEvidence {
    join(parts, prior).unwrap_or_else(|problem| CheckOutcome::from(problem).into())
}

fn join(parts: &[PartFiles<'_>], prior: &PriorEvidence) -> Result<OutcomeWithEvidence, JobProblem> {
    let job = parts.first().ok_or_else(|| not_run(Side::Head))?.job;
    let CheckKind::Tests { reports, rules } = &job.judge else { return Err(not_run(Side::Head)) };
    let patterns = reports.of_head();
    let mut joined = JoinedParts::default();
    for part in parts {
        joined.add(part, patterns)?;
    }
    if !joined.tested.iter().all_equal() {
        let cause = "the jobs tested different commits, as one could not fetch the target";
        return Err(ProblemCause::Unreadable(cause.into()).into());
    }
    let all = 1..=job.scripts.shards.unwrap_or(1);
    if !joined.head.keys().copied().eq(all.clone()) {
        return Err(not_run(Side::Head));
    }
    let has_tried_base = !joined.base.is_empty() || joined.base_problem.is_some();
    if !joined.base.keys().copied().eq(all.clone()) {
        joined.base_problem.get_or_insert_with(|| not_run(Side::Base));
    }
    let unlike = joined.shards_on_unlike_machines(rules);
    let has_run_together =
        parts.iter().filter_map(|part| part.job.part.as_ref()).any(JobPart::has_both_sides);
    if let Some(part) = &unlike
        && !has_run_together
    {
        return Ok(JobSequel::RunParts(vec![part.clone()]).into());
    }
    let machines = joined
        .head
        .values()
        .chain(joined.base.values())
        .map(|shard| shard.machine.as_str())
        .unique()
        .join("; ");
    let machine = joined.head.values().map(|shard| shard.machine.clone()).all_equal_value().ok();

    let JoinedParts { mut head, mut base, base_problem, sources, .. } = joined;
    let retries = take_retries(&mut head);
    let base_retries = take_retries(&mut base);
    let head = one_run(head);
    let base_may_explain = head.run.is_complete()
        && (head.run.has_failures()
            || FoundReports { patterns, names: &head.reports }.has_empty_pattern());
    let base = base_problem.map_or_else(|| Ok(one_run(base)), Err);
    let tests = JobTests {
        head,
        base,
        retries,
        base_retries,
        machine: machine.as_ref(),
        sources: &sources,
    };
    let mut judged = compare_sides(job, tests, patterns, rules, prior);
    let is_open = judged.outcome.verdict == Verdict::Unknown && base_may_explain;
    if is_open && !has_tried_base && job.base_to_run().is_some() {
        return Ok(
            JobSequel::RunParts(all.map(|shard| JobPart::one(Side::Base, shard)).collect()).into()
        );
    }
    if unlike.is_some() {
        judged.outcome =
            CheckOutcome::from(JobProblem::from(ProblemCause::UnlikeMachines(machines)));
    }
    Ok(OutcomeWithEvidence { machine, ..judged })
}

impl JoinedParts {
    /// A later job's shard takes the place of an earlier one's. A fault of the head is an error.
    fn add(&mut self, files: &PartFiles<'_>, patterns: &Patterns) -> Result<(), JobProblem> {
        let PartFiles { job, files } = *files;
        let part = job.part.as_ref().ok_or(ProblemCause::OtherJob)?;
        let result = match read_result(job, files) {
            Err(problem) if part.head.is_empty() => {
                self.base_problem.get_or_insert(problem);
                return Ok(());
            }
            result => result?,
        };
        let saved = SavedResult { job, result: &result, files, shard: None };
        if job.judge == CheckKind::Plain {
            let failed_build = saved.first_failure().map(|step| bad_end(files, step));
            self.base_problem.get_or_insert(failed_build.unwrap_or_else(|| not_run(Side::Base)));
            return Ok(());
        }
        let problem_of =
            |side, unsound: Box<CheckOutcome>| unsound.problem.unwrap_or_else(|| not_run(side));
        for &shard in &part.head {
            let tests = read_shard(&saved, Side::Head, shard, patterns)
                .map_err(|it| problem_of(Side::Head, it))?;
            let retries =
                read_retries(&SavedResult { shard: Some(shard), ..saved }, Side::Head, patterns);
            self.head.insert(shard, ShardTests { tests, retries, machine: result.machine.clone() });
        }
        for &shard in &part.base {
            match read_shard(&saved, Side::Base, shard, patterns) {
                Ok(tests) => {
                    let saved = SavedResult { shard: Some(shard), ..saved };
                    let retries = read_retries(&saved, Side::Base, patterns);
                    let machine = result.machine.clone();
                    self.base.insert(shard, ShardTests { tests, retries, machine });
                }
                Err(unsound) => {
                    _ = self.base_problem.get_or_insert(problem_of(Side::Base, unsound))
                }
            }
        }
        // Jobs that were carried over have other commits, and the same files if each got what it was to.
        let is_as_asked = job.merge_into.is_some() == result.merge.is_some();
        if job.scripts.is_reusable {
            self.tested.push((!is_as_asked).then(|| job.head.clone()));
        } else {
            self.tested.push(result.merge);
        }
        self.sources.extend(result.sources);
        Ok(())
    }

    /// The job that would put every comparison that counts on one machine, if one is needed.
    fn shards_on_unlike_machines(&self, rules: &TestRules) -> Option<JobPart> {
        if self.base_problem.is_some() {
            return None;
        }
        // A rule against silenced or deleted tests compares all tests, and not only the failing.
        let all_count = rules.needs_base_without_failures();
        let mut head = BTreeSet::new();
        let mut base = BTreeSet::new();
        let mut is_needed = false;
        for ((&in_head, one), (&in_base, other)) in itertools::iproduct!(&self.head, &self.base) {
            if all_count || one.tests.run.failing().any(|name| other.tests.run.has_executed(name)) {
                head.insert(in_head);
                base.insert(in_base);
                is_needed |= one.machine != other.machine;
            }
        }
        is_needed.then(|| JobPart { head: Vec::from_iter(head), base: Vec::from_iter(base) })
    }
}

fn take_retries(shards: &mut Shards) -> Vec<TestRun> {
    shards.values_mut().flat_map(|shard| std::mem::take(&mut shard.retries)).collect()
}

fn one_run(shards: Shards) -> SideTests {
    let (runs, reports): (Vec<_>, Vec<_>) =
        shards.into_values().map(|shard| (shard.tests.run, shard.tests.reports)).unzip();
    SideTests { run: testdiff::combine_shards(runs), reports: reports.concat(), problem: None }
}

/// The error is the outcome of a shard that did not run to its end, or lacks a report.
fn read_shard(
    saved: &SavedResult<'_>,
    side: Side,
    shard: u32,
    patterns: &Patterns,
) -> Result<SideTests, Box<CheckOutcome>> {
    let unsound = |problem: JobProblem| Box::new(CheckOutcome::from(problem));
    let tests = read_side(&SavedResult { shard: Some(shard), ..*saved }, side, patterns)
        .map_err(unsound)?;
    if !tests.run.is_sound_shard() {
        let SideTests { run, problem, .. } = tests;
        if side == Side::Base {
            return Err(unsound(problem.unwrap_or_else(|| not_run(side))));
        }
        let diff = testdiff::compare(None, &run, &[], &TestRules::default());
        return Err(Box::new(CheckOutcome {
            problem,
            ..conclude(diff, run, &PriorEvidence::default()).outcome
        }));
    }
    match (FoundReports { patterns, names: &tests.reports }).absent_by_name(side) {
        Some(absent) if side == Side::Head => {
            Err(unsound(ProblemCause::AbsentReport(absent).into()))
        }
        _ => Ok(tests),
    }
}
