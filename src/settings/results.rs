//! Where a check's history is pushed. The operator says so, never a policy: the App's token
//! reaches repositories that a policy's author may not write to.

use std::str::FromStr;

use crate::model::{Branch, CheckId, RepoName};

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
        let shares = |(at, one): (usize, &Self)| {
            let name = one.results.as_str();
            all[..at].iter().any(|other| other.results.as_str().eq_ignore_ascii_case(name))
        };
        match all.iter().enumerate().any(shares) {
            true => Err("each check needs a results repository of its own"),
            false => Ok(all),
        }
    }
}

impl FromStr for ResultsRepository {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parts = || {
            let (from, results) = text.split_once('=')?;
            let (source, check) = from.split_once(':').filter(|(_, check)| !check.is_empty())?;
            let (source, results) = (source.parse().ok()?, results.parse().ok()?);
            Some(Self { source, check: CheckId::new(check), results })
        };
        let entry = parts().ok_or("write each entry as `OWNER/REPO:CHECK=OWNER/RESULTS`")?;
        // A push to the measured repository would start the next measurement.
        let is_sibling = entry.source.owner().eq_ignore_ascii_case(entry.results.owner())
            && !entry.is_for(&entry.results);
        is_sibling.then_some(entry).ok_or("results go to another repository of the same owner")
    }
}

pub(super) fn branch(text: &str) -> Result<Branch, &'static str> {
    let is_valid =
        !text.contains('\0') && git2::Reference::is_valid_name(&format!("refs/heads/{text}"));
    is_valid.then(|| Branch::new(text)).ok_or("write a branch's name, such as `gh-pages`")
}
