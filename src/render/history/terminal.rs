//! A results folder's changes, for a terminal.

use super::words;
use crate::{
    history::trend::{FolderTrack, FolderTrends},
    render::{
        markdown::{clip, count, one_line},
        terminal::{table, verdict_line},
    },
};

const MAX_CELL_BYTES: usize = 200;

/// The verdict comes last, where a long list leaves it in sight.
pub fn terminal(trends: &FolderTrends) -> String {
    let broken = trends.broken.iter().map(words::left_out);
    let failed = trends.assessment.newly_failed.iter().map(|name| format!("Failed to run: {name}"));
    let faults: Vec<_> = broken.chain(failed).map(|line| one_line(&line)).collect();
    let mut parts: Vec<_> = trends.tracks.iter().rev().map(track).collect();
    if !faults.is_empty() {
        parts.push(faults.join("\n"));
    }
    parts.push(verdict_line(trends.verdict(), &one_line(&words::survey_headline(trends))));
    parts.join("\n\n") + "\n"
}

fn track(FolderTrack { machine, series, history, trend }: &FolderTrack) -> String {
    let header = ["First at", "Series", "Status", "Change", "Level", "Commits"];
    let rows = trend.changes.iter().map(|change| {
        let status = words::status(change).to_owned() + if change.open { ", open" } else { "" };
        let cells = [
            change.first.label.clone(),
            change.series.clone(),
            status,
            words::size(change),
            words::levels(change),
            words::range(change),
        ];
        cells.map(|cell| clip(&one_line(&cell), MAX_CELL_BYTES))
    });
    let changes = table(header, &["Change"], rows).map_or_else(String::new, |table| table + "\n");
    let title = one_line(&words::setting(machine, series));
    let coverage = trend.coverage();
    let coverage = words::shortfall(&coverage).unwrap_or_else(|| words::coverage(&coverage));
    format!("{} on {title}\n{changes}{coverage}", count(history.points.len(), "point"))
}
