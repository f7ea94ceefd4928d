//! What one machine has measured of one suite over time.

use std::collections::HashMap;

use indexmap::IndexMap;
use jiff::{Timestamp, civil::Date, tz::TimeZone};
use serde::{Deserialize, Serialize};

use crate::{
    bench::{
        BenchRound, BetterDirection, MeasureUnit, Measurement, SampleNoise, direction_of,
        is_included,
    },
    model::{BenchRules, Login, PointId, Sha},
};

/// The most series that a history may ever have had: each point keeps a value for all of them.
pub const MAX_COLUMNS: usize = 50_000;

/// How many failed benchmarks a point names.
const MAX_FAILED: usize = 100;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct BenchHistory {
    /// The points, in the order of their commits.
    pub points: Vec<HistoryPoint>,
    pub columns: Vec<HistoryColumn>,
}

/// One run of the suite.
#[derive(Debug, Clone, PartialEq)]
pub struct HistoryPoint {
    /// Ids rise in the order of arrival, which is not that of the commits.
    pub id: PointId,
    /// `2026-07-03-8ac9e49a5`, or a release's tag. Safe as a folder's name.
    pub label: String,
    pub kind: PointKind,
    pub commit: Option<Sha>,
    /// The commit's time. A release that no file dates has none, and comes first.
    pub time: Option<Timestamp>,
    /// The benchmarks that failed or could not be read.
    pub failed: Vec<String>,
    pub excluded: Option<MaintainerNote>,
    /// By series: the changes that this point confirmed and a maintainer has accepted.
    pub accepted: IndexMap<String, MaintainerNote>,
    /// The exclusions and acceptances that no longer hold, oldest first.
    pub undone: Vec<UndoneDecision>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PointKind {
    Daily,
    Release,
}

/// Who made or undid a decision, when and why.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct MaintainerNote {
    pub by: Login,
    pub reason: String,
    pub at: Timestamp,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct UndoneDecision {
    /// The series whose change was accepted. Empty for an exclusion.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub series: Vec<String>,
    pub made: MaintainerNote,
    pub undone: MaintainerNote,
}

/// One series. It starts a new column when its unit or its set-up changes.
#[derive(Debug, Clone, PartialEq)]
pub struct HistoryColumn {
    pub heading: SeriesInfo,
    /// A value for each point; NaN where the point has none.
    pub values: Vec<f64>,
}

/// What a [`Measurement`] says besides its value.
#[derive(Debug, Clone, PartialEq)]
pub struct SeriesInfo {
    pub name: String,
    pub unit: MeasureUnit,
    pub setup: Option<String>,
    pub direction: Option<BetterDirection>,
    pub judged: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error(
    "a history holds at most {MAX_COLUMNS} series; split the suite, or start anew with another `series`"
)]
pub struct TooManySeries;

impl HistoryPoint {
    /// The point gets its id when it joins a history.
    pub fn new(label: &str, kind: PointKind, commit: Option<Sha>, time: Option<Timestamp>) -> Self {
        let label = Self::label_for(label);
        Self {
            id: PointId(0),
            label,
            kind,
            commit,
            time,
            failed: Vec::new(),
            excluded: None,
            accepted: IndexMap::new(),
            undone: Vec::new(),
        }
    }

    pub fn label_for(name: &str) -> String {
        let is_safe = |c: char| c.is_alphanumeric() || "._+-~".contains(c);
        let label = name.replace(|c| !is_safe(c), "-");
        label.strip_prefix('.').map_or(label.clone(), |rest| format!("-{rest}"))
    }

    /// The label without the `~2` that a second measurement gets. Git allows no `~` in a tag.
    pub fn tag(&self) -> &str {
        self.label.split_once('~').map_or(&self.label, |(tag, _)| tag)
    }

    /// The day in its label, or else its commit's.
    pub fn date(&self) -> Option<Date> {
        let labelled = self.label.get(..10).and_then(|day| day.parse().ok());
        labelled.or_else(|| Some(TimeZone::UTC.to_datetime(self.time?).date()))
    }

    pub fn with_failures_of(self, round: &BenchRound) -> Self {
        let failed = round.gaps().filter(|gap| gap.is_fault());
        Self { failed: failed.take(MAX_FAILED).map(|gap| gap.name.clone()).collect(), ..self }
    }
}

impl SeriesInfo {
    /// The `workload` of `workload|timer`.
    pub fn workload(&self) -> &str {
        workload_of(&self.name)
    }

