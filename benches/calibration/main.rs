//! How often the benchmark rule is wrong, on real noise: `cargo bench --bench calibration`. It exits 1
//! if a target is missed. Words after `--` choose the rows whose names have one of them.
//!
//! Each trial deals runs of one commit to a base and a head, and judges them twice: as they are,
//! and with the head slowed by 5%.

mod recorded;
mod schedule;

use std::{process::ExitCode, time::Instant};

use proofgate::internals::{
    bench::{BenchComparison, SeriesStatus},
    model::{BenchRules, Verdict},
};
use rand::{RngExt as _, SeedableRng as _, rngs::StdRng};
use recorded::{Noise, ROUNDS, Recording, Runs, deal, h200, slang};
use schedule::Schedule::{self, Given, Open, Whole};
use statrs::statistics::Statistics as _;

const SLOWDOWN: f64 = 1.05;

#[derive(Clone, Copy)]
struct Scenario {
    name: &'static str,
    runs: fn() -> Runs,
    noise: Noise,
    series: usize,
    slows_all: bool,
    trials: usize,
    schedules: &'static [Schedule],
    /// With open series: the most reds and the least catches in percent, and the highest cost.
    targets: (f64, f64, f64),
}

const SLANG: Scenario = Scenario {
    name: "Slang",
    runs: slang,
    noise: Noise::Recorded,
    series: 76,
    slows_all: false,
    trials: 2000,
    schedules: &[Open],
    targets: (3.0, 90.0, 10.0),
};
const H200: Scenario = Scenario { name: "H200", runs: || h200("base"), series: 56, ..SLANG };

const SCENARIOS: [Scenario; 11] = [
    Scenario { schedules: &[Open, Whole, Given], targets: (1.0, 95.8, 8.4), ..SLANG },
    Scenario { name: "Slang, all series slowed", slows_all: true, trials: 500, ..SLANG },
    Scenario { series: 1, ..SLANG },
    Scenario { series: 2000, trials: 1000, targets: (1.0, 95.0, 4.6), ..SLANG },
    Scenario {
        name: "Slang, without the runs' own noise",
        runs: || recorded::without_noise(slang()),
        ..SLANG
    },
    Scenario {
        name: "Slang, with 52 nights' noise in its place",
        runs: recorded::slang_with_history,
        ..SLANG
    },
    Scenario { schedules: &[Open, Whole], targets: (1.5, 95.0, 4.0), ..H200 },
    Scenario { series: 1, ..H200 },
    Scenario {
        name: "H200, without the runs' own noise",
        runs: || recorded::without_noise(h200("base")),
        ..H200
    },
    Scenario { name: "Heavy-tailed", noise: Noise::HeavyTailed, ..SLANG },
    Scenario { name: "Uneven", noise: Noise::Uneven, ..SLANG },
];

/// Sums over the trials.
#[derive(Default, Clone, Copy)]
struct Tally {
    false_alarms: f64,
    unknown: f64,
    caught: f64,
    cost_unchanged: f64,
    cost_slowed: f64,
}

fn main() -> ExitCode {
    let words: Vec<String> = std::env::args().skip(1).filter(|word| word != "--bench").collect();
    let is_chosen = |name: &str| words.is_empty() || words.iter().any(|word| name.contains(word));
    let mut are_met = true;
    println!(
        "| Noise | Series | Trials | Rounds measure | False alarm | Unknown | +5% caught \
         | Cost, unchanged | Cost, slowed |\n|---|--:|--:|---|--:|--:|--:|--:|--:|"
    );
    for scenario in SCENARIOS.iter().filter(|it| is_chosen(&format!("{} {}", it.name, it.series))) {
        are_met &= scenario.report();
    }
    if is_chosen("H200 changes") {
        are_met &= report_real_changes();
    }

    let sides = Recording::of(slang()).draw(Noise::Recorded, 10_000, &mut StdRng::seed_from_u64(1));
    let start = Instant::now();
    let compared = Given.play(&sides).0.compared();
    println!("\n10 rounds of {compared} series are made and compared in {:.0?}.", start.elapsed());
    ExitCode::from(u8::from(!are_met))
}

