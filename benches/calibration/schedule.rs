//! Going through the rounds as a job does.

use std::collections::BTreeSet;

use proofgate::internals::{
    bench::{BenchComparison, BenchRound, FIRST_ROUNDS, GpuClock, Measurement, RoundPair, compare},
    model::BenchRules,
};

use crate::recorded::{RecordedValue, Runs};

#[derive(Clone, Copy, PartialEq)]
pub enum Schedule {
    /// Ten rounds, judged once.
    Given,
    /// A script that ignores `PROOFGATE_SERIES_FILE`.
    Whole,
    Open,
}

impl Schedule {
    pub fn name(self) -> &'static str {
        match self {
            Self::Given => "10 given",
            Self::Whole => "all series",
            Self::Open => "open series",
        }
    }

    /// The comparison, and its cost in whole rounds. A series is named by its number.
    pub fn play(self, [base, head]: &[Runs; 2]) -> (BenchComparison, f64) {
        let rules = BenchRules::default();
        let first_look = if self == Self::Given { rules.max_rounds } else { FIRST_ROUNDS };
        let mut pairs = Vec::new();
        let mut asked = BTreeSet::new();
        let mut cost = 0.0;
        for (base, head) in base.iter().zip(head) {
            let mut wanted: Vec<usize> =
                asked.iter().map(|name: &String| name.parse().unwrap()).collect();
            if wanted.is_empty() || self != Self::Open {
                wanted = (0..base.len()).collect();
            }
            let cost_of = |series: usize| base[series].cost + head[series].cost;
            cost += wanted.iter().copied().map(cost_of).sum::<f64>()
                / (0..base.len()).map(cost_of).sum::<f64>();
            let run = |values: &[RecordedValue]| round_of(values, &wanted).asked_for(asked.clone());
            pairs.push(RoundPair { base: run(base), head: run(head) });
            if pairs.len() < first_look as usize {
                continue;
            }
            let comparison = compare(&pairs, &rules);
            if !comparison.wants_more_rounds() {
                return (comparison, cost);
            }
            asked = comparison.open_series.into_iter().collect();
        }
        panic!("the rules want more than {} rounds", pairs.len())
    }
}

fn round_of(values: &[RecordedValue], wanted: &[usize]) -> BenchRound {
    let measurement = |&series: &usize| {
        let RecordedValue { log, noise, hertz, .. } = values[series];
        let mut measurement =
            Measurement::new(series.to_string(), log.exp(), "s").with_noise(noise);
        measurement.clock = hertz.map(|hertz| GpuClock { hertz, is_throttled: false });
        measurement
    };
    wanted.iter().map(measurement).collect()
}
