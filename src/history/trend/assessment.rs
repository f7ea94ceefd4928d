//! What one point adds to a history.

use super::{LevelChange, LevelChangeStatus, column::CountedColumn, scan::LevelShift};
use crate::{
    bench::{finite, median},
    history::BenchHistory,
    model::{BenchRules, PointId, Verdict},
};

/// A series in which only a larger change would show is too noisy to vouch for anything.
pub const TOO_NOISY: f64 = 0.5;
/// How many of a point's changes are kept for its report.
const MAX_CHANGES: usize = 500;

/// How much a history can tell.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct TrendCoverage {
    pub points: usize,
    /// Series with enough history, and quiet enough.
    pub compared: usize,
    pub too_young: usize,
    pub too_noisy: usize,
    /// The smallest change that would be found, in the median series with enough history.
    pub detectable: Option<f64>,
}

impl TrendCoverage {
    pub(super) fn of(points: usize, series: impl Iterator<Item = Option<f64>>) -> Self {
        let series: Vec<_> = series.collect();
        let limits = || series.iter().flatten().copied();
        let compared = limits().filter(|&limit| limit <= TOO_NOISY).count();
        Self {
            points,
            compared,
            too_young: series.len() - limits().count(),
            too_noisy: limits().count() - compared,
            detectable: finite(median(limits())),
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct PointAssessment {
    pub coverage: TrendCoverage,
    /// What this point confirms or is the first to show, the worst first.
    pub changes: Vec<LevelChange>,
    /// How many further changes were left out of `changes`.
    pub more_changes: usize,
    /// Earlier regressions that still stand.
    pub still_open: usize,
    /// Benchmarks that fail here and did not at the point before.
    pub newly_failed: Vec<String>,
}

impl PointAssessment {
    pub fn count(&self, status: LevelChangeStatus) -> usize {
        self.changes.iter().filter(|change| change.status == status).count()
    }

    pub fn verdict(&self) -> Verdict {
        if self.count(LevelChangeStatus::Regressed) > 0 {
            Verdict::Fail
        } else if self.coverage.compared == 0
            || self.count(LevelChangeStatus::Changed) > 0
            || !self.newly_failed.is_empty()
        {
            Verdict::Unknown
        } else {
            Verdict::Pass
        }
    }

    /// Whether all that keeps it from a verdict is that no series has enough points yet.
    pub fn only_lacks_history(&self) -> bool {
        let TrendCoverage { compared, too_young, too_noisy, .. } = self.coverage;
        compared + too_noisy == 0 && too_young > 0 && self.newly_failed.is_empty()
    }

    pub fn wants_confirmation(&self) -> bool {
        self.count(LevelChangeStatus::Unconfirmed) > 0
    }
}

/// The changes that the history shows with this point and not without it. So a step alerts once,
/// even when its points arrive out of order. `None` for a point that does not count.
pub fn assess(
    history: &BenchHistory,
    point: PointId,
    rules: &BenchRules,
) -> Option<PointAssessment> {
    let counted = history.counted();
    let position = counted.iter().position(|&index| history.points[index].id == point)?;
    let index = counted[position];
    let mut others = counted.clone();
    others.remove(position);
    let mut assessment = PointAssessment::default();
    let mut limits = Vec::new();
    for column in history.columns.iter().filter(|column| column.heading.is_judged_by(rules)) {
        let series = CountedColumn::new(history, column, &counted, rules);
        let Ok(at) = series.indices.binary_search(&index) else { continue };
        let scan = series.scan();
        limits.push(scan.detectable());
        for (shift, change) in series.changes(&scan) {
            // The rule never looks ahead, so what the last point shows needs no second scan.
            let is_last = at + 1 == series.values.len();
            let without_point = || CountedColumn::new(history, column, &others, rules);
            let is_news = (shift.first..=shift.confirmed).contains(&at)
                && change.accepted.is_none()
                && (is_last || !has_change(&without_point(), &change, &shift));
            if is_news {
                assessment.changes.push(change);
            } else if change.open {
                assessment.still_open += 1;
            }
        }
    }
    let changes = &mut assessment.changes;
    changes.sort_by(|a, b| a.status.cmp(&b.status).then(b.size().total_cmp(&a.size())));
    assessment.more_changes = changes.drain(changes.len().min(MAX_CHANGES)..).count();
    assessment.coverage = TrendCoverage::of(counted.len(), limits.into_iter());
    let before = position.checked_sub(1).map(|position| &history.points[counted[position]].failed);
    let is_new = |name: &&String| before.is_none_or(|before| !before.contains(name));
    assessment.newly_failed = history.points[index].failed.iter().filter(is_new).cloned().collect();
    Some(assessment)
}

/// Whether the column, which lacks one of the shift's points, has the change all the same.
fn has_change(column: &CountedColumn<'_>, change: &LevelChange, shift: &LevelShift) -> bool {
    if change.status == LevelChangeStatus::Unconfirmed || column.values.is_empty() {
        return false;
    }
    let mut known = column.changes(&column.scan());
    known.retain(|(_, found)| found.status == change.status);
    if change.gradual {
        // A drift is reported again each time that it has gone further.
        return known.iter().any(|(_, found)| found.confirmed == change.confirmed);
    }
    known.iter().any(|(other, _)| other.first <= shift.confirmed && shift.first <= other.confirmed)
}
