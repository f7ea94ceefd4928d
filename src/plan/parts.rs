//! A cell whose result comes from several jobs: its shards, and its base.
//!
//! The head's shards run first. Once all have ended they are judged together, and the judge may ask
//! for more parts, such as the base's. Only a verdict on exactly the jobs that count is the cell's.

use itertools::Itertools;

use super::{
    planner::CellPlanner, planner::Readiness, status::CellState, status::CellStatus,
    status::PartsProgress, wanted::WantedWork,
};
use crate::{
    change::JobCellIndex,
    job::{CellResult, CellShare},
    model::{BaselineMode, CheckKind, Side, Verdict},
    protocol::JobPart,
};

/// Where the parts that a cell has so far stand.
#[derive(Default)]
struct PartJobs {
    /// With the jobs that failed to build outputs for the base.
    ended: Vec<JobCellIndex>,
    live: Vec<JobCellIndex>,
    /// Why each of the other parts has no job.
    waits: Vec<CellState>,
    /// The side of each part that has not ended.
    open_sides: Vec<Side>,
}

impl<'a> CellPlanner<'a> {
    pub fn plan_parts(&mut self, wanted: &WantedWork<'a>, status: &mut CellStatus) {
        let mut parts = first_parts(wanted);
        loop {
            let jobs = self.jobs_of_parts(wanted, &parts, status.is_requested);
            status.parts = jobs.ended.iter().chain(&jobs.live).copied().collect();
            if !jobs.open_sides.is_empty() {
                status.state = self.state_of_open_parts(wanted, &jobs);
                status.job = jobs.live.first().copied();
                return;
            }
            let Some(at) =
                self.deciding_part(&jobs.ended).or_else(|| self.joint(wanted, &jobs.ended))
            else {
                status.state = CellState::InParts(PartsProgress::Judging);
                self.to_judge.push(jobs.ended);
                return;
            };
            if let CellShare::Joint { wants, .. } = &self.change.cell(at).share
                && wants.iter().any(|part| !parts.contains(part))
            {
                parts = parts.into_iter().chain(wants.iter().cloned()).unique().collect();
                continue;
            }
            status.state = self.state_of_attempt(at);
            status.job = Some(at);
            status.to_repeat = self.parts_to_repeat(wanted, at, &jobs.ended);
            return;
        }
    }

    fn jobs_of_parts(
        &mut self,
        wanted: &WantedWork<'a>,
        parts: &[JobPart],
        is_requested: bool,
    ) -> PartJobs {
        let mut jobs = PartJobs::default();
        for part in parts {
            let work = wanted.only(part.clone());
            match self.rest_on(&work) {
                Some(at) if self.change.cell(at).result.is_some() => {
                    jobs.ended.push(at);
                    continue;
                }
                Some(at) => jobs.live.push(at),
                None => match self.start(&work, is_requested) {
                    Readiness::Ready(()) => jobs.waits.push(CellState::Starting),
                    Readiness::NotYet(state) => jobs.waits.push(state),
                    Readiness::NoBaseOutputs(at) => {
                        jobs.ended.push(at);
                        continue;
                    }
                },
            }
            jobs.open_sides.push(if part.head.is_empty() { Side::Base } else { Side::Head });
        }
        jobs.ended = jobs.ended.into_iter().unique().collect();
        jobs
    }

    fn state_of_open_parts(&self, wanted: &WantedWork<'_>, jobs: &PartJobs) -> CellState {
        let is_over = |state: &&CellState| state.check_run_state().is_completed();
        if jobs.live.is_empty()
            && let Some(held) = jobs.waits.iter().find(is_over)
        {
            return held.clone();
        }
        let live = jobs.live.iter().map(|at| self.state_of_attempt(*at));
        let states = live.chain(jobs.waits.iter().cloned()).collect_vec();
        let side = if jobs.open_sides.contains(&Side::Head) { Side::Head } else { Side::Base };
        let has_begun = !jobs.ended.is_empty() || states.contains(&CellState::Running);
        let builds_base = side == Side::Base && matches!(states[0], CellState::InParts(_));
        if !has_begun || builds_base {
            return states[0].clone();
        }
        let open = jobs.open_sides.iter().filter(|open| **open == side).count();
        let all = wanted.shards().unwrap_or(1) as usize;
        CellState::InParts(PartsProgress::Running { side, ended: all.saturating_sub(open), all })
    }

    /// The part whose own result is the cell's: the worst that nothing can make up for. A check
    /// without tests has nothing to judge together, so its worst part always decides.
    fn deciding_part(&self, ended: &[JobCellIndex]) -> Option<JobCellIndex> {
        let decides = |at: &JobCellIndex| {
            let cell = self.change.cell(*at);
            let has_head = cell.share.part().is_some_and(|part| !part.head.is_empty());
            cell.abort_reason().is_some() || (has_head && cell.is_judged())
        };
        // Of equally bad ones the first, so the reversal.
        let candidates = ended.iter().rev().copied().filter(decides);
        candidates.max_by_key(|at| self.change.cell(*at).verdict().unwrap_or(Verdict::Unknown))
    }

    fn joint(&self, wanted: &WantedWork<'_>, ended: &[JobCellIndex]) -> Option<JobCellIndex> {
        let ids = || ended.iter().map(|at| &self.change.jobs[at.job].id);
        self.attempts.at_work(wanted).into_iter().rfind(|at| {
            matches!(&self.change.cell(*at).share, CellShare::Joint { drawn_from, .. } if drawn_from.iter().eq(ids()))
        })
    }

    /// Without a verdict, only the parts that are missing. Else all, on the target as it is by then.
    fn parts_to_repeat(
        &self,
        wanted: &WantedWork<'_>,
        deciding: JobCellIndex,
        ended: &[JobCellIndex],
    ) -> Vec<JobCellIndex> {
        let is_missing = |at: &JobCellIndex| {
            let cell = self.change.cell(*at);
            cell.result != Some(CellResult::Collected) && cell.verdict() != Some(Verdict::Pass)
        };
        let mut repeated = ended.iter().copied().filter(is_missing).collect_vec();
        let has_verdict =
            matches!(self.change.cell(deciding).verdict(), Some(Verdict::Pass | Verdict::Fail));
        // A base that does not build is mended on the target, and so only on another preview.
        let lacks_base_outputs = repeated
            .iter()
            .any(|at| self.change.cell(*at).key != wanted.key && self.change.cell(*at).is_judged());
        if has_verdict || lacks_base_outputs || repeated.is_empty() {
            repeated.extend(self.attempts.at_any_part(wanted));
        }
        repeated
    }
}

/// The head's shards, and the base's too if the rules always look at the base.
fn first_parts(wanted: &WantedWork<'_>) -> Vec<JobPart> {
    let mut sides = vec![Side::Head];
    if let CheckKind::Tests { rules, .. } = &wanted.check.kind
        && wanted.context.base.is_some()
        && rules.baseline != BaselineMode::Never
        && (rules.baseline == BaselineMode::Always || rules.needs_base_without_failures())
    {
        sides.push(Side::Base);
    }
    let shards = 1..=wanted.shards().unwrap_or(1);
    itertools::iproduct!(sides, shards).map(|(side, shard)| JobPart::one(side, shard)).collect()
}
