//! Slang's measured nights, and the rule's errors on them. `benches/trend.rs` shares this file.

use std::{fs, path::Path};

use proofgate::internals::{
    bench::Measurement,
    history::{
        BenchHistory, HistoryColumn, HistoryPoint, PointKind, SeriesInfo,
        trend::{LevelChangeStatus, trend},
    },
    model::{BenchRules, PointId},
};
use rand::{RngExt as _, SeedableRng as _, rngs::StdRng, seq::SliceRandom as _};
use statrs::statistics::{Data, Median as _};

/// Each series with the day of its first point at the new level.
pub const KNOWN_STEPS: [(&str, &str); 4] = [
    ("module_link|compileInner", "2026-07-03"),
    ("emit_metal|compileInner", "2026-07-08"),
    ("serialize|writeSerializedModuleAST", "2026-07-11"),
    ("interface_depth|SemanticChecking", "2026-07-16"),
];

/// The first points of a series are only its baseline.
const UNJUDGED: usize = 4;

/// A history of nights labelled by their number, from series in the given unit.
pub fn history<N: ToString>(
    unit: &str,
    columns: impl IntoIterator<Item = (N, Vec<f64>)>,
) -> BenchHistory {
    let column = |(name, values): (N, Vec<f64>)| {
        let Measurement { name, unit, direction, judged, setup, value: scale, .. } =
            Measurement::new(name.to_string(), 1.0, unit);
        let values = values.iter().map(|value| value * scale).collect();
        HistoryColumn { heading: SeriesInfo { name, unit, setup, direction, judged }, values }
    };
    let columns: Vec<_> = columns.into_iter().map(column).collect();
    let point = |night: usize| HistoryPoint {
        id: PointId(night as i64),
        ..HistoryPoint::new(&night.to_string(), PointKind::Daily, None, None)
    };
    BenchHistory { points: (0..columns[0].values.len()).map(point).collect(), columns }
}

pub struct Nights {
    pub labels: Vec<String>,
    /// The judged series, in milliseconds; NaN where a night has none.
    pub series: Vec<(String, Vec<f64>)>,
}

#[derive(Debug)]
pub struct Errors {
    pub false_alarms_per_1000: f64,
    /// The share of steps found within three points.
    pub caught: f64,
}

impl Nights {
    pub fn read(dir: &Path) -> Self {
        let read = |name| fs::read_to_string(dir.join(name)).expect("Slang's measured history");
        let table = read("daily_medians.csv");
        let judged = read("judged_series.txt");
        let rows: Vec<Vec<&str>> = table.lines().map(|line| line.split(',').collect()).collect();
        // The table has no columns for the judged counters of memory.
        let series = judged.lines().filter_map(|name| {
            let at = rows[0].iter().position(|column| *column == name)?;
            let values = rows[1..].iter().map(|row| row[at].parse().unwrap_or(f64::NAN));
            Some((name.into(), values.collect()))
        });
        Self {
            series: series.collect(),
            labels: rows[1..].iter().map(|row| row[0].into()).collect(),
        }
    }

    /// The days on which a series regresses.
    pub fn regressions(&self, name: &str, rules: &BenchRules) -> Vec<&str> {
        let found = trend(&history("ms", self.series.clone()), rules);
        let steps =
            found.changes_of(name).filter(|change| change.status == LevelChangeStatus::Regressed);
        steps.map(|change| &self.labels[change.first.id.0 as usize][..10]).collect()
    }

    /// From 22 July on, with the improvement of 5 August levelled out.
    fn quiet(&self) -> Vec<Vec<f64>> {
        let from = |day| self.labels.partition_point(|label| label.as_str() < day);
        let start = from("2026-07-22");
        let step = from("2026-08-05");
        let whole = self.series.iter().filter(|(_, all)| all[start..].iter().all(|it| *it > 0.0));
        let level = |(_, all): &(String, Vec<f64>)| {
            let before = &all[start..step];
            let after = &all[step..];
            let factor = median(after) / median(before);
            before.iter().map(|value| value * factor).chain(after.iter().copied()).collect()
        };
        whole.map(level).collect()
    }

    /// Shuffles whole nights, so that what the series of a night share stays together. Any alert
    /// for the worse is a false alarm. Then each series of 40 ms or more gets a step of this size.
    pub fn errors(&self, rules: &BenchRules, step: f64, trials: usize) -> Errors {
        let quiet = self.quiet();
        let mut random = StdRng::seed_from_u64(7);
        let mut order: Vec<usize> = (0..quiet[0].len()).collect();
        let mut alarms = 0;
        let mut steps = 0;
        let mut caught = 0;
        for _ in 0..trials {
            order.shuffle(&mut random);
            let shuffled =
                quiet.iter().map(|all| order.iter().map(|&at| all[at]).collect::<Vec<_>>());
            let found = trend(&history("ms", shuffled.clone().enumerate()), rules).changes;
            alarms += found
                .iter()
                .filter(|it| {
                    matches!(it.status, LevelChangeStatus::Regressed | LevelChangeStatus::Drifted)
                })
                .count();

            for mut values in shuffled.filter(|values| median(values) >= 40.0) {
                let at = random.random_range(UNJUDGED..values.len() - 2);
                values.truncate(at + 3);
                values[at..].iter_mut().for_each(|value| *value *= 1.0 + step);
                let found = trend(&history("ms", [("stepped", values)]), rules).changes;
                steps += 1;
                caught += usize::from(found.iter().any(|it| {
                    it.status == LevelChangeStatus::Regressed && it.confirmed.id.0 as usize >= at
                }));
            }
        }
        let points = trials * quiet.len() * (order.len() - UNJUDGED);
        Errors {
            false_alarms_per_1000: 1000.0 * alarms as f64 / points as f64,
            caught: caught as f64 / steps as f64,
        }
    }
}

fn median(values: &[f64]) -> f64 {
    Data::new(values.to_vec()).median()
}
