//! Several cells together: their tally, their table, and the failures that they share.

use std::cmp::Reverse;

use indexmap::IndexMap;
use itertools::Itertools as _;

use super::{report::ChangeReport, reuse, status};
use crate::{
    check_run::{CheckConclusion, CheckRunState},
    job::CellResult,
    judge::{CheckOutcome, OutcomeDetail},
    model::Digest,
    plan::{CellState, CellStatus, HoldReason},
    render::markdown::{BoundedDocument, cell_code, code, count, join, names, prose},
    testdiff::TestChangeStatus,
};

/// The progress of more cells than this is told in steps, of which there are 4 to 16.
const CELLS_IN_A_STEP: usize = 16;

/// The cells of each check run, in the order in which they come.
pub fn by_check_run<'a>(
    cells: impl IntoIterator<Item = &'a CellStatus>,
) -> Vec<Vec<&'a CellStatus>> {
    let mut groups = IndexMap::<&str, Vec<&CellStatus>>::new();
    for cell in cells {
        groups.entry(cell.check_run_name()).or_default().push(cell);
    }
    groups.into_values().collect()
}

/// False for a plain pass in a matrix with one check run, whose outcome need not be loaded.
pub fn shows_outcome(cell: &CellStatus) -> bool {
    let is_noteworthy = matches!(&cell.state, CellState::Ended(CellResult::Judged(summary)) if summary.is_noteworthy);
    cell.shared_name.is_none() || is_noteworthy
}

/// A completed check run cannot be reopened, so a failure waits for the other cells.
pub fn combined_state(cells: &[&CellStatus]) -> CheckRunState {
    let states = || cells.iter().map(|cell| cell.check_run_state());
    if states().all(|state| state == CheckRunState::Queued) {
        return CheckRunState::Queued;
    }
    if !states().all(CheckRunState::is_completed) {
        return CheckRunState::Running;
    }
    states().max_by_key(|state| state.severity()).unwrap_or(CheckRunState::Queued)
}

/// Changes only when enough has happened to be worth a request. `None` for a few cells, and for
/// cells that have all ended: then every change is worth one.
pub fn milestone<'a>(
    report: &ChangeReport<'_>,
    cells: impl IntoIterator<Item = &'a CellStatus>,
) -> Option<Digest> {
    let in_scope = cells.into_iter().filter(|cell| cell.state != CellState::OutOfScope);
    let states = in_scope.map(CellStatus::check_run_state).collect_vec();
    let ended = states.iter().filter(|state| state.is_completed()).count();
    if states.len() <= CELLS_IN_A_STEP || ended == states.len() {
        return None;
    }

    let steps = (states.len() / CELLS_IN_A_STEP).clamp(4, 16);
    let progress =
        (ended * steps / states.len(), states.len(), states.iter().any(|state| state.is_red()));
    let revision = &report.change.revision;
    let decisions = (revision.last_asked, &revision.cancelled_by, revision.overrides.len());
    Some(Digest::of(&(revision.number, progress, decisions)))
}

/// `1 failed, 2 pending, 3 passed`.
pub fn tally(cells: &[&CellStatus]) -> String {
    let word = |cell: &CellStatus| match cell.check_run_state() {
        _ if cell.overridden.is_some() => "overridden",
        CheckRunState::Queued | CheckRunState::Running => "pending",
        _ if cell.state.is_unknown() => "unknown",
        _ if cell.is_reused => "reused",
        _ if let CellState::Blocked { .. } = cell.state => "not run",
        _ if let CellState::Held(hold) = &cell.state => match hold {
            HoldReason::Approval => "waiting for approval",
            HoldReason::Draft => "not run for a draft",
            HoldReason::ForksRefused => "not run for a fork",
            HoldReason::NoBase => "unknown",
            HoldReason::Cancelled(_) => "cancelled",
        },
        CheckRunState::Completed(CheckConclusion::Failure) => "failed",
        CheckRunState::Completed(CheckConclusion::TimedOut) => "timed out",
        CheckRunState::Completed(CheckConclusion::Cancelled) => "cancelled",
        CheckRunState::Completed(CheckConclusion::ActionRequired) => "not run",
        CheckRunState::Completed(CheckConclusion::Success) => "passed",
        CheckRunState::Completed(CheckConclusion::Skipped | CheckConclusion::Neutral) => "skipped",
    };
    let mut counts = indexmap::IndexMap::<_, usize>::new();
    let mut worst_first = cells.to_vec();
    worst_first.sort_by_key(|cell| {
        (
            Reverse(cell.check_run_state().severity()),
            matches!(cell.state, CellState::Blocked { .. }),
        )
    });
    for cell in worst_first {
        *counts.entry(word(cell)).or_default() += 1;
    }
    counts.iter().map(|(word, n)| format!("{n} {word}")).collect::<Vec<_>>().join(", ")
}

