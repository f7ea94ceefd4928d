//! From a run's files to a round.

use std::collections::BTreeSet;

use super::{
    Round,
    format::{self, Reading, Source},
};
use crate::model::{FileError, Files};

/// Far above any real suite, and low enough for ten rounds to be stored.
pub const MAX_SERIES: usize = 200_000;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum RoundError {
    #[error(transparent)]
    File(#[from] FileError),
    #[error("{file} is cut short or damaged: {cause}")]
    Damaged { file: String, cause: String },
    #[error("{file} is {what}, which is not read; {advice}")]
    Refused { file: String, what: &'static str, advice: &'static str },
    #[error("no file of benchmark results was found")]
    NoFiles,
    #[error("no benchmark results in {files}; the formats are {}", format::NAMES)]
    NoResults { files: String },
    #[error("the results hold more than {MAX_SERIES} series; split the suite into several checks")]
    TooLarge,
}

/// Reads the named files as one process run. Those that hold no results, such as logs, are passed
/// over; a damaged one spoils the round.
pub fn read_round(files: &dyn Files, names: &[String]) -> Result<Round, RoundError> {
    let given: BTreeSet<&str> = names.iter().map(String::as_str).collect();
    let listed: BTreeSet<String> = files.names().into_iter().collect();
    let mut round = Round::default();
    let mut refusal = None;
    let mut size = 0;
    for &name in given.iter().filter(|name| !name.ends_with(".bin")) {
        match format::read(&Source { name, files, given: &given, listed: &listed })? {
            Reading::Results(report) => {
                size += report.size();
                round.reports.push(report.finish(name));
            }
            Reading::Refused { what, advice } => {
                refusal.get_or_insert(RoundError::Refused { file: name.into(), what, advice });
            }
            Reading::Other => {}
        }
        if size > MAX_SERIES {
            return Err(RoundError::TooLarge);
        }
    }
    match size {
        0 => Err(refusal.unwrap_or_else(|| nothing_in(names))),
        _ => Ok(round),
    }
}

fn nothing_in(names: &[String]) -> RoundError {
    match names {
        [] => RoundError::NoFiles,
        [only] => RoundError::NoResults { files: only.clone() },
        [first, rest @ ..] => {
            RoundError::NoResults { files: format!("{first} or {} more", rest.len()) }
        }
    }
}
