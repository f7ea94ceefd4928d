//! Which releases a sweep can pass over.

use std::collections::HashSet;

use crate::{
    history::{HistoryPoint, PointKind},
    model::{CheckId, RepoId},
    run_reason::RunReason,
    store::{
        Result, Store,
        row::{RowExt, unless_damaged},
    },
};

/// Releases that every cell has measured, or that are being measured.
#[derive(Debug, Default)]
pub struct CoveredReleases(HashSet<String>);

impl CoveredReleases {
    pub fn covers(&self, tag: &str) -> bool {
        self.0.contains(&HistoryPoint::label_for(tag))
    }
}

impl Store {
    /// Only each cell's current machine counts, so that a new one can be filled in again.
    pub async fn covered_releases(
        &self,
        repo: RepoId,
        check: &CheckId,
        series: &str,
        cells: usize,
    ) -> Result<CoveredReleases> {
        let mut tracks = self.tracks(repo).await?;
        tracks.retain(|track| track.key.check == *check && track.key.series == series);
        tracks.dedup_by(|one, other| one.key.cell == other.key.cell);
        let mut measured = Vec::new();
        for track in &tracks {
            let points = self.points(&track.id).await?.into_iter();
            let releases =
                points.filter(|it| it.kind == PointKind::Release && it.excluded.is_none());
            measured.push(releases.map(|point| point.tag().to_owned()).collect::<HashSet<_>>());
        }
        let everywhere =
            |tag: &&String| measured.iter().filter(|it| it.contains(*tag)).count() >= cells;
        let mut settled: HashSet<_> =
            measured.iter().flatten().filter(everywhere).cloned().collect();

        let under_way = sqlx::query(
            "SELECT reason FROM work_items WHERE repo_id = $1 AND due_at IS NOT NULL AND reason IS NOT NULL",
        );
        for row in under_way.bind(repo.0).fetch_all(&self.readers).await? {
            if let Some(RunReason::Release { request, tag, .. }) =
                unless_damaged(row.record("reason"))
                && request.check == *check
            {
                settled.insert(HistoryPoint::label_for(&tag));
            }
        }
        Ok(CoveredReleases(settled))
    }
}
