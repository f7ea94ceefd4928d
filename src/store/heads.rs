//! Where each change stands at each of its heads, and from that a branch's health.

use sqlx::{FromRow, any::AnyRow};

use super::{
    Result, Store, Transaction, WantedChecks,
    records::encode,
    row::{RowExt, in_column, millis, unless_damaged},
};
use crate::{
    job::Job,
    model::{Branch, RepoId, Sha},
    overview::{CellHealth, CellStanding, HeadSummary, cell_health},
    queue::WorkKey,
    run_reason::RunReason,
};

const LISTED_HEADS: i64 = 50;
const LISTED_HELD: i64 = 100;
/// How many cells, and how many heads, are read to tell since when a branch's checks stand as they do.
const CELLS_TO_LOOK_BACK: i64 = 6_000;
const HEADS_TO_LOOK_BACK: i64 = 200;

impl FromRow<'_, AnyRow> for HeadSummary {
    fn from_row(row: &AnyRow) -> sqlx::Result<Self> {
        let key: WorkKey = row.parsed("work_key")?;
        Ok(Self {
            change: in_column("work_key", key.change_key().cloned().ok_or("it is no change"))?,
            commit: row.parsed("sha")?,
            seen_at: row.time("seen_at")?,
            standing: row.record("standing")?,
            cells: row.record("cells")?,
        })
    }
}

fn readable_heads(rows: &[AnyRow]) -> Vec<HeadSummary> {
    rows.iter().map(HeadSummary::from_row).filter_map(unless_damaged).collect()
}

/// The changes that tell of a branch's health, one after another.
fn lane_of(reason: &RunReason) -> Option<String> {
    match reason {
        RunReason::Push { .. } => Some("push".into()),
        RunReason::Schedule { request } => Some(format!("schedule/{}", request.check)),
        _ => None,
    }
}

impl Store {
    pub async fn reason_of(&self, change: &WorkKey) -> Result<Option<RunReason>> {
        let query = sqlx::query("SELECT reason FROM work_items WHERE work_key = $1");
        let row = query.bind(change.to_string()).fetch_optional(&self.readers).await?;
        Ok(row.and_then(|row| unless_damaged(row.optional("reason", RowExt::record))).flatten())
    }

    /// Newest first, and without their cells.
    pub async fn heads_of(&self, change: &WorkKey) -> Result<Vec<HeadSummary>> {
        let query = sqlx::query(
            "SELECT work_key, sha, seen_at, standing, '[]' AS cells FROM change_heads
             WHERE work_key = $1 ORDER BY place DESC LIMIT $2",
        );
        let query = query.bind(change.to_string()).bind(LISTED_HEADS);
        Ok(readable_heads(&query.fetch_all(&self.readers).await?))
    }

    /// The open pull requests that wait for a person, newest first, and without their cells.
    pub async fn held_pull_requests(&self, repo: RepoId) -> Result<Vec<HeadSummary>> {
        let query = sqlx::query(
            "SELECT h.work_key, h.sha, h.seen_at, h.standing, '[]' AS cells FROM change_heads h
             JOIN wanted_checks w ON w.work_key = h.work_key AND w.sha = h.sha AND w.live = 1
             WHERE h.repo_id = $1 AND h.standing = $2 AND h.work_key LIKE $3
             ORDER BY h.place DESC LIMIT $4",
        )
        .bind(repo.0)
        .bind(encode(&CellStanding::NeedsPerson))
        .bind(format!("{repo}/pull/%"))
        .bind(LISTED_HELD);
        Ok(readable_heads(&query.fetch_all(&self.readers).await?))
    }

    pub async fn head_summary(&self, change: &WorkKey, head: &Sha) -> Result<Option<HeadSummary>> {
        let query = sqlx::query("SELECT * FROM change_heads WHERE work_key = $1 AND sha = $2");
        let query = query.bind(change.to_string()).bind(head.as_str());
        Ok(readable_heads(&query.fetch_all(&self.readers).await?).pop())
    }

    /// The change's check runs on `head`, or else on the commit that it was at last.
    pub async fn check_runs_of(
        &self,
        change: &WorkKey,
        head: Option<&Sha>,
    ) -> Result<Option<WantedChecks>> {
        let query = sqlx::query_as(
            "SELECT work_key, sha, live, check_runs FROM wanted_checks
             WHERE work_key = $1 AND ($2 = '' OR sha = $2) ORDER BY live DESC, updated_at DESC LIMIT 1",
        );
        let query = query.bind(change.to_string()).bind(head.map_or("", Sha::as_str));
        Ok(query.fetch_optional(&self.readers).await?)
    }

