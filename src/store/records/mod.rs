//! The stored format: every value that the database holds as JSON.
//!
//! `XRecord` states how the domain type `X` is stored, through serde's remote derive, so a change
//! to `X` either leaves the stored form as it is or does not compile. The golden files in
//! `tests/fixtures/records` pin every name.
//!
//! - To rename a field or a variant in Rust, keep its stored name with `#[serde(rename)]`.
//! - A new field needs `#[serde(default)]`, with a default that is right for the rows that lack it.
//! - Any other change raises [`RECORDS_VERSION`], with a step in `store/migrations`.

/// Makes each record usable in `#[serde_as]`, and as the stored form of its type.
macro_rules! records {
    ($($record:ty => $domain:ty),* $(,)?) => {$(
        impl serde_with::SerializeAs<$domain> for $record {
            fn serialize_as<S: serde::Serializer>(value: &$domain, to: S) -> Result<S::Ok, S::Error> {
                Self::serialize(value, to)
            }
        }

        impl<'de> serde_with::DeserializeAs<'de, $domain> for $record {
            fn deserialize_as<D: serde::Deserializer<'de>>(from: D) -> Result<$domain, D::Error> {
                Self::deserialize(from)
            }
        }

        impl super::Stored for $domain {
            type Record = $record;
        }
    )*};
}

mod benchmarks;
mod bisect;
mod cell;
mod change;
mod check_run;
mod common;
mod gate;
mod history;
mod job;
mod outcome;
mod pages;
mod parts;
mod progress;
mod reason;
mod reuse;
mod rules;
mod tests;

use std::io;

pub use progress::*;
use serde_with::{DeserializeAs, Same, SerializeAs, de::DeserializeAsWrap, ser::SerializeAsWrap};

use crate::model::{Digest, json};

pub const RECORDS_VERSION: i64 = 2;

/// A type that the database can hold.
pub trait Stored: Sized {
    type Record: SerializeAs<Self> + for<'de> DeserializeAs<'de, Self>;
}

impl<T: Stored> Stored for Vec<T> {
    type Record = Vec<T::Record>;
}

/// Text is stored as JSON too, since PostgreSQL refuses a NUL.
impl Stored for String {
    type Record = Same;
}

pub fn encode<T: Stored>(value: &T) -> String {
    json::compact(&SerializeAsWrap::<T, T::Record>::new(value))
}

pub fn decode<T: Stored>(json: &str) -> serde_json::Result<T> {
    serde_json::from_str(json).map(DeserializeAsWrap::<T, T::Record>::into_inner)
}

/// Changes only if the stored form does, so it can be stored itself.
pub fn digest_of<T: Stored>(value: &T) -> Digest {
    Digest::of_bytes(encode(value).as_bytes())
}

/// How many bytes the stored form takes. It is counted without being kept.
pub fn encoded_size<T: Stored>(value: &T) -> u64 {
    let mut counter = ByteCounter(0);
    let written = serde_json::to_writer(&mut counter, &SerializeAsWrap::<T, T::Record>::new(value));
    written.map_or(u64::MAX, |()| counter.0)
}

struct ByteCounter(u64);

impl io::Write for ByteCounter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0 += bytes.len() as u64;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
