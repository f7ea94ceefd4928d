//! Reading a job or a result that a later release may have written.

use serde::{Deserialize, de::DeserializeOwned};

use super::VERSION;

#[derive(Debug, thiserror::Error)]
pub enum ProtocolError {
    #[error("it has version {0}, and this proofgate knows versions up to {VERSION}")]
    Newer(u32),
    #[error(transparent)]
    Malformed(#[from] serde_json::Error),
}

/// Looks at the version first, since a newer document may have another shape altogether.
pub fn parse<T: DeserializeOwned>(json: &[u8]) -> Result<T, ProtocolError> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u32,
    }
    match serde_json::from_slice(json)? {
        Versioned { version } if version > VERSION => Err(ProtocolError::Newer(version)),
        _ => Ok(serde_json::from_slice(json)?),
    }
}
