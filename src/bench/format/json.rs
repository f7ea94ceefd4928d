//! JSON read row by row, so that one bad row loses nothing else.

use std::borrow::Cow;

use indexmap::IndexMap;
use regex::{Captures, regex};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use super::BenchFile;
use crate::bench::{BenchReport, RoundError, report::bounded};

pub type RawJsonObject<'a> = IndexMap<String, &'a RawValue>;

/// The top level of a file, with everything below it still unread.
pub enum RawJsonDocument<'a> {
    Object(RawJsonObject<'a>),
    Array(Vec<&'a RawValue>),
}

impl<'a> RawJsonDocument<'a> {
    pub fn parse(text: &'a str) -> serde_json::Result<Self> {
        if text.trim_start().starts_with('[') {
            serde_json::from_str(text).map(Self::Array)
        } else {
            serde_json::from_str(text).map(Self::Object)
        }
    }

    fn get(&self, key: &str) -> Option<&'a RawValue> {
        match self {
            Self::Object(object) => object.get(key).copied(),
            Self::Array(_) => None,
        }
    }

    pub fn has(&self, key: &str) -> bool {
        self.get(key).is_some()
    }

    /// Reads a top-level field, whose damage spoils the whole file. A missing field reads as null.
    pub fn field<T: Deserialize<'a>>(&self, key: &str, file: &BenchFile) -> Result<T, RoundError> {
        parse(self.get(key).unwrap_or(RawValue::NULL))
            .map_err(|cause| file.damaged(format!("`{key}`: {cause}")))
    }

    /// Whether some row of the list under `list` has the key.
    pub fn rows_have(&self, list: &str, key: &str) -> bool {
        let rows = self.get(list).and_then(|rows| parse::<Vec<&RawValue>>(rows).ok());
        rows.is_some_and(|rows| some_row_has(&rows, &[key]))
    }

    /// The rows of a list in which some row has all the keys.
    pub fn rows_with(&self, keys: &[&str]) -> Option<&[&'a RawValue]> {
        match self {
            Self::Array(rows) if some_row_has(rows, keys) => Some(rows),
            _ => None,
        }
    }
}

fn some_row_has(rows: &[&RawValue], keys: &[&str]) -> bool {
    let mut objects = rows.iter().filter_map(|row| parse::<RawJsonObject>(row).ok());
    objects.any(|object| keys.iter().all(|&key| object.contains_key(key)))
}

/// Parses a part of a file. The error has no position, which would count from the start of the part.
pub fn parse<'a, T: Deserialize<'a>>(raw: &'a RawValue) -> Result<T, String> {
    serde_json::from_str(raw.get()).map_err(|error| {
        let cause = error.to_string();
        cause.rsplit_once(" at line ").map_or(cause.as_str(), |(cause, _)| cause).into()
    })
}

/// Reads a row in two steps. If its `Name` can be read and its `Body` cannot, the gap has the
/// name that the series would have had, and so is not mistaken for a removal.
pub fn row<'a, Name: Deserialize<'a> + Into<String>, Body: Deserialize<'a>>(
    raw: &'a RawValue,
    report: &mut BenchReport,
) -> Option<(String, Body)> {
    let name = parse::<Name>(raw).map(|name| bounded(&name.into()));
    let (name, cause) = match (name, parse(raw)) {
        (Ok(name), Ok(body)) => return Some((name, body)),
        (Ok(name), Err(cause)) => (name, cause),
        (Err(cause), _) => (format!("row {}", report.size() + 1), cause),
    };
    report.unreadable(name, &cause);
    None
}

/// The name of a row that has it under `name`.
#[derive(Deserialize)]
pub struct NamedJsonRow {
    name: String,
}

impl From<NamedJsonRow> for String {
    fn from(row: NamedJsonRow) -> Self {
        row.name
    }
}

/// A number, in quotes or not. Anything else, and a missing one, is NaN.
#[derive(Debug, Clone, Copy)]
pub struct LenientNumber(pub f64);

impl Default for LenientNumber {
    fn default() -> Self {
        Self(f64::NAN)
    }
}

impl From<&RawValue> for LenientNumber {
    fn from(raw: &RawValue) -> Self {
        raw.get().trim_matches('"').trim().parse().map(Self).unwrap_or_default()
    }
}

impl<'de> Deserialize<'de> for LenientNumber {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        <&RawValue>::deserialize(deserializer).map(Self::from)
    }
}

/// Google Benchmark and Python write `NaN` and `Infinity` bare, which JSON does not allow.
pub fn quote_bare_numbers(text: &str) -> Cow<'_, str> {
    let tokens = regex!(r#""(?:[^"\\]|\\.)*"|-?(?:NaN|nan|Infinity|inf)"#);
    let is_bare = |token: &str| !token.starts_with('"');
    if !opens_like_json(text) || !tokens.find_iter(text).any(|token| is_bare(token.as_str())) {
        return text.into();
    }
    tokens.replace_all(text, |token: &Captures| {
        if is_bare(&token[0]) { format!("\"{}\"", &token[0]) } else { token[0].into() }
    })
}

fn opens_like_json(text: &str) -> bool {
    text.trim_start().starts_with(['{', '['])
}

pub fn is_cut(text: &str, error: &serde_json::Error) -> bool {
    error.is_eof() && opens_like_json(text)
}
