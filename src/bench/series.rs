//! What one process run says of one benchmark.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{BetterDirection, MeasureUnit, sample};
use crate::model::{BenchRules, Pattern};

/// One measure of one benchmark. A further measure of it is named `benchmark|measure`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Measurement {
    pub name: String,
    pub value: f64,
    pub unit: MeasureUnit,
    /// As far as the file or the unit tells.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub direction: Option<BetterDirection>,
    #[serde(default)]
    pub noise: SampleNoise,
    /// False for a detail, such as a nested timer, that is kept only to be shown.
    pub judged: bool,
    /// The device or the workload's size. Values of different set-ups are not comparable.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub setup: Option<String>,
}

/// How much the samples within one run scatter.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SampleNoise {
    #[default]
    Unstated,
    /// The tool gave up on estimating it.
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
        let (value, unit) = MeasureUnit::normalise(value, unit);
        let noise = SampleNoise::Unstated;
        Self { name: name.into(), value, unit, direction, noise, judged: true, setup: None }
    }

    /// The median of a run's samples. One sample that is no number makes it none.
    pub fn of_samples(name: impl Into<String>, samples: &[f64], unit: &str) -> Self {
        let sound = samples.iter().all(|sample| sample.is_finite());
        let value = if sound { sample::median(samples.iter().copied()) } else { f64::NAN };
        let deviation = sample::variance(samples.iter().copied()).sqrt();
        Self::new(name, value, unit).with_noise(deviation / value)
    }

    /// States the relative standard deviation, if it is a number.
    pub fn with_noise(self, relative: f64) -> Self {
        match relative.is_finite() {
            true => Self { noise: SampleNoise::Relative(relative.abs()), ..self },
            false => self,
        }
    }
}

/// Whether a series counts. `include` narrows the judged ones, and a pattern of it that names a
/// measure (`**|cpu_time`) brings in a detail.
pub fn is_included(name: &str, judged: bool, rules: &BenchRules) -> bool {
    match rules.include.deciding(name.as_bytes()) {
        Some(pattern) => !pattern.is_negated() && (judged || pattern.as_str().contains('|')),
        None => judged && rules.include.0.first().is_none_or(Pattern::is_negated),
    }
}

/// The rules overrule the file.
pub fn direction(
    name: &str,
    stated: Option<BetterDirection>,
    rules: &BenchRules,
) -> Option<BetterDirection> {
    let name = name.as_bytes();
    match (rules.higher_is_better.matches(name), rules.lower_is_better.matches(name)) {
        (true, false) => Some(BetterDirection::HigherIsBetter),
        (false, true) => Some(BetterDirection::LowerIsBetter),
        (false, false) => stated,
        (true, true) => None,
    }
}

/// A benchmark that a file names without giving a value for it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct MissingValue {
    pub name: String,
    pub kind: MissingValueKind,
    /// The tool's words, or ours for an unreadable row.
    pub cause: String,
    pub judged: bool,
}

impl MissingValue {
    /// A benchmark that counts has broken, as opposed to being left out on purpose.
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

/// Ordered by how much it matters.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MissingValueKind {
    Skipped,
    Unreadable,
    Failed,
}
