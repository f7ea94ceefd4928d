//! What one process run says of one benchmark.

use std::fmt;

use serde::Deserialize;

use super::{BetterDirection, MeasureUnit, stats, timer};

/// One measure of one benchmark. A further measure of it is named `benchmark|measure`.
#[derive(Debug, Clone, PartialEq, Deserialize)]
pub struct Measurement {
    pub name: String,
    pub value: f64,
    pub unit: MeasureUnit,
    /// Which way is better, if the file or the unit says.
    #[serde(default)]
    pub direction: Option<BetterDirection>,
    #[serde(default)]
    pub noise: SampleNoise,
    /// False for a detail, such as a nested timer, that is kept only to be shown.
    pub judged: bool,
    /// The device or the workload's size. Values of different set-ups are not comparable.
    #[serde(default)]
    pub setup: Option<String>,
    /// For a time with few digits, the step of its last one.
    #[serde(default)]
    pub tick: Option<f64>,
    #[serde(default)]
    pub clock: Option<GpuClock>,
}

/// The clock that a GPU ran at during one measurement.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
pub struct GpuClock {
    pub hertz: f64,
    /// It was far below the device's own rate.
    pub is_throttled: bool,
}

/// How much the samples within one run scatter.
#[derive(Debug, Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SampleNoise {
    #[default]
    Unstated,
    /// The tool had too few samples to estimate the noise.
    TooFewSamples,
    /// The standard deviation, as a fraction of the value.
    Relative(f64),
    /// The file declares that the value does not vary.
    Exact,
}

impl Measurement {
    /// A judged series, with its unit normalised and the direction that the unit implies.
    pub fn new(name: impl Into<String>, value: f64, unit: &str) -> Self {
        let direction = BetterDirection::of_unit(unit);
        let tick = timer::tick_of(value, unit);
        let (value, unit) = MeasureUnit::normalise(value, unit);
        let noise = SampleNoise::Unstated;
        Self {
            name: name.into(),
            value,
            unit,
            direction,
            noise,
            judged: true,
            setup: None,
            tick,
            clock: None,
        }
    }

    /// The median of a run's samples. The value is NaN if any sample is not finite.
    pub fn of_samples(name: impl Into<String>, samples: &[f64], unit: &str) -> Self {
        let all_finite = samples.iter().all(|sample| sample.is_finite());
        let value = if all_finite { stats::median(samples.iter().copied()) } else { f64::NAN };
        let deviation = stats::variance(samples.iter().copied()).sqrt();
        Self::new(name, value, unit).with_noise(deviation / value)
    }

    /// Sets the relative standard deviation, unless it is not finite.
    pub fn with_noise(self, relative: f64) -> Self {
        if relative.is_finite() {
            Self { noise: SampleNoise::Relative(relative.abs()), ..self }
        } else {
            self
        }
    }
}

/// A benchmark that a file names without giving a value for it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct MissingValue {
    pub name: String,
    pub kind: MissingValueKind,
    /// The tool's words, or ours for an unreadable row.
    pub cause: String,
    pub judged: bool,
}

impl MissingValue {
    /// Whether a judged benchmark has broken, as opposed to being skipped on purpose.
    pub fn is_fault(&self) -> bool {
        self.judged && self.kind != MissingValueKind::Skipped
    }
}

impl fmt::Display for MissingValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let what = match self.kind {
            MissingValueKind::Skipped => "was skipped",
            MissingValueKind::Unreadable => "cannot be read",
            MissingValueKind::Failed => "failed",
        };
        let colon = if self.cause.is_empty() { "" } else { ": " };
        write!(f, "{} {what}{colon}{}", self.name, self.cause)
    }
}

/// Ordered from least to most serious.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum MissingValueKind {
    Skipped,
    Unreadable,
    Failed,
}