impl Scenario {
    /// Says whether the targets are met.
    fn report(&self) -> bool {
        let mut are_met = true;
        for (schedule, tally) in self.schedules.iter().zip(self.run()) {
            let [false_alarms, unknown, caught] = [tally.false_alarms, tally.unknown, tally.caught]
                .map(|sum| 100.0 * sum / self.trials as f64);
            let [unchanged, slowed] =
                [tally.cost_unchanged, tally.cost_slowed].map(|sum| sum / self.trials as f64);
            let (reds, catches, cost) = self.targets;
            let is_met = *schedule != Open
                || (false_alarms + unknown <= reds
                    && caught >= catches
                    && unchanged.max(slowed) <= cost);
            are_met &= is_met;
            println!(
                "| {} | {} | {} | {} | {false_alarms:.1}% | {unknown:.1}% | {caught:.1}% | {unchanged:.1} | {slowed:.1} |{}",
                self.name,
                self.series,
                self.trials,
                schedule.name(),
                if is_met { "" } else { " MISSED" },
            );
        }
        are_met
    }

    fn run(&self) -> Vec<Tally> {
        let recording = Recording::of((self.runs)());
        let mut rng = StdRng::seed_from_u64(1);
        let mut tallies = vec![Tally::default(); self.schedules.len()];
        for _ in 0..self.trials {
            let unchanged = recording.draw(self.noise, self.series, &mut rng);
            let target = rng.random_range(0..self.series);
            let is_slowed = |series: usize| self.slows_all || series == target;
            let mut slowed = unchanged.clone();
            for run in &mut slowed[1] {
                let values = run.iter_mut().enumerate().filter(|(series, _)| is_slowed(*series));
                values.for_each(|(_, value)| value.log += SLOWDOWN.ln());
            }
            for (schedule, tally) in self.schedules.iter().zip(&mut tallies) {
                let (comparison, cost) = schedule.play(&unchanged);
                tally.false_alarms += f64::from(comparison.has_regression());
                tally.unknown += f64::from(comparison.verdict() == Verdict::Unknown);
                tally.cost_unchanged += cost;
                let (comparison, cost) = schedule.play(&slowed);
                tally.caught += f64::from(regressed(&comparison).any(is_slowed));
                tally.cost_slowed += cost;
            }
        }
        tallies
    }
}

fn regressed(comparison: &BenchComparison) -> impl Iterator<Item = usize> {
    comparison.rows(SeriesStatus::Regressed).map(|row| row.name.parse().unwrap())
}

/// The H200's runs of changed code against those of its base. Says whether the targets are met.
fn report_real_changes() -> bool {
    const TRIALS: usize = 1000;
    println!("\n| Head | Slowdowns | Named | Red | Cost |\n|---|--:|--:|--:|--:|");
    let base = h200("base");
    let mut are_met = true;
    for variant in ["unrelated", "slowed"] {
        let head = h200(variant);
        // Not the median: short kernels run at two speeds, and theirs jumps by 2% between like builds.
        let level = |runs: &Runs, series: usize| runs.iter().map(|run| run[series].log).mean();
        let is_slower = |&series: &usize| {
            (level(&head, series) - level(&base, series)).exp_m1()
                > BenchRules::default().threshold.0
        };
        let slowdowns: Vec<usize> = (0..base[0].len()).filter(is_slower).collect();

        let mut rng = StdRng::seed_from_u64(1);
        let (mut named, mut reds, mut costs) = (0, 0, 0.0);
        for _ in 0..TRIALS {
            let sides = [&base, &head].map(|runs| {
                deal(runs.len(), ROUNDS, &mut rng).iter().map(|&run| runs[run].clone()).collect()
            });
            let (comparison, cost) = Open.play(&sides);
            named += regressed(&comparison).filter(|series| slowdowns.contains(series)).count();
            reds += usize::from(comparison.verdict() != Verdict::Pass);
            costs += cost;
        }
        let named = (!slowdowns.is_empty())
            .then(|| 100.0 * named as f64 / (TRIALS * slowdowns.len()) as f64);
        let reds = 100.0 * reds as f64 / TRIALS as f64;
        let shown = named.map_or_else(String::new, |named| format!("{named:.1}%"));
        println!(
            "| {variant} | {} | {shown} | {reds:.1}% | {:.1} |",
            slowdowns.len(),
            costs / TRIALS as f64
        );
        are_met &= named.is_none_or(|named| named >= 95.0);
    }
    are_met
}
