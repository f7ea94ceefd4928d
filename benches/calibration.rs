//! How often the benchmark rule is wrong, on real noise: `cargo bench --bench calibration`.
//!
//! Each trial deals runs of one commit to a base and a head, and judges them twice: as they are,
//! and with the head slowed by 5%.

use std::{
    collections::BTreeMap,
    path::Path,
    process::ExitCode,
    time::{Duration, Instant},
};

use proofgate::internals::{
    bench::{
        BenchComparison, BenchRound, FIRST_ROUNDS, Measurement, RoundPair, SeriesStatus, compare,
    },
    model::{BenchRules, Verdict},
};
use rand::{RngExt as _, SeedableRng as _, rngs::StdRng, seq::SliceRandom as _};
use statrs::{
    distribution::{ContinuousCDF as _, Normal},
    statistics::{Data, Median as _, Statistics as _},
};

const SLANG_RUNS: &str = "../shared/benchmarks/slang/same_commit_28_runs.csv";
const H200_RUNS: &str = "../shared/benchmarks/nvbench/h200/runs.csv";
/// Of each recording. Slang's later runs were made on other days.
const RUNS: usize = 26;
/// In percent of the comparisons of unchanged code, for a suite with recorded noise.
const MAX_FALSE_REDS: f64 = 2.0;
const ROUNDS: usize = 10;
const SLOWDOWN: f64 = 1.05;

/// The logarithms of the values, by run and series.
type Runs = Vec<Vec<f64>>;

/// Recorded runs, split into what all series of a run share and what each has on its own.
struct Recorded {
    shared: Vec<f64>,
    own: Runs,
}

#[derive(Clone, Copy, PartialEq)]
enum Noise {
    /// Slang's runs. Series beyond its own repeat them in another order of the runs.
    Real,
    /// NVBench's runs on a GPU.
    Gpu,
    /// Student's t with 3 degrees of freedom, as wide as each real series.
    HeavyTailed,
    /// Normal at 0.7%, but ten times that in one series of 20.
    Uneven,
}

struct Scenario {
    name: &'static str,
    noise: Noise,
    series: usize,
    slows_all: bool,
    trials: usize,
}

const REAL: Scenario =
    Scenario { name: "Slang", noise: Noise::Real, series: 76, slows_all: false, trials: 4000 };

const SCENARIOS: [Scenario; 8] = [
    REAL,
    Scenario { name: "Slang, all series slowed", slows_all: true, trials: 1000, ..REAL },
    Scenario { series: 1, ..REAL },
    Scenario { series: 2000, trials: 500, ..REAL },
    Scenario { name: "H200", noise: Noise::Gpu, series: 56, ..REAL },
    Scenario { name: "H200", noise: Noise::Gpu, series: 1, ..REAL },
    Scenario { name: "Heavy-tailed", noise: Noise::HeavyTailed, ..REAL },
    Scenario { name: "Uneven", noise: Noise::Uneven, ..REAL },
];

#[derive(Default)]
struct Tally {
    false_alarms: usize,
    unknown: usize,
    caught: usize,
    rounds_unchanged: u32,
    rounds_slowed: u32,
}

