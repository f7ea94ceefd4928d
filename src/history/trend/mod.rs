//! The changes in a history. `docs/history.md` explains the rule.

mod assessment;
mod level;
mod line;
mod scan;
mod survey;

use std::collections::HashSet;

pub use assessment::*;
use line::Line;
use serde::{Deserialize, Serialize};
pub use survey::*;

use super::{BenchHistory, HistoryPoint, MaintainerNote};
use crate::{
    bench::{BetterDirection, MeasureUnit, sample::finite},
    model::{BenchRules, PointId, Quantity, Ratio, Sha},
};

/// The fewest points in which a step can be confirmed.
pub const MIN_POINTS: usize = scan::MIN_BASELINE + 2;

/// A series in which only a larger change would show is too noisy to vouch for anything.
pub const TOO_NOISY: f64 = 0.5;

/// How many points a sparkline shows, and a mover is measured over.
pub const RECENT_POINTS: usize = 30;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct HistoryTrend {
    /// Those that count: not the excluded ones, nor releases among the nights.
    pub points: usize,
    pub newest: Option<PointRef>,
    pub series: Vec<SeriesTrend>,
    /// Oldest first, and the largest first at one point.
    pub changes: Vec<LevelChange>,
}

/// A point, as a change refers to it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct PointRef {
    pub id: PointId,
    pub label: String,
    pub commit: Option<Sha>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SeriesTrend {
    pub name: String,
    pub unit: MeasureUnit,
    pub direction: Option<BetterDirection>,
    /// False for a detail, which is only shown.
    pub judged: bool,
    /// Whether the newest point has a value for it.
    pub current: bool,
    pub points: usize,
    pub latest: f64,
    /// The last values, oldest first.
    pub recent: Vec<f64>,
    /// From the first few of those to the last few.
    pub change: Option<f64>,
    /// The smallest change that would be found now. `None` if unjudged or with too little history.
    pub detectable: Option<f64>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct LevelChange {
    pub series: String,
    pub status: LevelChangeStatus,
    /// It came little by little, between `first` and `confirmed`.
    pub gradual: bool,
    /// `after / before - 1`; `None` from zero.
    pub change: Option<f64>,
    pub before: f64,
    pub after: f64,
    pub unit: MeasureUnit,
    /// The last point at the old level.
    pub previous: PointRef,
    /// The first point at the new level.
    pub first: PointRef,
    pub confirmed: PointRef,
    /// For the worse, and since then neither undone nor accepted.
    pub open: bool,
    pub accepted: Option<MaintainerNote>,
}

/// Ordered by how much it matters.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LevelChangeStatus {
    Regressed,
    /// Nothing says whether more is better.
    Changed,
    /// Worse, little by little.
    Drifted,
    /// Only the newest point is worse.
    Unconfirmed,
    Improved,
}

impl From<&HistoryPoint> for PointRef {
    fn from(point: &HistoryPoint) -> Self {
        Self { id: point.id, label: point.label.clone(), commit: point.commit.clone() }
    }
}

impl SeriesTrend {
    /// Its recent change, if that is more than its noise.
    fn clear_change(&self) -> Option<f64> {
        self.change.filter(|change| self.detectable.is_some_and(|least| change.abs() >= least))
    }

    /// `None` for a move within its noise, or if nothing says which way is better.
    pub fn has_worsened(&self) -> Option<bool> {
        Some(self.clear_change()? * self.direction?.sign() > 0.0)
    }
}

impl LevelChange {
    /// For sorting. A change from zero is the largest.
    pub fn size(&self) -> f64 {
        self.change.map_or(f64::INFINITY, f64::abs)
    }

    /// The last point that may have brought it.
    pub fn last_suspect(&self) -> &PointRef {
        if self.gradual { &self.confirmed } else { &self.first }
    }
}

impl HistoryTrend {
    /// The largest first.
    pub fn open_regressions(&self) -> Vec<&LevelChange> {
        let mut open: Vec<_> = self.changes.iter().filter(|change| change.open).collect();
        open.sort_by(|one, other| other.size().total_cmp(&one.size()));
        open
    }

    /// The judged series that have lately moved by more than their noise, the furthest first.
    pub fn top_movers(&self, limit: usize) -> Vec<&SeriesTrend> {
        let moved = |it: &SeriesTrend| it.clear_change().filter(|_| it.current).map(f64::abs);
        let mut movers: Vec<_> =
            self.series.iter().filter_map(|it| Some((moved(it)?, it))).collect();
        movers.sort_by(|one, other| other.0.total_cmp(&one.0));
        movers.into_iter().take(limit).map(|(_, series)| series).collect()
    }

    pub fn coverage(&self) -> TrendCoverage {
        let judged = self.series.iter().filter(|series| series.judged && series.current);
        TrendCoverage::of(self.points, judged.map(|series| series.detectable))
    }

    pub fn changes_of<'a>(&'a self, series: &'a str) -> impl Iterator<Item = &'a LevelChange> {
        self.changes.iter().filter(move |change| change.series == series)
    }
}

/// For a results folder, which comes without a policy.
pub fn folder_rules() -> BenchRules {
    let min_delta = Some(Quantity { value: 2.0, unit: "ms".into() });
    BenchRules { threshold: Ratio(0.03), min_delta, ..BenchRules::default() }
}

pub fn trend(history: &BenchHistory, rules: &BenchRules) -> HistoryTrend {
    let counted = history.counted();
    let newest = counted.last().map(|&place| PointRef::from(&history.points[place]));
    let mut trend = HistoryTrend { points: counted.len(), newest, ..HistoryTrend::default() };
    let shown: HashSet<_> = history.current_columns().map(std::ptr::from_ref).collect();
    let mut changes = Vec::new();
    for column in &history.columns {
        let line = Line::new(history, column, &counted, rules);
        let Some(&latest) = line.values.last() else { continue };
        let (judged, points) = (column.heading.is_judged_by(rules), line.values.len());
        let current = line.places.last() == counted.last();
        let scan = judged.then(|| line.scan());
        for (shift, change) in scan.iter().flat_map(|scan| line.changes(scan)) {
            if current || change.status != LevelChangeStatus::Unconfirmed {
                let open = change.open && shown.contains(&std::ptr::from_ref(column));
                changes.push((line.places[shift.first], LevelChange { open, ..change }));
            }
        }
        if shown.contains(&std::ptr::from_ref(column)) {
            let recent = line.values[points.saturating_sub(RECENT_POINTS)..].to_vec();
            trend.series.push(SeriesTrend {
                name: column.heading.name.clone(),
                unit: column.heading.unit.clone(),
                direction: line.direction,
                judged,
                current,
                points,
                latest,
                change: movement(&recent),
                recent,
                detectable: scan.and_then(|scan| detectable(&scan, points)),
            });
        }
    }
    changes.sort_by(|one, other| one.0.cmp(&other.0).then(other.1.size().total_cmp(&one.1.size())));
    HistoryTrend { changes: changes.into_iter().map(|(_, change)| change).collect(), ..trend }
}

fn detectable(scan: &scan::Scan<'_>, points: usize) -> Option<f64> {
    (points >= MIN_POINTS).then(|| scan.detectable().min(f64::MAX))
}

fn movement(values: &[f64]) -> Option<f64> {
    let ends = (values.len() / 2).min(3);
    if ends == 0 {
        return None;
    }
    let before = level::median(&values[..ends]);
    finite((level::median(&values[values.len() - ends..]) - before) / before.abs())
}
