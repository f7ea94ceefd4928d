//! The check runs that each change wants on a commit, for that commit's publisher to combine.

use jiff::Timestamp;
use sqlx::{FromRow, any::AnyRow};

use super::{
    Error, Result, Store, Transaction,
    records::encode,
    row::{RowExt, millis},
};
use crate::{
    check_run::CheckRunContent,
    model::{RepoId, Sha},
    queue::WorkKey,
};

#[derive(Debug, Clone, PartialEq)]
pub struct WantedChecks {
    pub key: WorkKey,
    pub commit: Sha,
    /// False once the change has moved on from the commit, is closed, or is a finished request.
    pub is_live: bool,
    pub check_runs: Vec<CheckRunContent>,
    /// Why `check_runs` could not be read, and is empty.
    pub damage: Option<String>,
}

impl WantedChecks {
    pub fn live(key: &WorkKey, commit: &Sha, check_runs: Vec<CheckRunContent>) -> Self {
        Self { key: key.clone(), commit: commit.clone(), is_live: true, check_runs, damage: None }
    }
}

impl FromRow<'_, AnyRow> for WantedChecks {
    fn from_row(row: &AnyRow) -> sqlx::Result<Self> {
        let (check_runs, damage) = match row.record("check_runs") {
            Ok(check_runs) => (check_runs, None),
            Err(error) => (Vec::new(), Some(Error::from(error).to_string())),
        };
        Ok(Self {
            key: row.parsed("work_key")?,
            commit: row.parsed("sha")?,
            is_live: row.flag("live")?,
            check_runs,
            damage,
        })
    }
}

impl Store {
    /// Oldest first.
    pub async fn wanted_on(&self, repo: RepoId, commit: &Sha) -> Result<Vec<WantedChecks>> {
        let query = sqlx::query_as(
            "SELECT work_key, sha, live, check_runs FROM wanted_checks WHERE repo_id = $1 AND sha = $2
             ORDER BY updated_at, work_key",
        );
        Ok(query.bind(repo.0).bind(commit.as_str()).fetch_all(&self.readers).await?)
    }

    /// Whether the change has a green roll-up on the commit that it is at.
    pub async fn shows_green(&self, key: &WorkKey) -> Result<bool> {
        let query = sqlx::query_as(
            "SELECT work_key, sha, live, check_runs FROM wanted_checks WHERE work_key = $1 AND live = 1",
        );
        let live: Vec<WantedChecks> = query.bind(key.to_string()).fetch_all(&self.readers).await?;
        Ok(live
            .iter()
            .flat_map(|wanted| &wanted.check_runs)
            .any(|run| run.is_rollup() && run.state.is_green()))
    }
}

impl Transaction {
    /// What the work item still wants on commits other than `except`.
    pub async fn live_checks(
        &mut self,
        key: &WorkKey,
        except: Option<&Sha>,
    ) -> Result<Vec<WantedChecks>> {
        let query = sqlx::query_as(
            "SELECT work_key, sha, live, check_runs FROM wanted_checks
             WHERE work_key = $1 AND live = 1 AND sha <> $2",
        );
        let query = query.bind(key.to_string()).bind(except.map_or("", Sha::as_str));
        Ok(query.fetch_all(&mut *self.tx).await?)
    }

    /// The changes with check runs on a commit: those still at it first.
    pub async fn changes_at(&mut self, repo: RepoId, commit: &Sha) -> Result<Vec<WantedChecks>> {
        let query = sqlx::query_as(
            "SELECT work_key, sha, live, check_runs FROM wanted_checks WHERE repo_id = $1 AND sha = $2
             ORDER BY live DESC, updated_at DESC",
        );
        let mut all: Vec<WantedChecks> =
            query.bind(repo.0).bind(commit.as_str()).fetch_all(&mut *self.tx).await?;
        // The dashboard's check run belongs to no change.
        all.retain(|wanted| wanted.key.is_change());
        Ok(all)
    }

    /// For a work item that never expires, and moves from commit to commit.
    pub async fn forget_checks_before(&mut self, key: &WorkKey, time: Timestamp) -> Result<()> {
        let query =
            sqlx::query("DELETE FROM wanted_checks WHERE work_key = $1 AND updated_at < $2");
        query.bind(key.to_string()).bind(millis(time)).execute(&mut *self.tx).await?;
        Ok(())
    }

    /// Says whether anything changed.
    pub async fn want_checks(&mut self, repo: RepoId, wanted: &WantedChecks) -> Result<bool> {
        let saved = sqlx::query(
            "INSERT INTO wanted_checks (work_key, sha, repo_id, live, check_runs, updated_at)
             VALUES ($1, $2, $3, $4, $5, $6)
             ON CONFLICT (work_key, sha) DO UPDATE SET live = $4, check_runs = $5, updated_at = $6
             WHERE wanted_checks.check_runs <> $5 OR wanted_checks.live <> $4",
        )
        .bind(wanted.key.to_string())
        .bind(wanted.commit.as_str())
        .bind(repo.0)
        .bind(i64::from(wanted.is_live))
        .bind(encode(&wanted.check_runs))
        .bind(millis(self.now))
        .execute(&mut *self.tx)
        .await?;
        Ok(saved.rows_affected() == 1)
    }
}
