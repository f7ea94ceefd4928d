//! A point's values as text of a fixed width, so that SQL can cut one series out of it.

use crate::store::{Error, Result};

pub const WIDTH: usize = 16;

pub fn pack(values: &[f64]) -> String {
    hex::encode(values.iter().flat_map(|value| value.to_be_bytes()).collect::<Vec<_>>())
}

pub fn unpack(text: &str) -> Result<Vec<f64>> {
    let value = |digits: &[u8; WIDTH]| {
        let bits = u64::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()?;
        Some(f64::from_bits(bits))
    };
    let values = text.as_bytes().as_chunks().0.iter().map(value);
    values.collect::<Option<_>>().ok_or_else(|| Error::Unreadable("a point's values".into()))
}
