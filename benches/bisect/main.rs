//! How often the search for a culprit is right, and what it costs: `cargo bench --bench bisect`.
//! It exits 1 if a target is missed. Words after `--` choose the rows whose names have one of them.

mod range;
#[allow(dead_code, reason = "the calibration uses the rest")]
#[path = "../calibration/recorded.rs"]
mod recorded;

use std::process::ExitCode;

use proofgate::internals::bisect::{CulpritSearch, MOST_RUNS, SearchStep};
use rand::{SeedableRng as _, rngs::StdRng};
use range::{COMMITS, Fault, Range};

const TRIALS: u64 = 1000;

struct Scenario {
    name: &'static str,
    fault: Fault,
    culprits: usize,
    /// The most runs and builds that a search may take on average.
    targets: Option<(f64, f64)>,
}

/// What a method has answered for one range.
struct Answer {
    blamed: Vec<usize>,
    suspects: Vec<usize>,
    builds: usize,
    runs: u32,
}

/// Sums over the trials.
#[derive(Default)]
struct Tally {
    blames: f64,
    right_blames: f64,
    culprits: f64,
    named: f64,
    builds: f64,
    runs: f64,
    ranges_with_culprit: f64,
    builds_with_culprit: f64,
    runs_with_culprit: f64,
}

fn main() -> ExitCode {
    let slang = recorded::slang();
    let h200 = recorded::h200("base");
    let one =
        |name, fault, runs| Scenario { name, fault, culprits: 1, targets: Some((runs, 10.0)) };
    let two = |name, fault| Scenario { name, fault, culprits: 2, targets: None };
    let flaky = |flakes| Fault::Test { flakes, fails: 1.0 };
    let scenarios = [
        one("A test that never flakes", flaky(0.0), 14.0),
        one("A test that flakes 10%", flaky(0.1), 14.0),
        one("A test that flakes 30%", flaky(0.3), f64::INFINITY),
        Scenario {
            name: "A test that then fails only 90%",
            fault: Fault::Test { flakes: 0.0, fails: 0.9 },
            culprits: 1,
            targets: None,
        },
        two("Two tests that flake 10%, two culprits", flaky(0.1)),
        one("+5%, Slang's noise", Fault::Slowdown(slang.clone()), 30.0),
        one("+5%, the H200's noise", Fault::Slowdown(h200.clone()), 30.0),
        two("+5% twice, Slang's noise", Fault::Slowdown(slang)),
        two("+5% twice, the H200's noise", Fault::Slowdown(h200)),
    ];
    println!(
        "| Ranges | Method | Blames right | Culprits named | Builds | Runs \
         | Builds, with a culprit | Runs, with a culprit |\n|---|---|--:|--:|--:|--:|--:|--:|"
    );
    let mut are_met = true;
    let words: Vec<String> = std::env::args().skip(1).filter(|word| word != "--bench").collect();
    let is_chosen = |name: &str| words.is_empty() || words.iter().any(|word| name.contains(word));
    for scenario in scenarios.iter().filter(|scenario| is_chosen(scenario.name)) {
        are_met &= scenario.report();
    }
    ExitCode::from(u8::from(!are_met))
}

impl Scenario {
    /// Says whether the targets are met.
    fn report(&self) -> bool {
        let [mut ours, mut plain] = [Tally::default(), Tally::default()];
        for seed in 0..TRIALS {
            let mut rng = StdRng::seed_from_u64(seed);
            let range = Range::draw(&self.fault, self.culprits, &mut rng);
            ours.add(&range, &search(&range, &mut rng));
            plain.add(&range, &bisect(&range, &mut rng));
        }
        let (runs, builds) = self.targets.unwrap_or((f64::INFINITY, f64::INFINITY));
        let is_met = ours.right_blames >= 0.99 * ours.blames
            && ours.named >= 0.95 * ours.culprits
            && ours.runs <= runs * TRIALS as f64
            && ours.builds <= builds * TRIALS as f64;
        println!(
            "| {} | search | {} |{}",
            self.name,
            ours.row(),
            if is_met { "" } else { " MISSED" }
        );
        println!("| | plain | {} |", plain.row());
        is_met
    }
}

fn search(range: &Range<'_>, rng: &mut StdRng) -> Answer {
    let mut search = CulpritSearch {
        weights: vec![1.0; COMMITS],
        symptoms: range.symptoms(),
        threshold: 0.02,
        most_runs: MOST_RUNS,
        max_jobs: 40,
        probes: Vec::new(),
    };
    loop {
        match search.next_step() {
            SearchStep::Run(probe) => search.probes.push(range.run(probe, rng)),
            SearchStep::Wait => unreachable!("every probe has its outcome"),
            SearchStep::End(result) => {
                return Answer {
                    blamed: result.culprits(),
                    suspects: result.suspects(),
                    builds: search.builds(),
                    runs: search.runs(),
                };
            }
        }
    }
}

/// As `git bisect run` does it: it trusts the ends, runs a commit once, and skips one that does not build.
fn bisect(range: &Range<'_>, rng: &mut StdRng) -> Answer {
    let mut answer = Answer { blamed: Vec::new(), suspects: Vec::new(), builds: 0, runs: 0 };
    let (mut good, mut bad) = (0, COMMITS);
    let mut skipped = Vec::new();
    loop {
        let open = (good + 1..bad).filter(|place| !skipped.contains(place));
        let Some(place) = open.min_by_key(|place| place.abs_diff((good + bad) / 2)) else { break };
        answer.builds += 1;
        let looks_bad = range.looks_bad(place, rng);
        answer.runs += u32::from(looks_bad.is_some());
        match looks_bad {
            Some(true) => bad = place,
            Some(false) => good = place,
            None => skipped.push(place),
        }
    }
    if bad == good + 1 {
        answer.blamed.push(bad);
    } else {
        answer.suspects.extend(good + 1..=bad);
    }
    answer
}

impl Tally {
    fn add(&mut self, range: &Range<'_>, answer: &Answer) {
        self.blames += answer.blamed.len() as f64;
        for culprit in &range.culprits {
            let is_blamed = answer.blamed.contains(culprit);
            self.right_blames += f64::from(is_blamed);
            self.culprits += 1.0;
            self.named += f64::from(is_blamed || range.is_narrowest(&answer.suspects, *culprit));
        }
        self.builds += answer.builds as f64;
        self.runs += f64::from(answer.runs);
        if !range.culprits.is_empty() {
            self.ranges_with_culprit += 1.0;
            self.builds_with_culprit += answer.builds as f64;
            self.runs_with_culprit += f64::from(answer.runs);
        }
    }

    fn row(&self) -> String {
        format!(
            "{:.1}% | {:.1}% | {:.1} | {:.1} | {:.1} | {:.1}",
            100.0 * self.right_blames / self.blames,
            100.0 * self.named / self.culprits,
            self.builds / TRIALS as f64,
            self.runs / TRIALS as f64,
            self.builds_with_culprit / self.ranges_with_culprit,
            self.runs_with_culprit / self.ranges_with_culprit,
        )
    }
}