    pub fn is_judged_by(&self, rules: &BenchRules) -> bool {
        is_included(&self.name, self.judged, rules)
    }

    pub fn direction_by(&self, rules: &BenchRules) -> Option<BetterDirection> {
        direction_of(&self.name, self.direction, rules)
    }

    pub fn with_value(&self, value: f64) -> Measurement {
        let Self { name, unit, setup, direction, judged } = self.clone();
        Measurement {
            name,
            value,
            unit,
            direction,
            noise: SampleNoise::Unstated,
            judged,
            setup,
            tick: None,
            clock: None,
        }
    }
}

pub fn workload_of(series: &str) -> &str {
    series.rsplit_once('|').map_or(series, |(workload, _)| workload)
}

/// The `timer` of `workload|timer`.
pub fn phase_of(series: &str) -> &str {
    series.rsplit_once('|').map_or(series, |(_, phase)| phase)
}

/// A round's values in the order of `infos`, which gains the series that are new.
pub fn align(infos: &mut Vec<SeriesInfo>, round: &BenchRound) -> Result<Vec<f64>, TooManySeries> {
    let key = |it: &SeriesInfo| (it.name.clone(), it.unit.as_str().to_owned(), it.setup.clone());
    let mut indices: HashMap<_, _> = infos.iter().map(key).zip(0..).collect();
    let mut aligned = infos.clone();
    let mut values = vec![f64::NAN; infos.len()];
    for Measurement { name, value, unit, direction, judged, setup, .. } in round.series() {
        let heading = SeriesInfo { name, unit, setup, direction, judged };
        let index = *indices.entry(key(&heading)).or_insert(aligned.len());
        if index == aligned.len() {
            aligned.push(heading);
            values.push(value);
        } else {
            // An old release may not know that a timer is judged today.
            aligned[index].judged |= judged;
            values[index] = value;
        }
    }
    if aligned.len() > MAX_COLUMNS {
        return Err(TooManySeries);
    }
    *infos = aligned;
    Ok(values)
}

impl HistoryColumn {
    /// The index and the value of the last point that has one.
    pub fn latest(&self) -> Option<(usize, f64)> {
        self.values.iter().copied().enumerate().rfind(|(_, value)| !value.is_nan())
    }
}

impl BenchHistory {
    /// `rows` are in the order of their commits. A row may lack values for the newer series.
    pub fn from_rows(infos: Vec<SeriesInfo>, rows: Vec<(HistoryPoint, Vec<f64>)>) -> Self {
        let value = |row: &[f64], index| row.get(index).copied().unwrap_or(f64::NAN);
        let columns = infos.into_iter().enumerate().map(|(index, heading)| HistoryColumn {
            heading,
            values: rows.iter().map(|(_, row)| value(row, index)).collect(),
        });
        Self { columns: columns.collect(), points: rows.into_iter().map(|row| row.0).collect() }
    }

    /// For each name, the column that was measured last.
    pub fn current_columns(&self) -> impl Iterator<Item = &HistoryColumn> {
        let last = |column: &HistoryColumn| column.latest().map(|(index, _)| index);
        let mut by_name = IndexMap::new();
        for column in self.columns.iter().filter(|column| last(column).is_some()) {
            let known = by_name.entry(column.heading.name.as_str()).or_insert(column);
            if last(column) > last(known) {
                *known = column;
            }
        }
        by_name.into_values()
    }

    /// The points from `start` on, with the series of one workload.
    pub fn excerpt(&self, workload: &str, start: usize) -> Self {
        let columns = self.columns.iter().filter(|column| column.heading.workload() == workload);
        let columns = columns.map(|column| HistoryColumn {
            heading: column.heading.clone(),
            values: column.values[start..].to_vec(),
        });
        Self { points: self.points[start..].to_vec(), columns: columns.collect() }
    }

    pub fn column(&self, name: &str) -> Option<&HistoryColumn> {
        let named = self.columns.iter().filter(|column| column.heading.name == name);
        named.max_by_key(|column| column.latest().map(|(index, _)| index))
    }
}

impl PointKind {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Daily => "daily",
            Self::Release => "release",
        }
    }
}