/// A row for each group of cells, worst first. Jobs under way all read alike, so that their
/// progress costs no request here.
pub fn table(report: &ChangeReport<'_>, mut rows: Vec<Vec<&CellStatus>>, budget: usize) -> String {
    if rows.is_empty() {
        return String::new();
    }
    rows.sort_by_key(|cells| {
        Reverse(cells.iter().map(|cell| cell.check_run_state().severity()).max())
    });
    let mut table = BoundedDocument::new(budget);
    table.push("| | Check | Result |\n|---|---|---|\n");
    let shown =
        rows.iter().take_while(|cells| table.push_keeping(&row(report, cells), 100)).count();
    if shown < rows.len() {
        table.push(&format!("\n{} did not fit.\n", count(rows.len() - shown, "more check")));
    }
    table.finish()
}

fn row(report: &ChangeReport<'_>, cells: &[&CellStatus]) -> String {
    let (name, result) = match cells {
        [cell]
            if cell.is_reused
                && let Some(run) = report.job_of(cell).and_then(|job| report.links.run(job)) =>
        {
            (cell.name.as_str(), format!("{} ([run]({run}))", prose(&status::line(report, cell))))
        }
        [cell] if cell.check_run_state().is_completed() => {
            (cell.name.as_str(), prose(&status::line(report, cell)))
        }
        [cell] => (cell.name.as_str(), "Pending".into()),
        _ => (cells[0].check_run_name(), tally(cells)),
    };
    let optional = if cells[0].is_required { "" } else { " (optional)" };
    format!(
        "| {} | {}{optional} | {result} |\n",
        status::icon(combined_state(cells)),
        cell_code(name)
    )
}

/// Cells of one check that ended alike, in the order in which they come.
pub fn by_result<'a>(
    report: &ChangeReport<'_>,
    cells: impl IntoIterator<Item = &'a CellStatus>,
) -> Vec<Vec<&'a CellStatus>> {
    let mut groups = IndexMap::<_, Vec<&CellStatus>>::new();
    for cell in cells {
        let outcome = cell.job.and_then(|at| report.outcomes.get(&at));
        let key = (
            &cell.key.check,
            &cell.key.inputs,
            cell.key.own_policy,
            status::line(report, cell),
            outcome.map(|outcome| particulars(outcome, cell)),
        );
        groups.entry(key).or_default().push(cell);
    }
    groups.into_values().collect()
}

/// What tells two outcomes with one headline apart.
fn particulars(outcome: &CheckOutcome, cell: &CellStatus) -> Digest {
    let last_logged = outcome.problem.as_ref().and_then(|problem| problem.log.lines().last());
    // Durations and addresses differ from run to run.
    let last_logged = last_logged.map(|line| line.replace(char::is_numeric, ""));
    let found: Vec<&str> = match &outcome.detail {
        OutcomeDetail::Tests(diff) => {
            let changed =
                diff.tests.iter().filter(|test| test.status != TestChangeStatus::Preexisting);
            changed
                .map(|test| &test.test)
                .chain(&diff.unclassified)
                .map(|test| test.name.as_str())
                .collect()
        }
        // Each machine's measurements are its own.
        OutcomeDetail::Benchmarks(_) | OutcomeDetail::Point(_) => vec![&cell.name],
        OutcomeDetail::Nothing | OutcomeDetail::Success => Vec::new(),
    };
    Digest::of(&(last_logged, found))
}

/// A section for each group from [`by_result`], in at most `budget` bytes.
pub fn sections(report: &ChangeReport<'_>, groups: &[Vec<&CellStatus>], budget: usize) -> String {
    let mut document = BoundedDocument::new(budget);
    for (index, alike) in groups.iter().enumerate() {
        // What a short section leaves over goes to those after it.
        document.push(&section(report, alike, document.left() / (groups.len() - index)));
    }
    document.finish()
}

fn section(report: &ChangeReport<'_>, alike: &[&CellStatus], budget: usize) -> String {
    let Some((cell, others)) = alike.split_first() else { return String::new() };
    let optional = if cell.is_required { "" } else { " (optional)" };
    let line = prose(&status::line(report, cell));
    let title = format!(
        "#### {} {}{optional}: {line}",
        status::icon(cell.check_run_state()),
        code(&cell.name)
    );
    let mut same = String::new();
    if !others.is_empty() {
        same = format!(
            "The same in {}: {}.",
            count(others.len(), "more cell"),
            names(others.iter().map(|cell| &cell.name))
        );
    }
    let note = cell.overridden.as_ref().map_or_else(String::new, status::override_note);
    let links = report.job_of(cell).map_or_else(Vec::new, |job| report.links.of(job));

    let reused =
        report.job_of(cell).map_or_else(String::new, |job| reuse::note(job, Some(report.links)));
    let mut blocks = vec![title, same, note, reused, links.join(" · ")];
    blocks.insert(3, status::body(report, cell, budget.saturating_sub(join(&blocks).len() + 4)));
    join(&blocks) + "\n"
}
