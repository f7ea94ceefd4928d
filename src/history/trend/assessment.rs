//! What one point adds to a history.

use serde::{Deserialize, Serialize};

use super::{LevelChange, LevelChangeStatus, TOO_NOISY, detectable, line::Line, scan::Shift};
use crate::{
    bench::sample,
    history::BenchHistory,
    model::{BenchRules, PointId, Verdict},
};

/// How many of a point's changes are kept for its report.
const MAX_CHANGES: usize = 500;

/// How much a history can tell.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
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
            detectable: sample::finite(sample::median(limits())),
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct PointAssessment {
    pub coverage: TrendCoverage,
    /// What this point confirms or is the first to show, the worst first.
    pub changes: Vec<LevelChange>,
    /// How many more of those there are.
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
    let index = counted.iter().position(|&place| history.points[place].id == point)?;
    let (place, mut others) = (counted[index], counted.clone());
    others.remove(index);
    let (mut assessment, mut limits) = (PointAssessment::default(), Vec::new());
    for column in history.columns.iter().filter(|column| column.heading.is_judged_by(rules)) {
        let line = Line::new(history, column, &counted, rules);
        let Ok(at) = line.places.binary_search(&place) else { continue };
        let scan = line.scan();
        limits.push(detectable(&scan, line.values.len()));
        for (shift, change) in line.changes(&scan) {
            // The rule never looks ahead, so what the last point shows needs no second scan.
            let is_news = (shift.first..=shift.confirmed).contains(&at)
                && change.accepted.is_none()
                && (at + 1 == line.values.len()
                    || !shows(&Line::new(history, column, &others, rules), &change, &shift));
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
    let before = index.checked_sub(1).map(|index| &history.points[counted[index]].failed);
    let is_new = |name: &&String| before.is_none_or(|before| !before.contains(name));
    assessment.newly_failed = history.points[place].failed.iter().filter(is_new).cloned().collect();
    Some(assessment)
}

/// Whether the line, which lacks one of the shift's points, has the change all the same.
fn shows(line: &Line<'_>, change: &LevelChange, shift: &Shift) -> bool {
    let is_same = |(other, found): &(Shift, LevelChange)| match change.gradual {
        // A drift is told again each time that it has gone further.
        true => found.confirmed == change.confirmed,
        false => other.first <= shift.confirmed && shift.first <= other.confirmed,
    };
    let mut known = if line.values.is_empty() { Vec::new() } else { line.changes(&line.scan()) };
    known.retain(|(_, found)| found.status == change.status);
    change.status != LevelChangeStatus::Unconfirmed && known.iter().any(is_same)
}
