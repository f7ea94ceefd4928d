//! From a run's files to a round.

use std::collections::BTreeSet;

use super::{
    BenchReport, BenchRound, MAX_SERIES, RoundError,
    format::{self, BenchFile, BenchFileContent},
};
use crate::model::JobFiles;

/// Reads the files as one process run. `named` are the files asked for by name, not by a pattern.
/// A file that may hold results and gives none is an error. Others, such as logs, are only listed.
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
            BenchFileContent::Results(tool, reports, unsupported) => {
                unread.extend(unsupported.map(|unsupported| (name, Some(unsupported))));
                size += reports.iter().map(BenchReport::size).sum::<usize>();
                tools.insert(tool);
                round.reports.extend(reports.into_iter().map(|report| report.finish(name)));
            }
            BenchFileContent::Unsupported(unsupported) => unread.push((name, Some(unsupported))),
            BenchFileContent::Other => unread.push((name, None)),
            BenchFileContent::Companion => {}
        }
        if size > MAX_SERIES {
            return Err(RoundError::TooLarge);
        }
    }
    if size == 0 && unread.iter().all(|(_, unsupported)| unsupported.is_none()) {
        return Err(no_results_error(names));
    }
    for (name, unsupported) in unread {
        // A tool's table for people says nothing new beside the results that it was made from.
        let is_repeat = unsupported.as_ref().is_some_and(|it| it.only_repeats(&tools, &round));
        let accounted = if is_repeat {
            round.ignored.account_for(name, false, None)
        } else {
            let is_named = named.iter().any(|named| named == name);
            let format = unsupported.map(|unsupported| unsupported.format);
            round.ignored.account_for(name, is_named, format)
        };
        accounted.map_err(|cause| RoundError::Unread { file: name.into(), cause })?;
    }
    Ok(round)
}

/// As [`read_round`], for a run that was asked for some series only. A program that has none of them
/// may leave an empty file, or none. If all do, the next round asks for every series.
pub fn read_narrowed_round(
    files: &dyn JobFiles,
    names: &[String],
    asked: BTreeSet<String>,
) -> Result<BenchRound, RoundError> {
    let mut written = Vec::new();
    for name in names {
        if !files.read(name)?.bytes.trim_ascii().is_empty() {
            written.push(name.clone());
        }
    }
    let round = match read_round(files, &written, &[]) {
        Err(RoundError::NoFiles | RoundError::NoResults { .. }) => BenchRound::default(),
        round => round?,
    };
    Ok(round.asked_for(asked))
}

fn no_results_error(names: &[String]) -> RoundError {
    match names {
        [] => RoundError::NoFiles,
        [only] => RoundError::NoResults { files: only.clone() },
        [first, rest @ ..] => {
            RoundError::NoResults { files: format!("{first} or {} more", rest.len()) }
        }
    }
}
