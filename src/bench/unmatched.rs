//! Rows for the series whose two sides cannot be weighed against each other.

use super::{
    MissingValueKind, SeriesComparison, SeriesStatus, SideMismatch,
    align::{AlignedSeries, SideValues},
    is_included, stats,
};
use crate::model::BenchRules;

/// A row if the head has an error or no number in some round, and the base is not as bad.
pub fn broken(series: &AlignedSeries, rules: &BenchRules) -> Option<SeriesComparison> {
    let failed = series.head.fault()?.kind == MissingValueKind::Failed;
    let lost_all = series.head.values.is_empty() && !series.base.values.is_empty();
    let status = if failed { SeriesStatus::Failed } else { SeriesStatus::Unreadable };
    (series.base.fault().is_none() || lost_all).then(|| row(series, status, rules))
}

pub fn not_comparable(
    series: &AlignedSeries,
    mismatch: Option<SideMismatch>,
    rules: &BenchRules,
) -> SeriesComparison {
    let row = row(series, SeriesStatus::NotComparable, rules);
    let same_unit = series.first_values().all(|first| first.unit == row.unit);
    let change = match row.head.zip(row.base) {
        Some((head, base)) if same_unit => stats::finite(head / base - 1.0),
        _ => None,
    };
    SeriesComparison { change, mismatch, ..row }
}

pub fn one_sided(series: &AlignedSeries, rules: &BenchRules) -> SeriesComparison {
    let status = match (series.base.values.is_empty(), series.head.values.is_empty()) {
        (true, false) => SeriesStatus::Added,
        (false, true) => SeriesStatus::Removed,
        _ => SeriesStatus::NotMeasured,
    };
    row(series, status, rules)
}

/// A row for a detail, such as a counter, that is not a number. It is listed and decides nothing.
pub fn unreadable_detail(series: &AlignedSeries, rules: &BenchRules) -> Option<SeriesComparison> {
    let benchmark = series.name.rsplit_once('|')?.0;
    let named = !series.gap()?.judged && is_included(benchmark, true, rules);
    named.then(|| row(series, SeriesStatus::NotMeasured, rules))
}

fn row(series: &AlignedSeries, status: SeriesStatus, rules: &BenchRules) -> SeriesComparison {
    let level = |side: &SideValues| {
        stats::finite(stats::median(side.values.iter().map(|(_, measurement)| measurement.value)))
    };
    SeriesComparison {
        name: series.name.to_string(),
        status,
        unit: series.first_values().next().map(|first| first.unit.clone()).unwrap_or_default(),
        direction: series.direction_by(rules),
        base: level(&series.base),
        head: level(&series.head),
        change: None,
        interval: None,
        rounds: series.paired().count(),
        gap: series.gap().cloned(),
        mismatch: None,
        clock: None,
        values: Vec::new(),
    }
}
