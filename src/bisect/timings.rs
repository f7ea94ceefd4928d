//! The accounts of a series' values: a level for each machine, with no step, one or two.
//!
//! The levels, the steps' sizes and the noise are all unknown. Runs of one job share their luck, so
//! a job gives one value, and only other jobs can make up for it.

use itertools::{Itertools as _, iproduct};
use statrs::distribution::{ContinuousCDF as _, Normal};

use super::{
    belief::{Account, Belief, ProbeQuality, Stretch, chances},
    probe::CommitPlace,
};

/// The deviation between the runs of one job, each with its chance.
const RUN_NOISES: [(f64, f64); 10] = [
    (0.001, 0.1),
    (0.002, 0.1),
    (0.004, 0.15),
    (0.007, 0.15),
    (0.012, 0.15),
    (0.02, 0.15),
    (0.035, 0.1),
    (0.06, 0.05),
    (0.12, 0.03),
    (0.3, 0.02),
];
/// The deviation between jobs, as a multiple of that.
const JOB_NOISES: [(f64, f64); 3] = [(0.2, 0.7), (0.7, 0.25), (2.5, 0.05)];
/// The chance that a job's runs are disturbed, and how many times the usual variance they then have.
const WILD_JOB: (f64, f64) = (0.03, 25.0);
/// Builds differ a little with no commit to blame: by this share of the threshold.
const BUILD_NOISE: f64 = 0.25;

/// Of the ranges with a culprit, those that have a second; and those that have an improvement.
const SECOND_CULPRIT: f64 = 0.15;
const IMPROVEMENT: f64 = 0.04;

/// One job's runs, as logarithms of which more is worse.
pub struct TimedJob<'a> {
    pub place: CommitPlace,
    pub machine: &'a str,
    /// If set, it shares its level only with jobs of this commit.
    pub apart: Option<CommitPlace>,
    pub values: Vec<f64>,
}

#[derive(Clone, Copy)]
struct Noise {
    of_run: f64,
    of_job: f64,
    log_prior: f64,
}

/// A change of level in a stretch. `sign` is 1 for the worse.
#[derive(Clone, Copy)]
struct Step {
    stretch: usize,
    sign: f64,
}

/// How well some steps explain the jobs.
struct Fit {
    log_likelihood: f64,
    sizes: [f64; 2],
    /// At the good end, on the machine of the newest job.
    level: f64,
}

