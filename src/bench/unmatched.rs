//! Rows for the series whose two sides cannot be weighed against each other.

use super::{
    MissingValueKind, SeriesComparison, SeriesStatus, SideMismatch,
    align::{AlignedSeries, SideValues},
    sample, series,
};
use crate::model::BenchRules;

/// The head has an error or no number in some round, and the base is not as bad.
pub fn broken(track: &AlignedSeries, rules: &BenchRules) -> Option<SeriesComparison> {
    let failed = track.head.fault()?.kind == MissingValueKind::Failed;
    let lost_all = track.head.values.is_empty() && !track.base.values.is_empty();
    let status = if failed { SeriesStatus::Failed } else { SeriesStatus::Unreadable };
    (track.base.fault().is_none() || lost_all).then(|| row(track, status, rules))
}

pub fn not_comparable(
    track: &AlignedSeries,
    mismatch: Option<SideMismatch>,
    rules: &BenchRules,
) -> SeriesComparison {
    let row = row(track, SeriesStatus::NotComparable, rules);
    let same_unit = track.samples().all(|series| series.unit == row.unit);
    let change = row.head.zip(row.base).and_then(|(head, base)| sample::finite(head / base - 1.0));
    SeriesComparison { change: change.filter(|_| same_unit), mismatch, ..row }
}

pub fn one_sided(track: &AlignedSeries, rules: &BenchRules) -> SeriesComparison {
    let status = match (track.base.values.is_empty(), track.head.values.is_empty()) {
        (true, false) => SeriesStatus::Added,
        (false, true) => SeriesStatus::Removed,
        _ => SeriesStatus::NotMeasured,
    };
    row(track, status, rules)
}

/// A counter that is no number decides nothing, but is named.
pub fn unreadable_detail(track: &AlignedSeries, rules: &BenchRules) -> Option<SeriesComparison> {
    let benchmark = track.name.rsplit_once('|')?.0;
    let named = !track.gap()?.judged && series::is_included(benchmark, true, rules);
    named.then(|| row(track, SeriesStatus::NotMeasured, rules))
}

fn row(track: &AlignedSeries, status: SeriesStatus, rules: &BenchRules) -> SeriesComparison {
    let level = |trail: &SideValues| {
        sample::finite(sample::median(trail.values.iter().map(|(_, series)| series.value)))
    };
    SeriesComparison {
        name: track.name.to_string(),
        status,
        unit: track.samples().next().map(|series| series.unit.clone()).unwrap_or_default(),
        direction: track.direction_by(rules),
        base: level(&track.base),
        head: level(&track.head),
        change: None,
        interval: None,
        rounds: track.matches().count(),
        gap: track.gap().cloned(),
        mismatch: None,
    }
}
