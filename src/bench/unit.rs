//! Units, brought to one scale so that `1,200 ns` and `1.2 µs` are the same value.

use serde::{Deserialize, Serialize};

use crate::model::Quantity;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum BetterDirection {
    LowerIsBetter,
    HigherIsBetter,
}

impl BetterDirection {
    /// What a change is multiplied by so that worse is positive.
    pub fn sign(self) -> f64 {
        match self {
            Self::LowerIsBetter => 1.0,
            Self::HigherIsBetter => -1.0,
        }
    }
}

/// `s`, `B`, `B/s`, `ops/s`, or any other unit as its file spells it. Empty for a bare number.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct MeasureUnit(String);

/// Words that mark a unit in which less is better.
const COSTS: [&str; 9] = [
    "allocations",
    "allocs",
    "cycles",
    "duration",
    "faults",
    "instructions",
    "latency",
    "misses",
    "time",
];

impl MeasureUnit {
    /// Converts times to seconds and sizes to bytes, in rates too.
    pub fn normalise(value: f64, spelled: &str) -> (f64, Self) {
        let (what, per) = split_rate(spelled);
        let (value, what) = if let Some(parts) = per_second(what) {
            (value / parts, "s")
        } else if let Some(bytes) = bytes_in(what) {
            (value * bytes, "B")
        } else {
            (value, what)
        };
        match per {
            Some(per) if let Some(parts) = per_second(per) => {
                (value * parts, Self(format!("{what}/s")))
            }
            Some(per) if !is_one_operation(per) => (value, Self(format!("{what}/{per}"))),
            _ => (value, Self(what.into())),
        }
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The quantity in this unit, if it is of the same kind.
    pub fn measure(&self, quantity: &Quantity) -> Option<f64> {
        let (value, unit) = Self::normalise(quantity.value, &quantity.unit);
        (unit == *self).then_some(value)
    }
}

impl BetterDirection {
    /// The direction that a unit implies. Bytes alone imply none: they may be used or free.
    pub(super) fn of_unit(spelled: &str) -> Option<Self> {
        let (what, per) = split_rate(spelled);
        let lower = what.to_lowercase();
        let is_cost = per_second(what).is_some()
            || lower.rsplit([' ', '-', '_']).next().is_some_and(|word| COSTS.contains(&word));
        let is_rate = per.and_then(per_second).is_some()
            || ["hz", "fps", "qps", "rps", "tps", "iops"].contains(&lower.as_str())
            || lower.ends_with("flops");
        let is_bytes_per_op = bytes_in(what).is_some() && per.is_some_and(is_one_operation);
        if is_rate && is_cost {
            None
        } else if is_rate {
            Some(Self::HigherIsBetter)
        } else if is_cost || is_bytes_per_op {
            Some(Self::LowerIsBetter)
        } else {
            None
        }
    }
}

fn split_rate(spelled: &str) -> (&str, Option<&str>) {
    match spelled.rsplit_once('/').or_else(|| spelled.rsplit_once(" per ")) {
        Some((what, per)) => (what.trim(), Some(per.trim())),
        None => (spelled.trim(), None),
    }
}

fn is_one_operation(per: &str) -> bool {
    ["op", "iter", "iteration", "call"].contains(&per)
}

/// How many of this unit of time make a second.
fn per_second(unit: &str) -> Option<f64> {
    Some(match fold_case(unit).as_str() {
        "ps" | "picoseconds" => 1e12,
        "ns" | "nsec" | "nanosecond" | "nanoseconds" => 1e9,
        "us" | "µs" | "μs" | "usec" | "microsecond" | "microseconds" => 1e6,
        "ms" | "msec" | "millisecond" | "milliseconds" => 1e3,
        "s" | "sec" | "secs" | "second" | "seconds" => 1.0,
        "min" | "minute" | "minutes" => 1.0 / 60.0,
        "h" | "hr" | "hour" | "hours" => 1.0 / 3600.0,
        _ => return None,
    })
}

fn bytes_in(unit: &str) -> Option<f64> {
    Some(match fold_case(unit).as_str() {
        "B" | "byte" | "bytes" => 1.0,
        "kB" | "KB" | "kilobytes" => 1e3,
        "MB" | "megabytes" => 1e6,
        "GB" | "gigabytes" => 1e9,
        "TB" | "terabytes" => 1e12,
        "kib" => 1024.0,
        "mib" => 1024f64.powi(2),
        "gib" => 1024f64.powi(3),
        "tib" => 1024f64.powi(4),
        _ => return None,
    })
}

/// Only words lose their case: `MS` is megasamples, and `Mb` megabits.
fn fold_case(unit: &str) -> String {
    if unit.len() > 2 { unit.to_lowercase() } else { unit.into() }
}
