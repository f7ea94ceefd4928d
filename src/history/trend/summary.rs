//! The trend of a whole history: each series, and every change.

use std::{collections::HashSet, ptr};

use itertools::Itertools as _;

use super::{
    LevelChange, LevelChangeStatus, PointRef, TrendCoverage, column::CountedColumn, level,
};
use crate::{
    bench::{BetterDirection, MeasureUnit, finite},
    history::BenchHistory,
    model::BenchRules,
};

/// How many points a sparkline shows, and a mover is measured over.
pub const RECENT_POINTS: usize = 30;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct HistoryTrend {
    /// How many points count: not the excluded ones, nor releases among the nightly points.
    pub points: usize,
    pub newest: Option<PointRef>,
    pub series: Vec<SeriesTrend>,
    /// The changes, oldest first. Those at one point are ordered largest first.
    pub changes: Vec<LevelChange>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct SeriesTrend {
    pub name: String,
    pub unit: MeasureUnit,
    pub direction: Option<BetterDirection>,
    /// False for a detail, which is only shown.
    pub judged: bool,
    /// Whether the newest point has a value for the series.
    pub current: bool,
    pub points: usize,
    pub latest: f64,
    /// The last values, oldest first.
    pub recent: Vec<f64>,
    /// The change from the first few values of `recent` to the last few.
    pub change: Option<f64>,
    /// The smallest change that would be found now. `None` if unjudged or with too little history.
    pub detectable: Option<f64>,
}

impl SeriesTrend {
    /// The recent change, if it is larger than the noise.
    fn clear_change(&self) -> Option<f64> {
        self.change.filter(|change| self.detectable.is_some_and(|least| change.abs() >= least))
    }

    /// `None` for a move within its noise, or if nothing says which way is better.
    pub fn has_worsened(&self) -> Option<bool> {
        Some(self.clear_change()? * self.direction?.sign() > 0.0)
    }
}

impl HistoryTrend {
    /// The open regressions, the largest first.
    pub fn open_regressions(&self) -> Vec<&LevelChange> {
        let open = self.changes.iter().filter(|change| change.open);
        open.sorted_by(|one, other| other.size().total_cmp(&one.size())).collect()
    }

    /// The judged series that have lately moved by more than their noise, the furthest first.
    pub fn top_movers(&self, limit: usize) -> Vec<&SeriesTrend> {
        let current = self.series.iter().filter(|series| series.current);
        let movers = current.filter_map(|series| Some((series.clear_change()?.abs(), series)));
        let movers = movers.sorted_by(|one, other| other.0.total_cmp(&one.0));
        movers.take(limit).map(|(_, series)| series).collect()
    }

    pub fn coverage(&self) -> TrendCoverage {
        let judged = self.series.iter().filter(|series| series.judged && series.current);
        TrendCoverage::of(self.points, judged.map(|series| series.detectable))
    }

    pub fn changes_of<'a>(&'a self, series: &'a str) -> impl Iterator<Item = &'a LevelChange> {
        self.changes.iter().filter(move |change| change.series == series)
    }
}

pub fn trend(history: &BenchHistory, rules: &BenchRules) -> HistoryTrend {
    let counted = history.counted();
    let newest = counted.last().map(|&index| PointRef::from(&history.points[index]));
    let mut trend = HistoryTrend { points: counted.len(), newest, ..HistoryTrend::default() };
    let shown: HashSet<_> = history.current_columns().map(ptr::from_ref).collect();
    let mut changes = Vec::new();
    for column in &history.columns {
        let series = CountedColumn::new(history, column, &counted, rules);
        let Some(&latest) = series.values.last() else { continue };
        let judged = column.heading.is_judged_by(rules);
        let points = series.values.len();
        let current = series.indices.last() == counted.last();
        let is_shown = shown.contains(&ptr::from_ref(column));
        let scan = judged.then(|| series.scan());
        for (shift, change) in scan.iter().flat_map(|scan| series.changes(scan)) {
            if current || change.status != LevelChangeStatus::Unconfirmed {
                let open = change.open && is_shown;
                changes.push((series.indices[shift.first], LevelChange { open, ..change }));
            }
        }
        if is_shown {
            let recent = series.values[points.saturating_sub(RECENT_POINTS)..].to_vec();
            trend.series.push(SeriesTrend {
                name: column.heading.name.clone(),
                unit: column.heading.unit.clone(),
                direction: series.direction,
                judged,
                current,
                points,
                latest,
                change: movement(&recent),
                recent,
                detectable: scan.and_then(|scan| scan.detectable()),
            });
        }
    }
    changes.sort_by(|one, other| one.0.cmp(&other.0).then(other.1.size().total_cmp(&one.1.size())));
    HistoryTrend { changes: changes.into_iter().map(|(_, change)| change).collect(), ..trend }
}

fn movement(values: &[f64]) -> Option<f64> {
    let ends = (values.len() / 2).min(3);
    if ends == 0 {
        return None;
    }
    let before = level::median(&values[..ends]);
    finite((level::median(&values[values.len() - ends..]) - before) / before.abs())
}
