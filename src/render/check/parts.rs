//! A cell with several jobs, in words.

use itertools::Itertools;

use super::report::ChangeReport;
use crate::{
    change::JobCellIndex,
    job::{Job, JobCell},
    model::{Side, Verdict},
    plan::{CellState, CellStatus, PartsProgress},
    render::markdown::count,
};

pub fn progress_line(progress: &PartsProgress) -> String {
    match progress {
        PartsProgress::Running { side: Side::Head, all: 1, .. } => "Running".into(),
        PartsProgress::Running { side: Side::Base, all: 1, .. } => {
            "Running on the base, to compare".into()
        }
        PartsProgress::Running { side: Side::Head, ended, all } => {
            format!("Running: {ended} of {all} shards have ended")
        }
        PartsProgress::Running { side: Side::Base, ended, all } => {
            format!("Running on the base, to compare: {ended} of {all} shards have ended")
        }
        PartsProgress::BuildingBase(build) => {
            format!("Waiting for {build} on the base, to compare")
        }
        PartsProgress::Judging => "Reading the results of its jobs".into(),
    }
}

/// Adds which part a result is of, and that runners were lost on the way.
pub(super) fn with_its_jobs(
    report: &ChangeReport<'_>,
    cell: &CellStatus,
    mut line: String,
) -> String {
    if let (CellState::Ended(_), Some(at)) = (&cell.state, cell.job) {
        let job = &report.change.jobs[at.job];
        let entry = report.change.cell(at);
        if entry.key != cell.key {
            line = format!("{} on the base: {line}", entry.name);
        } else if entry.share.part().is_some() && entry.verdict() == Some(Verdict::Pass) {
            line = format!("{line} in {}", count(cell.parts.len(), "shard"));
        } else if let Some(part) = part_name(job, entry) {
            line = format!("In {part}: {line}");
        }
    }
    match cell.lost_runners {
        0 => line,
        1 => format!("{line} (sent again after a lost runner)"),
        lost => format!("{line} ({lost} runners were lost)"),
    }
}

/// `shard 2 of 4`, `the base`. `None` for an entry that stands for all of its cell.
pub fn part_name(job: &Job, cell: &JobCell) -> Option<String> {
    let part = cell.share.part()?;
    let shards = job.spec.scripts()?.scripts.shards;
    match (&part.head[..], &part.base[..], shards) {
        ([shard], [], Some(all)) => Some(format!("shard {shard} of {all}")),
        ([], [shard], Some(all)) => Some(format!("shard {shard} of {all} of the base")),
        ([_], [], None) => None,
        ([], _, _) => Some("the base".into()),
        _ => Some("both sides on one machine".into()),
    }
}

/// Links to the runs of a cell's several jobs.
pub(super) fn links(report: &ChangeReport<'_>, cell: &CellStatus) -> String {
    let link = |at: &JobCellIndex| {
        let job = &report.change.jobs[at.job];
        let name = part_name(job, report.change.cell(*at)).unwrap_or_else(|| "the commit".into());
        Some(format!("[{name}]({})", report.links.run(job)?))
    };
    let links = cell.parts.iter().filter_map(link).collect_vec();
    if links.len() < 2 { String::new() } else { format!("Runs: {}\n", links.join(" · ")) }
}
