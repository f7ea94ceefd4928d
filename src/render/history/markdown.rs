//! What one point has shown, for a check run or a job's summary.

use super::words;
use crate::{
    history::trend::{LevelChange, LevelChangeStatus, MIN_POINTS, PointAssessment},
    render::markdown::{BoundedDocument, cell_code, clip, count, names, thousands},
};

const MAX_NAME_BYTES: usize = 200;

/// Room for the line that counts the rows left out.
const OMISSION_BYTES: usize = 40;

/// The report without its headline. Commit ranges link to `repo_url`, if there is one.
pub fn markdown(assessment: &PointAssessment, repo_url: Option<&str>, budget: usize) -> String {
    let notes = notes(assessment);
    let mut document = BoundedDocument::new(budget);
    let header = "| Series | Status | Change | Level | Commits |\n|---|---|--:|--:|---|\n";
    let reserve = notes.len() + OMISSION_BYTES;
    if !assessment.changes.is_empty() && document.push_keeping(header, reserve) {
        let fits = |change: &&LevelChange| document.push_keeping(&row(change, repo_url), reserve);
        let shown = assessment.changes.iter().take_while(fits).count();
        match assessment.changes.len() + assessment.more_changes - shown {
            0 => document.push("\n"),
            more => document.push(&format!("\n…and {} more.\n\n", thousands(more))),
        };
    }
    document.push(&notes);
    document.finish()
}

fn row(change: &LevelChange, repo_url: Option<&str>) -> String {
    let range = cell_code(&words::range(change));
    let range = match repo_url.and_then(|url| words::range_url(change, url)) {
        Some(url) => format!("[{range}]({url})"),
        None => range,
    };
    format!(
        "| {} | {} | {} | {} | {range} |\n",
        cell_code(&clip(&change.series, MAX_NAME_BYTES)),
        words::status(change),
        words::size(change),
        cell_code(&words::levels(change)),
    )
}

pub fn notes(assessment: &PointAssessment) -> String {
    let PointAssessment { coverage, newly_failed, .. } = assessment;
    let has = |status| assessment.count(status) > 0;
    let mut notes = Vec::new();
    if !newly_failed.is_empty() {
        notes.push(format!("Failed to run: {}.", names(newly_failed.iter())));
    }
    if has(LevelChangeStatus::Regressed) {
        notes.push("Two runs agree on each regression. It is reported only this once, and stays open until it is undone or accepted.".into());
    }
    if has(LevelChangeStatus::Unconfirmed) {
        notes.push("One run proves nothing, so the next one decides what is unconfirmed.".into());
    }
    if has(LevelChangeStatus::Changed) {
        notes.push("Say which way is better with `higher-is-better` or `lower-is-better`.".into());
    }
    if assessment.only_lacks_history() {
        notes.push("The benchmarks ran, and there is too little to compare them with. This says nothing for or against the commit, and there is nothing to fix in it.".into());
    }
    if coverage.points < MIN_POINTS {
        let missing = count(MIN_POINTS - coverage.points, "more run");
        notes.push(format!("This point is kept. A verdict takes {MIN_POINTS} from one machine and `series`, so {missing}. To get there sooner, a maintainer can start the check or sweep releases on the dashboard, or import a results folder."));
    } else {
        notes.push(words::coverage(coverage));
    }
    notes.join("\n\n") + "\n"
}
