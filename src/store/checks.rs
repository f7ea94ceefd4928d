//! The check runs that each change wants on a commit, for that commit's publisher to combine.

use jiff::Timestamp;

use super::{Result, Store, Transaction, from_json, millis, parse, to_json};
use crate::{
    check_run::CheckRunContent,
    model::{Digest, RepoId, Sha},
    queue::{RepoWork, WorkKey},
};

#[derive(Debug, Clone, PartialEq)]
pub struct WantedChecks {
    pub subject: WorkKey,
    pub commit: Sha,
    /// False once the change has moved on from the commit, is closed, or is a finished errand.
    pub live: bool,
    pub views: Vec<CheckRunContent>,
}

type Row = (String, String, i64, String);

fn wanted((subject, commit, live, views): Row) -> Result<WantedChecks> {
    let (subject, commit, views) = (parse(&subject)?, parse(&commit)?, from_json(&views)?);
    Ok(WantedChecks { subject, commit, live: live != 0, views })
}

impl Store {
    /// Oldest first.
    pub async fn wanted_on(&self, repo: RepoId, commit: &Sha) -> Result<Vec<WantedChecks>> {
        let rows = sqlx::query_as(
            "SELECT subject, sha, live, views FROM wanted_checks WHERE repo_id = $1 AND sha = $2
             ORDER BY updated_at, subject",
        );
        let rows = rows.bind(repo.0).bind(commit.as_str()).fetch_all(&self.readers).await?;
        rows.into_iter().map(wanted).collect()
    }
}

impl Transaction {
    /// What the subject still wants on commits other than `except`.
    pub async fn live_checks(
        &mut self,
        subject: &WorkKey,
        except: Option<&Sha>,
    ) -> Result<Vec<WantedChecks>> {
        let rows = sqlx::query_as(
            "SELECT subject, sha, live, views FROM wanted_checks
             WHERE subject = $1 AND live = 1 AND sha <> $2",
        );
        let rows = rows.bind(subject.to_string()).bind(except.map_or("", Sha::as_str));
        rows.fetch_all(&mut *self.tx).await?.into_iter().map(wanted).collect()
    }

    /// The changes with check runs on a commit: those still at it first.
    pub async fn changes_at(&mut self, repo: RepoId, commit: &Sha) -> Result<Vec<WantedChecks>> {
        let rows = sqlx::query_as(
            "SELECT subject, sha, live, views FROM wanted_checks WHERE repo_id = $1 AND sha = $2
             ORDER BY live DESC, updated_at DESC",
        );
        let rows = rows.bind(repo.0).bind(commit.as_str()).fetch_all(&mut *self.tx).await?;
        let mut changes = rows.into_iter().map(wanted).collect::<Result<Vec<_>>>()?;
        // The dashboard's check run belongs to no change.
        changes.retain(|it| matches!(it.subject, WorkKey::Repo(_, RepoWork::Change(_))));
        Ok(changes)
    }

    /// For a subject that never expires, and moves from commit to commit.
    pub async fn forget_checks_before(&mut self, subject: &WorkKey, time: Timestamp) -> Result<()> {
        let query = sqlx::query("DELETE FROM wanted_checks WHERE subject = $1 AND updated_at < $2");
        query.bind(subject.to_string()).bind(millis(time)).execute(&mut *self.tx).await?;
        Ok(())
    }

    /// Says whether anything changed.
    pub async fn want_checks(&mut self, repo: RepoId, wanted: &WantedChecks) -> Result<bool> {
        let views = to_json(&wanted.views);
        let saved = sqlx::query(
            "INSERT INTO wanted_checks (subject, sha, repo_id, live, digest, views, updated_at)
             VALUES ($1, $2, $3, $4, $5, $6, $7)
             ON CONFLICT (subject, sha) DO UPDATE SET live = $4, digest = $5, views = $6, updated_at = $7
             WHERE wanted_checks.digest <> $5 OR wanted_checks.live <> $4",
        )
        .bind(wanted.subject.to_string())
        .bind(wanted.commit.as_str())
        .bind(repo.0)
        .bind(i64::from(wanted.live))
        .bind(Digest::of_bytes(views.as_bytes()).to_string())
        .bind(views)
        .bind(millis(self.now))
        .execute(&mut *self.tx)
        .await?;
        Ok(saved.rows_affected() == 1)
    }

    pub async fn count_spared(
        &mut self,
        repo: RepoId,
        subject: &WorkKey,
        revision: u32,
        cells: usize,
    ) -> Result<()> {
        sqlx::query(
            "INSERT INTO spared (subject, revision, repo_id, cells, decided_at)
             VALUES ($1, $2, $3, $4, $5) ON CONFLICT (subject, revision) DO UPDATE SET cells = $4",
        )
        .bind(subject.to_string())
        .bind(i64::from(revision))
        .bind(repo.0)
        .bind(cells as i64)
        .bind(millis(self.now))
        .execute(&mut *self.tx)
        .await?;
        Ok(())
    }
}
