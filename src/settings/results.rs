//! Where a check's history is pushed. The operator says so, never a policy: the App's token
//! reaches repositories that a policy's author may not write to.

use std::str::FromStr;

use itertools::Itertools as _;

use crate::model::{CheckId, RepoName};

/// `OWNER/REPO:CHECK=OWNER/RESULTS`
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ResultsRepository {
    source: RepoName,
    pub check: CheckId,
    pub results: RepoName,
}

impl ResultsRepository {
    pub fn is_for(&self, repo: &RepoName) -> bool {
        self.source.as_str().eq_ignore_ascii_case(repo.as_str())
    }

    pub(super) fn parse_list(text: &str) -> Result<Vec<Self>, &'static str> {
        let entries = text.split([',', ' ', '\n']).filter(|entry| !entry.is_empty());
        let all: Vec<Self> = entries.map(str::parse).collect::<Result<_, _>>()?;
        if !all.iter().map(|entry| entry.results.as_str().to_ascii_lowercase()).all_unique() {
            return Err("each check needs a results repository of its own");
        }
        Ok(all)
    }

    fn split(text: &str) -> Option<Self> {
        let (from, results) = text.split_once('=')?;
        let (source, check) = from.split_once(':').filter(|(_, check)| !check.is_empty())?;
        Some(Self {
            source: source.parse().ok()?,
            check: CheckId::new(check),
            results: results.parse().ok()?,
        })
    }
}

impl FromStr for ResultsRepository {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let entry =
            Self::split(text).ok_or("write each entry as `OWNER/REPO:CHECK=OWNER/RESULTS`")?;
        // A push to the measured repository would start the next measurement.
        let is_sibling = entry.source.owner().eq_ignore_ascii_case(entry.results.owner())
            && !entry.is_for(&entry.results);
        if !is_sibling {
            return Err("results go to another repository of the same owner");
        }
        Ok(entry)
    }
}
