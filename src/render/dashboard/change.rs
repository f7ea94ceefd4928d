//! A change's cells, and a branch's health, in words.

use itertools::Itertools as _;

use super::{StatusBadge, StatusTone};
use crate::{
    change::JobCellIndex,
    job::CellResult,
    model::CheckKind,
    overview::{CellHealth, CellJobRef, CellStanding, CellSummary, HeadSummary, ResultStretch},
    plan::{CellState, CellStatus},
    render::{
        check::{ChangeReport, parts, status},
        markdown::thousands,
    },
};

const ADVICE_BYTES: usize = 2000;

pub fn head_summary(report: &ChangeReport<'_>) -> HeadSummary {
    let cells = report.plan.cells.iter().map(|cell| cell_summary(report, cell)).collect_vec();
    let standing = match &report.plan.rollup {
        Some(rollup) => rollup.state.into(),
        None => worst(cells.iter().map(|cell| cell.standing)),
    };
    HeadSummary {
        change: report.change.reason.change_key(),
        commit: report.change.revision.head.clone(),
        seen_at: report.change.revision.since,
        standing,
        cells,
    }
}

pub fn worst(standings: impl Iterator<Item = CellStanding>) -> CellStanding {
    standings.min().unwrap_or(CellStanding::Skipped)
}

fn cell_summary(report: &ChangeReport<'_>, cell: &CellStatus) -> CellSummary {
    let job_ref = |at: JobCellIndex| {
        let job = &report.change.jobs[at.job];
        let part = parts::part_name(job, report.change.cell(at));
        CellJobRef { job: job.id.clone(), cell: at.cell, part }
    };
    let check = report.change.policy.policy().and_then(|it| it.checks.get(&cell.key.check));
    let advice = match (&cell.overridden, &cell.state) {
        (Some(granted), _) => status::override_note(granted),
        // The job's own page has the report.
        (None, CellState::Ended(CellResult::Judged(_))) => String::new(),
        (None, _) => status::body(report, cell, ADVICE_BYTES),
    };
    CellSummary {
        name: cell.name.clone(),
        shared_name: cell.shared_name.clone(),
        is_required: cell.is_required,
        is_tests: check.is_some_and(|check| matches!(check.kind, CheckKind::Tests { .. })),
        standing: standing_of(cell),
        line: status::line(report, cell),
        advice,
        jobs: cell.job.iter().chain(&cell.parts).copied().unique().map(job_ref).collect(),
    }
}

fn standing_of(cell: &CellStatus) -> CellStanding {
    match &cell.state {
        _ if cell.overridden.is_some() => CellStanding::Overridden,
        state if state.is_unknown() => CellStanding::Unknown,
        CellState::Blocked { awaits_person: false, .. } => CellStanding::NotRun,
        _ if cell.is_reused && cell.check_run_state().is_green() => CellStanding::Reused,
        _ => cell.check_run_state().into(),
    }
}

pub fn badge(standing: CellStanding) -> StatusBadge<'static> {
    let (tone, words) = match standing {
        CellStanding::Failed => (StatusTone::Bad, "failed"),
        CellStanding::TimedOut => (StatusTone::Bad, "timed out"),
        CellStanding::Unknown => (StatusTone::Warn, "unknown"),
        CellStanding::NeedsPerson => (StatusTone::Warn, "needs a person"),
        CellStanding::NotRun => (StatusTone::Warn, "not run"),
        CellStanding::Cancelled => (StatusTone::Plain, "cancelled"),
        CellStanding::Running => (StatusTone::Busy, "running"),
        CellStanding::Waiting => (StatusTone::Plain, "waiting"),
        CellStanding::Overridden => (StatusTone::Plain, "overridden"),
        CellStanding::Passed => (StatusTone::Good, "passed"),
        CellStanding::Reused => (StatusTone::Good, "reused"),
        CellStanding::Skipped => (StatusTone::Plain, "skipped"),
    };
    StatusBadge::new(tone, words)
}

/// `1 failed, 2 not run, 3 passed`.
pub fn tally(standings: impl Iterator<Item = CellStanding>) -> String {
    let counts = standings.sorted().dedup_with_count();
    counts.map(|(n, standing)| format!("{} {}", thousands(n), badge(standing).words)).join(", ")
}

/// What goes before the stretch's first commit, such as `Failing since`.
pub fn stretch_lead(stretch: &ResultStretch) -> String {
    let state = match stretch.standing {
        CellStanding::Failed => "Failing",
        CellStanding::TimedOut => "Timing out",
        CellStanding::NotRun => "Not run",
        standing if standing.is_green() => "Green",
        _ => "Without a result",
    };
    format!("{state} since{}", if stretch.is_whole { "" } else { " at least" })
}

/// A cell's line, for a row that says since when by itself.
pub fn without_since(line: &str) -> &str {
    let rest = line.strip_prefix(status::FAILING_SINCE).and_then(|rest| rest.split_once(". "));
    rest.map_or(line, |(_commit, rest)| rest)
}

/// A branch is called healthy only once every check has ended green at its tip. `None` without checks.
pub fn health(cells: &[CellHealth]) -> Option<StatusBadge<'static>> {
    let any = |holds: fn(&CellHealth) -> bool| cells.iter().any(holds);
    let (tone, words) = if cells.is_empty() {
        return None;
    } else if any(|it| it.stretch.as_ref().is_some_and(|it| it.standing <= CellStanding::TimedOut))
    {
        (StatusTone::Bad, "failing")
    } else if any(|it| it.is_red() || it.cell.standing == CellStanding::Unknown) {
        (StatusTone::Warn, "unknown")
    } else if any(|it| it.cell.standing.is_pending()) {
        (StatusTone::Busy, "being checked")
    } else {
        (StatusTone::Good, "healthy")
    };
    Some(StatusBadge::new(tone, words))
}
