//! Reading a commit's policy. It comes through the API, so that it can be had when git fails.

use std::{collections::HashMap, sync::Mutex};

use super::{Engine, Result, error::blocking};
use crate::{
    change::LoadedPolicy,
    github::{FileContent, RepoApi},
    model::{Digest, POLICY_PATH, RepoId, Sha},
    policy,
    policy::{Diagnostic, DiagnosticSeverity},
};

/// Commits remembered before the memory starts afresh.
const MAX_COMMITS: usize = 20_000;
const MAX_POLICIES: usize = 2_000;

/// A commit's policy never changes, and most commits share theirs with the one before.
#[derive(Debug, Default)]
pub(super) struct PolicyCache(Mutex<Known>);

#[derive(Debug, Default)]
struct Known {
    by_commit: HashMap<(RepoId, Sha), LoadedPolicy>,
    by_content: HashMap<Digest, LoadedPolicy>,
}

impl Engine {
    /// Never [`LoadedPolicy::Unreadable`]: that is an error here.
    pub async fn policy_at(
        &self,
        api: &RepoApi,
        repo: RepoId,
        commit: &Sha,
    ) -> Result<LoadedPolicy> {
        let known = || self.policies.0.lock().expect("no panic under this lock");
        let key = (repo, commit.clone());
        if let Some(rules) = known().by_commit.get(&key) {
            return Ok(rules.clone());
        }
        let rules = self.parse_policy_file(api.file(commit, POLICY_PATH).await?).await?;
        let mut known = known();
        if known.by_commit.len() >= MAX_COMMITS || known.by_content.len() >= MAX_POLICIES {
            *known = Known::default();
        }
        known.by_content.extend(rules.digest().map(|digest| (digest.clone(), rules.clone())));
        known.by_commit.insert(key, rules.clone());
        Ok(rules)
    }

    pub async fn parse_policy_file(&self, file: Option<FileContent>) -> Result<LoadedPolicy> {
        let bytes = match file {
            None => return Ok(LoadedPolicy::Absent),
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

fn parse(digest: Digest, bytes: &[u8]) -> LoadedPolicy {
    match policy::parse(bytes) {
        Ok(valid) => LoadedPolicy::Valid {
            digest,
            policy: valid.policy.into(),
            warnings: valid.warnings.into(),
        },
        Err(invalid) => LoadedPolicy::Invalid { digest, errors: invalid.errors.into() },
    }
}

fn not_a_file() -> LoadedPolicy {
    let error = Diagnostic {
        severity: DiagnosticSeverity::Error,
        line: 1,
        column: 1,
        message: "the policy is not a plain file of under 1 MB".into(),
        hint: None,
        source_line: String::new(),
    };
    LoadedPolicy::Invalid { digest: Digest::of(&error), errors: [error].into() }
}