fn main() -> ExitCode {
    let slang = Recorded::read(SLANG_RUNS, |row| (row[2].into(), row[3]), |_| true);
    let h200 =
        Recorded::read(H200_RUNS, |row| (row[2..4].join(" "), row[6]), |row| row[1] == "base");
    let mut rng = StdRng::seed_from_u64(1);
    let mut met = true;
    println!(
        "| Noise | Series | Trials | Schedule | False alarm | Unknown | +5% caught \
         | Rounds, unchanged | Rounds, slowed |\n|---|--:|--:|---|--:|--:|--:|--:|--:|"
    );
    for (index, scenario) in SCENARIOS.iter().enumerate() {
        let recorded = if scenario.noise == Noise::Gpu { &h200 } else { &slang };
        for (schedule, tally) in
            ["10 given", "adaptive"].iter().zip(scenario.run(recorded, &mut rng))
        {
            let share = |n: usize| 100.0 * n as f64 / scenario.trials as f64;
            let mean = |rounds: u32| f64::from(rounds) / scenario.trials as f64;
            println!(
                "| {} | {} | {} | {schedule} | {:.1}% | {:.1}% | {:.1}% | {:.1} | {:.1} |",
                scenario.name,
                scenario.series,
                scenario.trials,
                share(tally.false_alarms),
                share(tally.unknown),
                share(tally.caught),
                mean(tally.rounds_unchanged),
                mean(tally.rounds_slowed),
            );
            let is_recorded =
                matches!(scenario.noise, Noise::Real | Noise::Gpu) && scenario.series > 1;
            met &= share(tally.false_alarms) <= 3.0 && (index > 0 || share(tally.caught) >= 90.0);
            met &= !is_recorded || share(tally.false_alarms + tally.unknown) <= MAX_FALSE_REDS;
        }
    }
    let pairs = pair_up(&slang.draw(Noise::Real, 10_000, &mut rng), |_| false);
    let start = Instant::now();
    let compared = compare(&pairs, &BenchRules::default()).compared();
    let time = start.elapsed();
    println!("\n{ROUNDS} rounds of {compared} series are compared in {time:.0?}.");
    if met && time < Duration::from_secs(2) { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

impl Scenario {
    fn run(&self, recorded: &Recorded, rng: &mut StdRng) -> [Tally; 2] {
        let given = |pairs: &[RoundPair]| compare(pairs, &BenchRules::default());
        let mut tallies = [Tally::default(), Tally::default()];
        for _ in 0..self.trials {
            let runs = recorded.draw(self.noise, self.series, rng);
            let target = rng.random_range(0..self.series);
            let unchanged = pair_up(&runs, |_| false);
            let slowed = pair_up(&runs, |series| self.slows_all || series == target);
            let name = (!self.slows_all).then(|| target.to_string());
            tallies[0].add(&given(&unchanged), &given(&slowed), name.as_deref());
            tallies[1].add(&adaptive(&unchanged), &adaptive(&slowed), name.as_deref());
        }
        tallies
    }
}

/// Looks after each round, as `exec` does.
fn adaptive(pairs: &[RoundPair]) -> BenchComparison {
    (FIRST_ROUNDS as usize..=pairs.len())
        .map(|rounds| compare(&pairs[..rounds], &BenchRules::default()))
        .find(|comparison| !comparison.wants_more_rounds())
        .expect("the last round that the rules allow ends it")
}

impl Tally {
    fn add(&mut self, unchanged: &BenchComparison, slowed: &BenchComparison, target: Option<&str>) {
        let mut regressed = slowed.rows(SeriesStatus::Regressed);
        self.caught += usize::from(regressed.any(|row| target.is_none_or(|name| row.name == name)));
        self.false_alarms += usize::from(unchanged.has_regression());
        self.unknown += usize::from(unchanged.verdict() == Verdict::Unknown);
        self.rounds_unchanged += unchanged.rounds;
        self.rounds_slowed += slowed.rounds;
    }
}

fn pair_up(runs: &Runs, is_slowed: impl Fn(usize) -> bool) -> Vec<RoundPair> {
    let round = |run: &[f64], slowdown: f64| -> BenchRound {
        let value = |series, log: f64| log.exp() * if is_slowed(series) { slowdown } else { 1.0 };
        let values = run.iter().enumerate();
        values
            .map(|(series, &log)| Measurement::new(series.to_string(), value(series, log), "s"))
            .collect()
    };
    let pairs = runs.as_chunks().0.iter();
    pairs
        .map(|[base, head]| RoundPair { base: round(base, 1.0), head: round(head, SLOWDOWN) })
        .collect()
}

impl Recorded {
    /// `measured` gives a row's series and value. The rows of each series are in the order of the runs.
    fn read(
        file: &str,
        measured: for<'a> fn(&[&'a str]) -> (String, &'a str),
        is_unchanged: fn(&[&str]) -> bool,
    ) -> Self {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(file);
        let text = std::fs::read_to_string(path).unwrap_or_else(|error| panic!("{file}: {error}"));
        let mut series = BTreeMap::<String, Vec<f64>>::new();
        let rows = text.lines().skip(1).map(|line| line.split(',').collect::<Vec<_>>());
        for row in rows.filter(|row| is_unchanged(row)) {
            let (name, value) = measured(&row);
            series.entry(name).or_default().push(value.parse::<f64>().expect("a time").ln());
        }
        series.retain(|_, logs| logs.len() >= RUNS);
        series.values_mut().for_each(|logs| logs.truncate(RUNS));
        let centred =
            |run: usize| series.values().map(move |logs| logs[run] - median(logs.clone()));
        let shared: Vec<f64> = (0..RUNS).map(|run| median(centred(run).collect())).collect();
        let own = (0..RUNS).map(|run| centred(run).map(|log| log - shared[run]).collect());
        Self { own: own.collect(), shared }
    }

    /// Twice [`ROUNDS`] runs, none of them used twice.
    fn draw(&self, noise: Noise, series: usize, rng: &mut StdRng) -> Runs {
        let width = self.own[0].len();
        let offset = rng.random_range(0..width);
        let mut order: Vec<usize> = (0..RUNS).collect();
        order.shuffle(rng);
        let mut runs: Runs =
            order[..2 * ROUNDS].iter().map(|&run| vec![self.shared[run]; series]).collect();
        for index in 0..series {
            if index > 0 && index % width == 0 {
                order.shuffle(rng);
            }
            let column = (index + offset) % width;
            let deviation = self.own.iter().map(|run| run[column]).std_dev();
            for (run, &recorded) in runs.iter_mut().zip(&order) {
                run[index] += match noise {
                    Noise::Real | Noise::Gpu => self.own[recorded][column],
                    Noise::HeavyTailed => deviation * heavy_tailed(rng),
                    Noise::Uneven => normal(rng) * if index % 20 == 0 { 0.07 } else { 0.007 },
                };
            }
        }
        runs
    }
}

fn median(values: Vec<f64>) -> f64 {
    Data::new(values).median()
}

fn normal(rng: &mut StdRng) -> f64 {
    Normal::standard().inverse_cdf(rng.random_range(f64::EPSILON..1.0))
}

/// Student's t with 3 degrees of freedom, scaled to a variance of 1.
fn heavy_tailed(rng: &mut StdRng) -> f64 {
    normal(rng) / (0..3).map(|_| normal(rng).powi(2)).sum::<f64>().sqrt()
}
