//! JSON that we write, and JSON files that people or their tools have saved.

use serde::{Serialize, de::DeserializeOwned};

/// Serialising fails only on a map whose keys are no strings, and we have none.
const INFALLIBLE: &str = "our own types have string keys";

pub fn compact(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect(INFALLIBLE)
}

/// Indented JSON that ends with a newline.
pub fn pretty(value: &impl Serialize) -> String {
    serde_json::to_string_pretty(value).expect(INFALLIBLE) + "\n"
}

/// Parses a file that may start with a byte-order mark.
pub fn from_file<T: DeserializeOwned>(bytes: &[u8]) -> serde_json::Result<T> {
    serde_json::from_str(&encoding_rs::UTF_8.decode(bytes).0)
}
