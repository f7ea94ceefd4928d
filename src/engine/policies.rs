//! Reading a commit's policy. It comes through the API, so that it can be had when git fails.

use std::{
    num::NonZeroUsize,
    sync::{Mutex, MutexGuard},
};

use lru::LruCache;

use super::{Result, error::blocking};
use crate::{
    change::LoadedPolicy,
    github::{FileContent, RepoApi},
    model::{Digest, POLICY_PATH, RepoId, Sha},
    policy,
    policy::{Diagnostic, DiagnosticSeverity},
    store::records::digest_of,
};

const MAX_COMMITS: NonZeroUsize = NonZeroUsize::new(20_000).unwrap();
const MAX_POLICIES: NonZeroUsize = NonZeroUsize::new(2_000).unwrap();

/// A commit's policy never changes, and most commits share theirs with the one before.
#[derive(Debug)]
pub(super) struct PolicyCache(Mutex<KnownPolicies>);

#[derive(Debug)]
struct KnownPolicies {
    /// `None` for a commit without a policy.
    digest_by_commit: LruCache<(RepoId, Sha), Option<Digest>>,
    by_digest: LruCache<Digest, LoadedPolicy>,
}

impl PolicyCache {
    pub fn new() -> Self {
        Self(Mutex::new(KnownPolicies {
            digest_by_commit: LruCache::new(MAX_COMMITS),
            by_digest: LruCache::new(MAX_POLICIES),
        }))
    }

    /// Never [`LoadedPolicy::Unreadable`]: that is an error here.
    pub async fn at_commit(
        &self,
        api: &RepoApi,
        repo: RepoId,
        commit: &Sha,
    ) -> Result<LoadedPolicy> {
        let key = (repo, commit.clone());
        if let Some(policy) = self.known_at(&key) {
            return Ok(policy);
        }
        let policy = self.parse(api.file(commit, POLICY_PATH).await?).await?;
        let mut known = self.lock();
        known.digest_by_commit.put(key, policy.digest().cloned());
        if let Some(digest) = policy.digest() {
            known.by_digest.put(digest.clone(), policy.clone());
        }
        Ok(policy)
    }

    pub async fn parse(&self, file: Option<FileContent>) -> Result<LoadedPolicy> {
        let bytes = match file {
            None => return Ok(LoadedPolicy::Absent),
            Some(FileContent::NotServed) => return Ok(not_a_file()),
            Some(FileContent::Bytes(bytes)) => bytes,
        };
        let digest = Digest::of_bytes(&bytes);
        if let Some(policy) = self.lock().by_digest.get(&digest) {
            return Ok(policy.clone());
        }
        blocking("reading the policy", move || parse(digest, &bytes)).await
    }

    fn known_at(&self, commit: &(RepoId, Sha)) -> Option<LoadedPolicy> {
        let known = &mut *self.lock();
        match known.digest_by_commit.get(commit)? {
            Some(digest) => known.by_digest.get(digest).cloned(),
            None => Some(LoadedPolicy::Absent),
        }
    }

    fn lock(&self) -> MutexGuard<'_, KnownPolicies> {
        self.0.lock().expect("no panic under this lock")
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
    LoadedPolicy::Invalid { digest: digest_of(&error), errors: [error].into() }
}