pub fn belief(
    jobs: &[TimedJob<'_>],
    stretches: Vec<Stretch>,
    no_culprit: f64,
    threshold: f64,
    most_runs: u32,
) -> Belief {
    let threshold = threshold.ln_1p();
    let shapes = shapes(&stretches, no_culprit);
    let noises = noises(threshold);
    let mut logs = Vec::new();
    let mut fits = Vec::new();
    for noise in &noises {
        let regression = Regression::new(jobs, &stretches, *noise, threshold);
        for (steps, prior) in &shapes {
            let fit = regression.fit(steps);
            logs.push(noise.log_prior + prior.ln() + fit.log_likelihood);
            fits.push(fit);
        }
    }
    let chances = chances(&logs);

    let mut accounts = Vec::new();
    for (index, (steps, _)) in shapes.iter().enumerate() {
        let under_each_noise = (index..chances.len()).step_by(shapes.len());
        let chance = under_each_noise.clone().map(|it| chances[it]).sum();
        let likeliest = under_each_noise.max_by(|&a, &b| logs[a].total_cmp(&logs[b]));
        let levels = fits[likeliest.unwrap_or(index)].levels(steps, stretches.len());
        let culprits = steps.iter().filter(|step| step.sign > 0.0).map(|step| step.stretch);
        accounts.push(Account { culprits: culprits.collect(), chance, levels });
    }
    let by_noise = chances.chunks(shapes.len()).map(|chances| chances.iter().sum::<f64>());
    let by_noise = by_noise.zip(&noises).collect_vec();
    let quality = |runs: u32| {
        let logs =
            by_noise.iter().map(|(chance, it)| chance * it.variance(1.0, runs as usize).ln());
        let sharpness = 1.0 / (6.0 * logs.sum::<f64>().exp());
        ProbeQuality { runs, sharpness, expected_runs: f64::from(runs) }
    };
    // One run alone could not show that it is an outlier.
    let probes = (most_runs.min(2)..=most_runs).map(quality).collect();
    Belief { stretches, accounts, probes }
}

/// All the ways to place up to two steps, each with its chance.
fn shapes(stretches: &[Stretch], no_culprit: f64) -> Vec<(Vec<Step>, f64)> {
    let with_culprit = 1.0 - no_culprit;
    let all: f64 = stretches.iter().map(|stretch| stretch.prior).sum();
    let mut shapes = vec![(Vec::new(), no_culprit)];
    for (index, first) in stretches.iter().enumerate() {
        let step = |sign| Step { stretch: index, sign };
        shapes.push((vec![step(1.0)], with_culprit * first.prior / all));
        shapes.push((vec![step(-1.0)], no_culprit * IMPROVEMENT * first.prior / all));
        for (later, second) in stretches.iter().enumerate().skip(index + 1) {
            let both = with_culprit * first.prior / all * second.prior / all;
            let then = |sign| Step { stretch: later, sign };
            shapes.push((vec![step(1.0), then(1.0)], 2.0 * both * SECOND_CULPRIT));
            shapes.push((vec![step(1.0), then(-1.0)], both * IMPROVEMENT));
            shapes.push((vec![step(-1.0), then(1.0)], both * IMPROVEMENT));
        }
    }
    shapes
}

fn noises(threshold: f64) -> Vec<Noise> {
    let noise = |((of_run, chance), (times, other_chance)): ((f64, f64), (f64, f64))| Noise {
        of_run,
        of_job: (of_run * times).hypot(BUILD_NOISE * threshold),
        log_prior: (chance * other_chance).ln(),
    };
    iproduct!(RUN_NOISES, JOB_NOISES).map(noise).collect()
}

impl Noise {
    /// Of the mean of a job whose runs have `times` the usual variance.
    fn variance(&self, times: f64, runs: usize) -> f64 {
        self.of_job.powi(2) + times * self.of_run.powi(2) / runs as f64
    }
}

impl Fit {
    fn levels(&self, steps: &[Step], stretches: usize) -> Vec<f64> {
        let level = |at: usize| {
            let passed = steps.iter().zip(self.sizes).filter(|(step, _)| step.stretch < at);
            self.level + passed.map(|(_, size)| size).sum::<f64>()
        };
        (0..=stretches).map(level).collect()
    }
}

/// Weighted least squares under one noise, with each machine's own level taken out.
struct Regression {
    means: Column,
    /// For each stretch, what a step of size 1 in it would add to the means.
    steps: Vec<Column>,
    /// The logarithm of the likelihood of no step.
    flat: f64,
    /// The deviation of a step's size, before any probe.
    usual_size: f64,
    threshold: f64,
}

/// A number for each job.
struct Column {
    /// How far each is from its machine's mean, in standard deviations.
    centred: Vec<f64>,
    /// The mean on the machine of the newest job.
    newest_level: f64,
}

impl Regression {
    fn new(jobs: &[TimedJob<'_>], stretches: &[Stretch], noise: Noise, threshold: f64) -> Self {
        let (scatters, weights): (Vec<f64>, Vec<f64>) =
            jobs.iter().map(|it| it.weigh(noise)).unzip();
        let on_machine_of = |job: usize| {
            (0..jobs.len()).filter(move |&other| jobs[other].level() == jobs[job].level())
        };
        let weight_of_machine = |job| on_machine_of(job).map(|it| weights[it]).sum::<f64>();
        let column = |raw: Vec<f64>| {
            let level = |job| {
                on_machine_of(job).map(|it| weights[it] * raw[it]).sum::<f64>()
                    / weight_of_machine(job)
            };
            let centred = (0..jobs.len()).map(|job| (raw[job] - level(job)) * weights[job].sqrt());
            Column { centred: centred.collect(), newest_level: level(jobs.len() - 1) }
        };
        let means = column(jobs.iter().map(TimedJob::mean).collect());
        let step = |stretch: &Stretch| {
            column(jobs.iter().map(|job| f64::from(job.place >= stretch.last)).collect())
        };

        let machines = (0..jobs.len()).unique_by(|&job| jobs[job].level());
        let of_levels: f64 = machines.map(|job| weight_of_machine(job).ln()).sum();
        let of_weights: f64 = weights.iter().map(|weight| weight.ln()).sum();
        let distances =
            means.centred.iter().zip(&weights).map(|(it, weight)| it.abs() / weight.sqrt());
        Self {
            flat: scatters.iter().sum::<f64>() + (of_weights - of_levels - means.dot(&means)) / 2.0,
            usual_size: (2.0 * distances.fold(0.0, f64::max)).max(2.5 * threshold),
            steps: stretches.iter().map(step).collect(),
            means,
            threshold,
        }
    }

    /// The sizes have a normal prior, cut off at the threshold, and are integrated out.
    fn fit(&self, steps: &[Step]) -> Fit {
        let precision = self.usual_size.powi(-2);
        let none = Column { centred: Vec::new(), newest_level: 0.0 };
        let [one, two] = [0, 1].map(|n| steps.get(n).map_or(&none, |it| &self.steps[it.stretch]));
        // The normal equations: (a b; b d) * sizes = (u; v).
        let [a, b, d] = [one.dot(one) + precision, one.dot(two), two.dot(two) + precision];
        let [u, v] = [one.dot(&self.means), two.dot(&self.means)];
        let determinant = a * d - b * b;
        let sizes = [(d * u - b * v) / determinant, (a * v - b * u) / determinant];
        let errors = [(d / determinant).sqrt(), (a / determinant).sqrt()];

        let gain = sizes[0] * u + sizes[1] * v - (determinant / precision.powi(2)).ln();
        let mut log_likelihood = self.flat + gain / 2.0;
        for (index, step) in steps.iter().enumerate() {
            let before = normal_below(-self.threshold / self.usual_size);
            let after = normal_below((step.sign * sizes[index] - self.threshold) / errors[index]);
            log_likelihood += (after / before).ln();
        }
        let of_steps = sizes[0] * one.newest_level + sizes[1] * two.newest_level;
        Fit { log_likelihood, sizes, level: self.means.newest_level - of_steps }
    }
}

impl Column {
    fn dot(&self, other: &Self) -> f64 {
        self.centred.iter().zip(&other.centred).map(|(a, b)| a * b).sum()
    }
}

impl TimedJob<'_> {
    fn level(&self) -> (&str, Option<CommitPlace>) {
        (self.machine, self.apart)
    }

    pub fn mean(&self) -> f64 {
        self.values.iter().sum::<f64>() / self.values.len() as f64
    }

    /// The logarithm of the likelihood of its runs' scatter, and the weight of its mean. A job that
    /// scatters wildly counts for little, and does not make all others look noisy.
    fn weigh(&self, noise: Noise) -> (f64, f64) {
        let mean = self.mean();
        let squares: f64 = self.values.iter().map(|value| (value - mean).powi(2)).sum();
        let freedom = (self.values.len() - 1) as f64;
        let log_chance = |times: f64| {
            let variance = times * noise.of_run.powi(2);
            -(freedom * variance.ln() + squares / variance) / 2.0
        };
        let (wild, times) = WILD_JOB;
        let logs = [(1.0 - wild).ln() + log_chance(1.0), wild.ln() + log_chance(times)];
        let is_wild = 1.0 / (1.0 + (logs[0] - logs[1]).exp());
        let likelihood = logs[0].max(logs[1]) - is_wild.max(1.0 - is_wild).ln();
        (likelihood, 1.0 / noise.variance(times.powf(is_wild), self.values.len()))
    }
}

fn normal_below(deviations: f64) -> f64 {
    Normal::standard().cdf(deviations)
}
