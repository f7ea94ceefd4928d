//! The results that may be reused.

use std::cmp::Reverse;

use super::{
    Result, Store, Transaction,
    records::encode,
    row::{RowExt, millis, unless_damaged},
};
use crate::{
    job::{CellKey, KeptResult, ResultScope, ReuseFingerprint},
    model::RepoId,
};

impl Store {
    /// The newest first. If one cannot be read there are none, as it may have taken a pass back.
    pub async fn kept_results(
        &self,
        repo: RepoId,
        scopes: &[ResultScope],
        fingerprint: &ReuseFingerprint,
    ) -> Result<Vec<KeptResult>> {
        let mut found = Vec::new();
        for scope in scopes {
            let query = sqlx::query(
                "SELECT result FROM kept_results
                 WHERE repo_id = $1 AND scope = $2 AND fingerprint IN ($3, $4)",
            );
            let query = query
                .bind(repo.0)
                .bind(encode(scope))
                .bind(fingerprint.digest().to_string())
                .bind(fingerprint.digest_without_flags().to_string());
            for row in query.fetch_all(&self.readers).await? {
                let Some(result) = unless_damaged(row.record::<KeptResult>("result")) else {
                    return Ok(Vec::new());
                };
                found.push(result);
            }
        }
        found.sort_by_key(|result| Reverse((result.origin.finished_at, result.summary.verdict)));
        Ok(found)
    }

    /// The cell's last result in the first of the scopes that has one.
    pub async fn last_kept_result(
        &self,
        repo: RepoId,
        scopes: &[ResultScope],
        cell: &CellKey,
    ) -> Result<Option<KeptResult>> {
        for scope in scopes {
            let query = sqlx::query(
                "SELECT result FROM kept_results WHERE repo_id = $1 AND scope = $2 AND cell = $3
                 ORDER BY kept_at DESC LIMIT 1",
            );
            let query = query.bind(repo.0).bind(encode(scope)).bind(cell.digest().to_string());
            if let Some(row) = query.fetch_optional(&self.readers).await? {
                return Ok(unless_damaged(row.record("result")));
            }
        }
        Ok(None)
    }
}

impl Transaction {
    pub async fn keep_result(
        &mut self,
        repo: RepoId,
        cell: &CellKey,
        result: &KeptResult,
    ) -> Result<()> {
        let Some(scope) = &result.key.scope else { return Ok(()) };
        for digest in result.digests() {
            sqlx::query(
                "INSERT INTO kept_results (repo_id, scope, fingerprint, cell, kept_at, result)
                 VALUES ($1, $2, $3, $4, $5, $6)
                 ON CONFLICT (repo_id, scope, fingerprint) DO UPDATE SET kept_at = $5, result = $6",
            )
            .bind(repo.0)
            .bind(encode(scope))
            .bind(digest.to_string())
            .bind(cell.digest().to_string())
            .bind(millis(self.now))
            .bind(encode(result))
            .execute(&mut *self.tx)
            .await?;
        }
        Ok(())
    }
}
