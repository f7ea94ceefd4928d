//! Rows for the series whose two sides cannot be weighed against each other.

use super::{
    GapKind, Mismatch, Row, Status,
    align::{Track, Trail},
    sample, series,
};
use crate::model::BenchRules;

/// The head has an error or no number in some round, and the base is not as bad.
pub fn broken(track: &Track, rules: &BenchRules) -> Option<Row> {
    let failed = track.head.fault()?.kind == GapKind::Failed;
    let lost_all = track.head.values.is_empty() && !track.base.values.is_empty();
    let status = if failed { Status::Failed } else { Status::Unreadable };
    (track.base.fault().is_none() || lost_all).then(|| row(track, status, rules))
}

pub fn not_comparable(track: &Track, mismatch: Option<Mismatch>, rules: &BenchRules) -> Row {
    let row = row(track, Status::NotComparable, rules);
    let same_unit = track.samples().all(|series| series.unit == row.unit);
    let change = row.head.zip(row.base).and_then(|(head, base)| sample::finite(head / base - 1.0));
    Row { change: change.filter(|_| same_unit), mismatch, ..row }
}

pub fn one_sided(track: &Track, rules: &BenchRules) -> Row {
    let status = match (track.base.values.is_empty(), track.head.values.is_empty()) {
        (true, false) => Status::Added,
        (false, true) => Status::Removed,
        _ => Status::NotMeasured,
    };
    row(track, status, rules)
}

/// A counter that is no number decides nothing, but is named.
pub fn unreadable_detail(track: &Track, rules: &BenchRules) -> Option<Row> {
    let benchmark = track.name.rsplit_once('|')?.0;
    let named = !track.gap()?.judged && series::is_included(benchmark, true, rules);
    named.then(|| row(track, Status::NotMeasured, rules))
}

fn row(track: &Track, status: Status, rules: &BenchRules) -> Row {
    let level = |trail: &Trail| {
        sample::finite(sample::median(trail.values.iter().map(|(_, series)| series.value)))
    };
    Row {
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
