//! Recorded runs, and dealing them to a base and a head.

use std::{collections::BTreeMap, path::Path};

use rand::{RngExt as _, rngs::StdRng, seq::SliceRandom as _};
use statrs::{
    distribution::{ContinuousCDF as _, Normal},
    statistics::{Data, Median as _, Statistics as _},
};

const SLANG_RUNS: &str = "slang/same_commit_28_runs.csv";
const SLANG_NIGHTS: &str = "slang/daily_medians.csv";
const H200_RUNS: &str = "nvbench/h200/runs.csv";
/// Of one commit. Slang's later runs were made on other days.
const RUNS: usize = 26;
/// The most that the default rules ask for.
pub const ROUNDS: usize = 30;

/// One series in one run.
#[derive(Clone, Copy)]
pub struct RecordedValue {
    pub log: f64,
    /// The relative deviation of the run's own samples.
    pub noise: f64,
    /// What it takes to measure: seconds on the GPU, and else 1.
    pub cost: f64,
    pub hertz: Option<f64>,
}

/// By run and series.
pub type Runs = Vec<Vec<RecordedValue>>;

#[derive(Clone, Copy, PartialEq)]
pub enum Noise {
    /// As recorded. Series beyond the recording's repeat it in other orders of the runs.
    Recorded,
    /// Student's t with 3 degrees of freedom, as wide as each recorded series.
    HeavyTailed,
    /// Normal at 0.7%, but ten times that in one series of 20.
    Uneven,
}

/// Runs of one commit, split into what all series of a run share and what each has on its own.
pub struct Recording {
    shared: Vec<f64>,
    own: Runs,
}

fn rows(file: &str) -> Vec<BTreeMap<String, String>> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/benchmarks").join(file);
    let text = std::fs::read_to_string(path).unwrap_or_else(|error| panic!("{file}: {error}"));
    let mut lines = text.lines().map(|line| line.split(',').map(String::from));
    let header = lines.next().expect("a header");
    lines.map(|line| header.clone().zip(line).collect()).collect()
}

fn by_run(series: &BTreeMap<String, Vec<RecordedValue>>, runs: usize) -> Runs {
    (0..runs).map(|run| series.values().map(|values| values[run]).collect()).collect()
}

fn slang_series() -> BTreeMap<String, Vec<RecordedValue>> {
    let mut series = BTreeMap::<_, Vec<_>>::new();
    for row in rows(SLANG_RUNS) {
        let [time, deviation] =
            ["median", "stdev"].map(|column| row[column].parse::<f64>().unwrap());
        let value =
            RecordedValue { log: time.ln(), noise: deviation / time, cost: 1.0, hertz: None };
        series.entry(row["series"].clone()).or_default().push(value);
    }
    series.retain(|_, values| values.len() >= RUNS);
    series
}

pub fn slang() -> Runs {
    by_run(&slang_series(), RUNS)
}

/// With the noise from night to night in place of that of each run's samples.
pub fn slang_with_history() -> Runs {
    let nights = rows(SLANG_NIGHTS);
    let mut series = slang_series();
    for (name, values) in &mut series {
        let logs: Vec<f64> =
            nights.iter().filter_map(|night| night.get(name)?.parse().ok()).map(f64::ln).collect();
        let noise = median(logs.windows(2).map(|two| (two[1] - two[0]).abs()).collect());
        values.iter_mut().for_each(|value| value.noise = noise);
    }
    by_run(&series, RUNS)
}

pub fn without_noise(mut runs: Runs) -> Runs {
    runs.iter_mut().flatten().for_each(|value| value.noise = f64::NAN);
    runs
}

/// `variant` is `base`, `unrelated` or `slowed`.
pub fn h200(variant: &str) -> Runs {
    let mut series = BTreeMap::<_, Vec<_>>::new();
    for row in rows(H200_RUNS).iter().filter(|row| row["variant"] == variant) {
        let [time, noise, cost, hertz] = ["mean", "stdev_relative", "walltime", "sm_clock"]
            .map(|column| row[column].parse::<f64>().unwrap());
        let value = RecordedValue { log: time.ln(), noise, cost, hertz: Some(hertz) };
        series.entry(format!("{} {}", row["benchmark"], row["state"])).or_default().push(value);
    }
    by_run(&series, series.values().map(Vec::len).min().unwrap())
}

/// `count` of the runs. None comes twice before all have come.
pub fn deal(runs: usize, count: usize, rng: &mut StdRng) -> Vec<usize> {
    let mut order = Vec::new();
    while order.len() < count {
        let mut all: Vec<usize> = (0..runs).collect();
        all.shuffle(rng);
        order.extend(all);
    }
    order.truncate(count);
    order
}

impl Recording {
    pub fn of(mut own: Runs) -> Self {
        for column in 0..own[0].len() {
            let middle = median(own.iter().map(|run| run[column].log).collect());
            own.iter_mut().for_each(|run| run[column].log -= middle);
        }
        let shared: Vec<f64> =
            own.iter().map(|run| median(run.iter().map(|it| it.log).collect())).collect();
        for (run, shared) in own.iter_mut().zip(&shared) {
            run.iter_mut().for_each(|value| value.log -= shared);
        }
        Self { shared, own }
    }

    /// The runs of a base, and those of a head.
    pub fn draw(&self, noise: Noise, series: usize, rng: &mut StdRng) -> [Runs; 2] {
        let width = self.own[0].len();
        let offset = rng.random_range(0..width);
        let first_order = deal(RUNS, 2 * ROUNDS, rng);
        let mut order = first_order.clone();
        let mut sides = [vec![Vec::new(); ROUNDS], vec![Vec::new(); ROUNDS]];
        for index in 0..series {
            if index > 0 && index % width == 0 {
                order = deal(RUNS, 2 * ROUNDS, rng);
            }
            let column = (index + offset) % width;
            let deviation = self.own.iter().map(|run| run[column].log).std_dev();
            for (place, &run) in order.iter().enumerate() {
                let recorded = self.own[run][column];
                let own = match noise {
                    Noise::Recorded => recorded.log,
                    Noise::HeavyTailed => deviation * heavy_tailed(rng),
                    Noise::Uneven => normal(rng) * if index % 20 == 0 { 0.07 } else { 0.007 },
                };
                let log = self.shared[first_order[place]] + own;
                sides[place % 2][place / 2].push(RecordedValue { log, ..recorded });
            }
        }
        sides
    }
}

pub fn median(values: Vec<f64>) -> f64 {
    Data::new(values).median()
}

fn normal(rng: &mut StdRng) -> f64 {
    Normal::standard().inverse_cdf(rng.random_range(f64::EPSILON..1.0))
}

/// Student's t with 3 degrees of freedom, scaled to a variance of 1.
fn heavy_tailed(rng: &mut StdRng) -> f64 {
    normal(rng) / (0..3).map(|_| normal(rng).powi(2)).sum::<f64>().sqrt()
}
