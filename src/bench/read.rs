//! From a run's files to a round.

use std::collections::BTreeSet;

use super::{
    BenchRound, format,
    format::{BenchFile, BenchFileContent},
    round::BenchReport,
};
use crate::{
    accounting::UnreadFile,
    model::{FileError, JobFiles},
};

/// Far above any real suite, and low enough for ten rounds to be stored.
pub const MAX_SERIES: usize = 200_000;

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
    #[error("no benchmark results in {files}; the formats are {}", format::NAMES)]
    NoResults { files: String },
    #[error("the results hold more than {MAX_SERIES} series; split the suite into several checks")]
    TooLarge,
}

/// Reads the files as one process run. `named` are those that were asked for by their very name.
/// A file that may hold results and gives none spoils the round. Others, such as logs, are listed.
pub fn read_round(
    files: &dyn JobFiles,
    names: &[String],
    named: &[String],
) -> Result<BenchRound, RoundError> {
    let given: BTreeSet<&str> = names.iter().map(String::as_str).collect();
    let listed: BTreeSet<String> = files.names().into_iter().collect();
    let mut round = BenchRound::default();
    let mut tools = BTreeSet::new();
    let mut unread = Vec::new();
    let mut size = 0;
    for &name in &given {
        match format::read(&BenchFile { name, files, given: &given, listed: &listed })? {
            BenchFileContent::Results(tool, reports, beside) => {
                unread.extend(beside.map(|refusal| (name, Some(refusal))));
                size += reports.iter().map(BenchReport::size).sum::<usize>();
                tools.insert(tool);
                round.reports.extend(reports.into_iter().map(|report| report.finish(name)));
            }
            BenchFileContent::Refused(refusal) => unread.push((name, Some(refusal))),
            BenchFileContent::Other => unread.push((name, None)),
            BenchFileContent::Companion => {}
        }
        if size > MAX_SERIES {
            return Err(RoundError::TooLarge);
        }
    }
    if size == 0 && unread.iter().all(|(_, refusal)| refusal.is_none()) {
        return Err(nothing_in(names));
    }
    for (name, refusal) in unread {
        // A tool's table for people says nothing new beside the results that it was made from.
        let listed = if refusal.as_ref().is_some_and(|refusal| refusal.only_repeats(&tools, &round))
        {
            round.ignored.account_for(name, false, None)
        } else {
            let is_named = named.iter().any(|named| named == name);
            round.ignored.account_for(name, is_named, refusal.map(|refusal| refusal.format))
        };
        listed.map_err(|cause| RoundError::Unread { file: name.into(), cause })?;
    }
    Ok(round)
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
