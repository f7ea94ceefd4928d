//! Which points a chart opens on.

use crate::history::{BenchHistory, PointKind, trend::LevelChange};

const USUAL_POINTS: usize = 90;
/// With fewer nights, the releases before them are what there is to see.
const ENOUGH_NIGHTS: usize = 10;
/// How many points show the level before a regression.
const LEAD_IN: usize = 5;

/// The index of the first point to draw: the last 90, without the releases from before the first
/// night, whose levels would set the scale. It reaches back to every open regression.
pub fn usual_start<'a>(
    history: &BenchHistory,
    changes: impl IntoIterator<Item = &'a LevelChange>,
) -> usize {
    let points = &history.points;
    let mut start = points.len().saturating_sub(USUAL_POINTS);
    let mut earliest = 0;
    if let Some(first_night) = points.iter().position(|point| point.kind == PointKind::Daily)
        && points.len() - first_night >= ENOUGH_NIGHTS
    {
        earliest = first_night;
        start = start.max(first_night);
    }
    for change in changes.into_iter().filter(|change| change.open) {
        if let Some(previous) = points.iter().position(|point| point.id == change.previous.id) {
            let floor = if previous >= earliest { earliest } else { 0 };
            start = start.min(previous.saturating_sub(LEAD_IN).max(floor));
        }
    }
    // The series may have begun after the history did, or ended before it.
    let has_value = |&index: &usize| history.columns.iter().any(|it| !it.values[index].is_nan());
    if let Some(first) = (start..points.len()).find(has_value) {
        return first;
    }
    (0..start).rfind(has_value).map_or(0, |last| last.saturating_sub(USUAL_POINTS))
}
