//! Why a reconcile ends early.

use futures_util::FutureExt;
use jiff::Timestamp;

use crate::{github, store};

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    GitHub(#[from] github::Error),
    #[error(transparent)]
    Store(#[from] store::Error),
    #[error("the data folder failed: {0}")]
    Disk(#[from] std::io::Error),
    /// The next download may be whole.
    #[error("{0}")]
    CorruptDownload(String),
    #[error("the repository is archived")]
    Archived,
    #[error("{0}")]
    Other(String),
}

impl Error {
    pub(super) fn limited_until(&self) -> Option<Timestamp> {
        match self {
            Self::GitHub(github::Error::Limited { until }) => Some(*until),
            _ => None,
        }
    }
}

/// For work that would hold up other reconciles. `what` names it if it panics.
pub(super) async fn blocking<T: Send + 'static>(
    what: &str,
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(|_| Error::Other(format!("{what} panicked")))
}

pub(super) async fn without_panic<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    let caught = std::panic::AssertUnwindSafe(Box::pin(work)).catch_unwind().await;
    caught.unwrap_or_else(|_| {
        Err(Error::Other("the server met a bug; its log has the details".into()))
    })
}

/// Lets independent steps go on after one has failed, and fails the reconcile at the end.
#[derive(Debug, Default)]
pub(super) struct DeferredErrors(Option<Error>);

impl DeferredErrors {
    /// Without the database, nothing more may be done: no intent could be recorded.
    pub fn absorb(&mut self, step: Result<()>) -> Result<()> {
        match step {
            Err(error @ Error::Store(_)) => return Err(error),
            // A plain failure is retried sooner than a limit lifts, so it goes first.
            Err(error) if self.0.as_ref().is_none_or(|first| first.limited_until().is_some()) => {
                self.0 = Some(error);
            }
            _ => {}
        }
        Ok(())
    }

    pub fn finish(self) -> Result<()> {
        self.0.map_or(Ok(()), Err)
    }
}
