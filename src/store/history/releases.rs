//! Which releases a sweep can pass over.

use std::collections::HashSet;

use super::HistoryTrack;
use crate::{
    history::PointKind,
    job::Job,
    model::{CheckId, JobId, RepoId, TrackId},
    run_reason::RunReason,
    store::{
        Result, Store, Transaction,
        row::{RowExt, unless_damaged},
    },
};

impl Store {
    /// The job that measured the track's last point. `None` if all were imported, or it has expired.
    pub async fn last_measuring_job(&self, track: &HistoryTrack) -> Result<Option<Job>> {
        let query = sqlx::query_scalar(
            "SELECT source FROM points WHERE track_id = $1 AND original IS NULL
             ORDER BY id DESC LIMIT 1",
        );
        let source: Option<String> =
            query.bind(track.id.as_str()).fetch_optional(&self.readers).await?;
        let Some((job, _cell)) = source.as_deref().and_then(|source| source.split_once('/')) else {
            return Ok(None);
        };
        self.job_in(track.key.repo, &JobId::new(job)).await
    }

    /// The labels of the releases that count.
    pub async fn measured_releases(&self, track: &TrackId) -> Result<HashSet<String>> {
        let points = self.points(track).await?.into_iter();
        let releases = points.filter(|it| it.kind == PointKind::Release && it.excluded.is_none());
        Ok(releases.map(|point| point.tag().to_owned()).collect())
    }
}

impl Transaction {
    /// The tags that the check is measuring. The answer holds while the repository is locked.
    pub async fn releases_under_way(
        &mut self,
        repo: RepoId,
        check: &CheckId,
    ) -> Result<HashSet<String>> {
        let query = sqlx::query(
            "SELECT reason FROM work_items WHERE repo_id = $1 AND due_at IS NOT NULL AND reason IS NOT NULL",
        );
        let mut tags = HashSet::new();
        for row in query.bind(repo.0).fetch_all(&mut *self.tx).await? {
            if let Some(RunReason::Release { request, tag, .. }) =
                unless_damaged(row.record("reason"))
                && request.check == *check
            {
                tags.insert(tag);
            }
        }
        Ok(tags)
    }
}
