//! Searches for culprits.

use sqlx::any::AnyRow;

use super::{
    Result, Store, Transaction,
    records::encode,
    row::{RowExt, millis, unless_damaged},
};
use crate::{
    bisect::Bisection,
    model::{BisectionId, CheckId, Login, RepoId},
    queue::{RepoWork, WorkKey},
};

/// A repository has no more searches under way or waiting.
pub const MAX_LIVE_BISECTIONS: i64 = 20;
/// How many searches are listed, or looked through for earlier culprits.
pub const RECENT_BISECTIONS: i64 = 50;

#[derive(Debug, Clone)]
pub struct LiveBisection {
    pub bisection: Bisection,
    pub stopped_by: Option<Login>,
}

impl Store {
    /// Oldest first.
    pub async fn live_bisections(&self, repo: RepoId) -> Result<Vec<LiveBisection>> {
        let query = sqlx::query(
            "SELECT bisection, stopped_by FROM bisections WHERE repo_id = $1 AND is_live = 1
             ORDER BY started_at, id",
        );
        let rows = query.bind(repo.0).fetch_all(&self.readers).await?;
        let read = |row: &AnyRow| {
            let stopped_by = row.optional("stopped_by", RowExt::text)?.map(Login::new);
            Ok(LiveBisection { bisection: row.record("bisection")?, stopped_by })
        };
        Ok(rows.iter().map(read).filter_map(unless_damaged).collect())
    }

    /// Newest first.
    pub async fn recent_bisections(&self, repo: RepoId) -> Result<Vec<Bisection>> {
        let query = sqlx::query(
            "SELECT bisection FROM bisections WHERE repo_id = $1 ORDER BY started_at DESC, id LIMIT $2",
        );
        let rows = query.bind(repo.0).bind(RECENT_BISECTIONS).fetch_all(&self.readers).await?;
        Ok(readable(&rows))
    }

    /// Those that have found a culprit, of one check or of all. Newest first.
    pub async fn blaming_bisections(
        &self,
        repo: RepoId,
        check: Option<&CheckId>,
    ) -> Result<Vec<Bisection>> {
        let query = sqlx::query(
            "SELECT bisection FROM bisections
             WHERE repo_id = $1 AND has_culprit = 1 AND ($2 = '' OR check_id = $2)
             ORDER BY started_at DESC, id LIMIT $3",
        );
        let query = query.bind(repo.0).bind(check.map_or("", CheckId::as_str));
        Ok(readable(&query.bind(RECENT_BISECTIONS).fetch_all(&self.readers).await?))
    }

    pub async fn bisection(&self, repo: RepoId, id: &BisectionId) -> Result<Option<Bisection>> {
        let query = sqlx::query("SELECT bisection FROM bisections WHERE repo_id = $1 AND id = $2");
        let row = query.bind(repo.0).bind(id.as_str()).fetch_optional(&self.readers).await?;
        Ok(row.map(|row| row.record("bisection")).transpose()?)
    }
}

fn readable(rows: &[AnyRow]) -> Vec<Bisection> {
    rows.iter().map(|row| row.record("bisection")).filter_map(unless_damaged).collect()
}

impl Transaction {
    /// Starts the search, unless it exists. Says whether there was room for it.
    pub async fn add_bisection(&mut self, repo: RepoId, bisection: &Bisection) -> Result<bool> {
        let live = sqlx::query_scalar(
            "SELECT COUNT(*) FROM bisections WHERE repo_id = $1 AND is_live = 1",
        );
        let live: i64 = live.bind(repo.0).fetch_one(&mut *self.tx).await?;
        if live >= MAX_LIVE_BISECTIONS {
            return Ok(false);
        }
        sqlx::query(
            "INSERT INTO bisections (repo_id, id, check_id, started_at, is_live, has_culprit, bisection)
             VALUES ($1, $2, $3, $4, 1, 0, $5) ON CONFLICT (repo_id, id) DO NOTHING",
        )
        .bind(repo.0)
        .bind(bisection.id.as_str())
        .bind(bisection.order.check.as_str())
        .bind(millis(bisection.started_at))
        .bind(encode(bisection))
        .execute(&mut *self.tx)
        .await?;
        self.enqueue(&WorkKey::Repo(repo, RepoWork::Bisect)).await?;
        Ok(true)
    }

    pub async fn save_bisection(&mut self, repo: RepoId, bisection: &Bisection) -> Result<()> {
        sqlx::query(
            "UPDATE bisections SET is_live = $3, has_culprit = $4, bisection = $5
             WHERE repo_id = $1 AND id = $2",
        )
        .bind(repo.0)
        .bind(bisection.id.as_str())
        .bind(i64::from(bisection.is_live()))
        .bind(i64::from(!bisection.culprits().is_empty()))
        .bind(encode(bisection))
        .execute(&mut *self.tx)
        .await?;
        Ok(())
    }

    pub async fn stop_bisection(
        &mut self,
        repo: RepoId,
        id: &BisectionId,
        by: &Login,
    ) -> Result<()> {
        let query = sqlx::query(
            "UPDATE bisections SET stopped_by = $3 WHERE repo_id = $1 AND id = $2 AND stopped_by IS NULL",
        );
        query.bind(repo.0).bind(id.as_str()).bind(by.as_str()).execute(&mut *self.tx).await?;
        self.enqueue(&WorkKey::Repo(repo, RepoWork::Bisect)).await
    }
}
