//! The ways a request fails, told apart by whether it may have had its effect.

use http::StatusCode;
use jiff::Timestamp;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, Clone, thiserror::Error)]
pub enum Error {
    #[error("GitHub's rate limit holds until {until}")]
    Limited { until: Timestamp },
    #[error("GitHub answered {status}: {message}")]
    Refused { status: StatusCode, message: String },
    /// Kept apart so that a missing installation is never taken for a missing file.
    #[error("the installation got no token: {0}")]
    NoToken(Box<Error>),
    #[error("the request was not sent, as the lease might not have outlasted it")]
    Lapsed,
    /// The request may or may not have had its effect.
    #[error("no usable answer from GitHub: {0}")]
    Lost(String),
    #[error("GitHub's answer is larger than {limit} bytes")]
    TooLarge { limit: u64 },
}

/// The `http` error's own message could quote a header, and with that a token.
impl From<http::Error> for Error {
    fn from(_: http::Error) -> Self {
        Self::Lost("the request cannot be written".into())
    }
}

impl Error {
    pub fn is(&self, wanted: StatusCode) -> bool {
        matches!(self, Self::Refused { status, .. } if *status == wanted)
    }

    pub fn may_have_had_effect(&self) -> bool {
        matches!(self, Self::Lost(_) | Self::TooLarge { .. })
    }

    /// Whether the same request would be refused again. A redirect or a 401 mends itself.
    pub fn is_final(&self) -> bool {
        matches!(self, Self::Refused { status, .. }
            if status.is_client_error() && *status != StatusCode::UNAUTHORIZED)
    }
}

/// Turns a 404, and nothing else, into `None`.
pub fn found<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if error.is(StatusCode::NOT_FOUND) => Ok(None),
        other => other.map(Some),
    }
}
