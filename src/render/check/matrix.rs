//! The one check run of a large matrix.

use itertools::Itertools as _;

use super::{
    cell, cells,
    report::{ChangeReport, SUMMARY_BUDGET},
};
use crate::{
    check_run::{CheckButton, CheckRunContent, FileAnnotation},
    plan::CellStatus,
    render::{markdown::join, outcome},
};

/// Further kinds of failure get only their cells' rows in the table.
const MAX_SECTIONS: usize = 8;
const TABLE_BUDGET: usize = 30_000;

/// `all` is not empty.
pub fn check_run(report: &ChangeReport<'_>, all: &[&CellStatus]) -> CheckRunContent {
    let first = all[0];
    let has_no_job_and_one_reason = all.iter().all(|cell| {
        cell.job.is_none() && (&cell.state, &cell.overridden) == (&first.state, &first.overridden)
    });
    if has_no_job_and_one_reason {
        return CheckRunContent {
            name: first.check_run_name().into(),
            ..cell::check_run(report, first)
        };
    }

    let state = cells::combined_state(all);
    let noteworthy = all
        .iter()
        .copied()
        .filter(|cell| cell.overridden.is_some() || cell.check_run_state().is_red());
    let mut failures = cells::by_result(report, noteworthy);
    failures.truncate(MAX_SECTIONS);

    let milestone = cells::milestone(report, all.iter().copied());
    let lag =
        if milestone.is_some() { "This table is updated in steps, so it may lag." } else { "" };
    let table = cells::table(report, all.iter().map(|cell| vec![*cell]).collect(), TABLE_BUDGET);
    let tail = join(&[lag.into(), table, cell::scope(report, first)]);
    let sections =
        cells::sections(report, &failures, SUMMARY_BUDGET.saturating_sub(tail.len() + 10));

    let mut content = CheckRunContent::new(
        first.check_run_name(),
        state,
        cells::tally(all),
        join(&[sections, tail]),
    );
    content.milestone = milestone;
    content.details_url = report.links.of_change(report.change);
    // Annotations cannot be taken back, so they wait for the end.
    if state.is_completed() {
        content.annotations = annotations(report, &failures);
        content.buttons = buttons(all);
    }
    content
}

fn annotations(report: &ChangeReport<'_>, failures: &[Vec<&CellStatus>]) -> Vec<FileAnnotation> {
    let outcomes = failures.iter().filter_map(|alike| report.outcomes.get(&alike[0].job?));
    let all = outcomes.flat_map(outcome::annotations);
    all.unique_by(|it| (it.path.clone(), it.line, it.title.clone()))
        .take(FileAnnotation::MAX_COUNT)
        .collect()
}

/// A button acts on all cells that are not green, so each of those must offer it.
fn buttons(all: &[&CellStatus]) -> Vec<CheckButton> {
    let offers =
        all.iter().filter(|cell| cell.check_run_state().is_red()).map(|cell| cell::buttons(cell));
    let shared = offers.reduce(|mut shared, own| {
        shared.retain(|button| own.contains(button));
        shared
    });
    Vec::from_iter(shared.into_iter().flatten())
}
