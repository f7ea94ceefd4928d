//! One slowdown, planted among namesakes, shards and lost files, never passes.

use itertools::Itertools as _;
use proofgate::internals::{
    bench::{BenchRound, RoundPair, compare},
    model::{BenchRules, Verdict},
};
use rand::{RngExt as _, SeedableRng as _, rngs::StdRng, seq::SliceRandom as _};

use super::{custom, try_read};

const FILES: [&str; 3] = ["cpu.json", "gpu-1.json", "gpu-2.json"];
const NAMES: [&str; 4] = ["parse", "sort", "scan", "link"];

#[derive(Debug, Clone, Copy)]
struct Benchmark {
    file: &'static str,
    name: &'static str,
    time: f64,
}

fn any_benchmark(dice: &mut StdRng) -> Benchmark {
    Benchmark {
        file: FILES[dice.random_range(0..FILES.len())],
        name: NAMES[dice.random_range(0..NAMES.len())],
        time: 2_f64.powf(dice.random_range(0.0..8.0)),
    }
}

fn suite(dice: &mut StdRng) -> Vec<Benchmark> {
    let own = FILES.map(|file| Benchmark { file, name: file, time: 1.0 });
    (0..dice.random_range(1..8)).map(|_| any_benchmark(dice)).chain(own).collect()
}

/// Each value is off by up to half a percent.
fn run(side: &str, suite: &[Benchmark], dice: &mut StdRng) -> BenchRound {
    let mut files = Vec::new();
    for name in suite.iter().map(|it| it.file).unique() {
        let own = suite.iter().filter(|it| it.file == name);
        let values = own.map(|it| (it.name, it.time * dice.random_range(0.995..1.005)));
        files.push((format!("{side}/{name}"), custom(&values.collect_vec())));
    }
    try_read(&files.iter().map(|(name, text)| (name.as_str(), text)).collect_vec()).unwrap()
}

fn verdict(base: &[Benchmark], head: &[Benchmark], dice: &mut StdRng) -> Verdict {
    let rounds = 0..dice.random_range(1..=6);
    let pair = |_| RoundPair { base: run("base", base, dice), head: run("head", head, dice) };
    compare(&rounds.map(pair).collect_vec(), &BenchRules::default()).verdict()
}

#[test]
fn a_planted_slowdown_never_passes() {
    for seed in 0..1000 {
        let dice = &mut StdRng::seed_from_u64(seed);
        let base = suite(dice);
        let mut head = base.clone();
        head[dice.random_range(0..base.len())].time *= dice.random_range(1.3..10.0);
        head.extend(dice.random_bool(0.4).then(|| any_benchmark(dice)));
        head.shuffle(dice);
        if dice.random_bool(0.25) {
            let lost = FILES[dice.random_range(0..FILES.len())];
            head.retain(|benchmark| benchmark.file != lost);
        }
        assert_ne!(verdict(&base, &head, dice), Verdict::Pass, "seed {seed}:\n{base:?}\n{head:?}");
    }
}

#[test]
fn without_it_the_same_suites_pass() {
    for seed in 0..200 {
        let dice = &mut StdRng::seed_from_u64(seed);
        let same = suite(dice);
        assert_eq!(verdict(&same, &same, dice), Verdict::Pass, "seed {seed}: {same:?}");
    }
}
