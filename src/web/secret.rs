//! Tokens that a browser or a scraper proves itself with.

use crate::model::Digest;

pub fn random_token() -> String {
    hex::encode(rand::random::<[u8; 32]>())
}

/// Digests are compared, so that the time taken says nothing about the secret.
pub fn is_secret(given: impl AsRef<[u8]>, secret: &str) -> bool {
    Digest::of_bytes(given.as_ref()) == Digest::of_bytes(secret.as_bytes())
}
