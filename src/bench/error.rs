//! Why a run's files give no round.

use super::{MAX_SERIES, format::FORMAT_NAMES};
use crate::{accounting::UnreadFile, model::FileError};

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum RoundError {
    #[error(transparent)]
    File(#[from] FileError),
    #[error("{file} is cut short or damaged: {cause}")]
    Damaged { file: String, cause: String },
    #[error("{file}: {cause}")]
    Unread { file: String, cause: UnreadFile },
    #[error("no file of benchmark results was found")]
    NoFiles,
    #[error("no benchmark results in {files}; the formats are {FORMAT_NAMES}")]
    NoResults { files: String },
    #[error("the results hold more than {MAX_SERIES} series; split the suite into several checks")]
    TooLarge,
}
