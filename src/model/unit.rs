//! Amounts as a policy or a flag writes them.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct InvalidAmount(&'static str);

/// A relative change: `2%` is 0.02.
#[derive(Debug, Clone, Copy, PartialEq, PartialOrd, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Ratio(pub f64);

impl FromStr for Ratio {
    type Err = InvalidAmount;

    fn from_str(text: &str) -> Result<Self, InvalidAmount> {
        match split_amount(text) {
            Some((percent, "%")) => Ok(Self(percent / 100.0)),
            _ => Err(InvalidAmount("write a percentage with its sign, such as `2%` or `0.5%`")),
        }
    }
}

/// An absolute change, such as `2ms` or `4KiB`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Quantity {
    pub value: f64,
    pub unit: String,
}

impl FromStr for Quantity {
    type Err = InvalidAmount;

    fn from_str(text: &str) -> Result<Self, InvalidAmount> {
        let (value, unit) = split_amount(text)
            .ok_or(InvalidAmount("write an amount and its unit, such as `2ms` or `4KiB`"))?;
        Ok(Self { value, unit: unit.into() })
    }
}

fn split_amount(text: &str) -> Option<(f64, &str)> {
    let text = text.trim();
    let end = text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len());
    let value: f64 = text[..end].parse().ok()?;
    value.is_finite().then(|| (value, text[end..].trim_start()))
}
