//! Reading a commit's policy. It comes through the API, so that it can be had when git fails.

use std::{collections::HashMap, sync::Mutex};

use super::{Engine, Result, error::blocking};
use crate::{
    github::{FileContent, RepoApi},
    model::{Digest, POLICY_PATH, RepoId, Sha},
    plan::Rules,
    policy::{self, Diagnostic, Severity},
};

/// Commits remembered before the memory starts afresh.
const MAX_COMMITS: usize = 20_000;
const MAX_POLICIES: usize = 2_000;

/// A commit's policy never changes, and most commits share theirs with the one before.
#[derive(Debug, Default)]
pub(super) struct Policies(Mutex<Known>);

#[derive(Debug, Default)]
struct Known {
    by_commit: HashMap<(RepoId, Sha), Rules>,
    by_content: HashMap<Digest, Rules>,
}

impl Engine {
    /// Never [`Rules::Unreadable`]: that is an error here.
    pub async fn rules_at(&self, api: &RepoApi, repo: RepoId, commit: &Sha) -> Result<Rules> {
        let known = || self.policies.0.lock().expect("no panic under this lock");
        let key = (repo, commit.clone());
        if let Some(rules) = known().by_commit.get(&key) {
            return Ok(rules.clone());
        }
        let rules = self.rules_in(api.file(commit, POLICY_PATH).await?).await?;
        let mut known = known();
        if known.by_commit.len() >= MAX_COMMITS || known.by_content.len() >= MAX_POLICIES {
            *known = Known::default();
        }
        known.by_content.extend(rules.digest().map(|digest| (digest.clone(), rules.clone())));
        known.by_commit.insert(key, rules.clone());
        Ok(rules)
    }

    pub async fn rules_in(&self, file: Option<FileContent>) -> Result<Rules> {
        let bytes = match file {
            None => return Ok(Rules::Absent),
            Some(FileContent::NotServed) => return Ok(not_a_file()),
            Some(FileContent::Bytes(bytes)) => bytes,
        };
        let digest = Digest::of_bytes(&bytes);
        let seen = self
            .policies
            .0
            .lock()
            .expect("no panic under this lock")
            .by_content
            .get(&digest)
            .cloned();
        match seen {
            Some(rules) => Ok(rules),
            None => blocking("reading the policy", move || parse(digest, &bytes)).await,
        }
    }
}

fn parse(digest: Digest, bytes: &[u8]) -> Rules {
    match policy::parse(bytes) {
        Ok(valid) => {
            Rules::Valid { digest, policy: valid.policy.into(), warnings: valid.warnings.into() }
        }
        Err(invalid) => Rules::Invalid { digest, errors: invalid.errors.into() },
    }
}

fn not_a_file() -> Rules {
    let error = Diagnostic {
        severity: Severity::Error,
        line: 1,
        column: 1,
        message: "the policy is not a plain file of under 1 MB".into(),
        hint: None,
        source_line: String::new(),
    };
    Rules::Invalid { digest: Digest::of(&error), errors: [error].into() }
}