    pub async fn jobs_of_last_revision(&self, change: &WorkKey) -> Result<Vec<Job>> {
        let revision = self.last_revision_with_jobs(change).await?;
        let mut jobs = self.jobs_of(change, revision).await?.readable;
        jobs.retain(|job| job.revision == revision);
        Ok(jobs)
    }

    /// A schedule that lags the newest by `max_lag` milliseconds is left out.
    pub(super) async fn branch_health(
        &self,
        repo: RepoId,
        branch: &Branch,
        max_lag: i64,
    ) -> Result<Vec<CellHealth>> {
        let lanes: Vec<(String, i64, i64)> = sqlx::query_as(
            "SELECT lane, MAX(place), MAX(cell_count) FROM change_heads
             WHERE repo_id = $1 AND branch = $2 AND lane IS NOT NULL GROUP BY lane ORDER BY lane",
        )
        .bind(repo.0)
        .bind(branch.as_str())
        .fetch_all(&self.readers)
        .await?;
        let newest = lanes.iter().map(|(_, last, _)| *last).max().unwrap_or(0);
        let mut health = Vec::new();
        for (lane, last, cells) in lanes {
            // The last push is the tip, however old it is.
            if lane != "push" && newest - last >= max_lag {
                continue;
            }
            let rows = sqlx::query(
                "SELECT * FROM change_heads WHERE repo_id = $1 AND branch = $2 AND lane = $3
                 ORDER BY place DESC LIMIT $4",
            )
            .bind(repo.0)
            .bind(branch.as_str())
            .bind(lane)
            .bind((CELLS_TO_LOOK_BACK / cells.max(1)).clamp(2, HEADS_TO_LOOK_BACK))
            .fetch_all(&self.readers)
            .await?;
            health.extend(cell_health(&readable_heads(&rows)));
        }
        health.sort_by_key(|it| (!it.is_red(), it.cell.standing));
        Ok(health)
    }
}

impl Transaction {
    pub async fn save_head(
        &mut self,
        repo: RepoId,
        reason: &RunReason,
        branch: &Branch,
        head: &HeadSummary,
    ) -> Result<()> {
        let key = WorkKey::change(repo, head.change.clone()).to_string();
        // A pull request can come back to an earlier head, which is then its newest again.
        let newest: Option<(String, i64)> = sqlx::query_as(
            "SELECT sha, place FROM change_heads WHERE work_key = $1 ORDER BY place DESC LIMIT 1",
        )
        .bind(&key)
        .fetch_optional(&mut *self.tx)
        .await?;
        let place = match newest {
            Some((commit, place)) if commit == head.commit.as_str() => place,
            Some((_, place)) => millis(self.now).max(place + 1),
            None => self.place_on_branch(repo, reason, branch).await?,
        };
        let before = match reason {
            RunReason::Push { before, .. } => Some(before.to_string()),
            _ => None,
        };
        sqlx::query(
            "INSERT INTO change_heads (work_key, sha, repo_id, branch, lane, before_sha, place, seen_at,
                                       cell_count, standing, cells)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)
             ON CONFLICT (work_key, sha) DO UPDATE SET place = $7, cell_count = $9, standing = $10, cells = $11
             WHERE change_heads.place <> $7 OR change_heads.standing <> $10 OR change_heads.cells <> $11",
        )
        .bind(key)
        .bind(head.commit.as_str())
        .bind(repo.0)
        .bind(branch.as_str())
        .bind(lane_of(reason))
        .bind(before)
        .bind(place)
        .bind(millis(head.seen_at))
        .bind(head.cells.len() as i64)
        .bind(encode(&head.standing))
        .bind(encode(&head.cells))
        .execute(&mut *self.tx)
        .await?;
        Ok(())
    }

    /// A push that is seen late goes before the one that followed it. Any other change goes last.
    async fn place_on_branch(
        &mut self,
        repo: RepoId,
        reason: &RunReason,
        branch: &Branch,
    ) -> Result<i64> {
        let RunReason::Push { after, forced, .. } = reason else { return Ok(millis(self.now)) };
        let recent: Vec<(String, i64)> = sqlx::query_as(
            "SELECT before_sha, place FROM change_heads
             WHERE repo_id = $1 AND branch = $2 AND lane = 'push' ORDER BY place DESC LIMIT $3",
        )
        .bind(repo.0)
        .bind(branch.as_str())
        .bind(HEADS_TO_LOOK_BACK)
        .fetch_all(&mut *self.tx)
        .await?;
        if !forced && let Some((_, next)) = recent.iter().find(|it| it.0 == after.as_str()) {
            return Ok(next - 1);
        }
        // The gap leaves room for pushes that are seen late.
        let after_last = recent.first().map_or(0, |(_, last)| last + 16);
        Ok(millis(self.now).max(after_last))
    }
}
