//! The releases that a check's present machines have measured.

use std::collections::{BTreeMap, HashSet};

use crate::{
    engine::Engine,
    job::{Job, JobPlacement},
    model::{Branch, RepoId},
    policy::{Check, MatrixCell, TemplateValues, cell_values},
    store,
};

impl Engine {
    /// The labels of the releases that every cell has. A cell's machine is the one that a job last
    /// measured on, and is not known once the policy has moved the check to another runner.
    pub(in crate::engine) async fn releases_measured_everywhere(
        &self,
        repo: RepoId,
        check: &Check,
        series: &str,
        branch: &Branch,
    ) -> store::Result<HashSet<String>> {
        let mut tracks = self.store.tracks(repo).await?;
        tracks.retain(|track| track.key.check == check.id && track.key.series == series);
        let mut everywhere: Option<HashSet<String>> = None;
        for cell in &check.cells {
            let mut candidates = Vec::new();
            for track in tracks.iter().filter(|track| track.key.cell == cell_values(cell)) {
                candidates.push((track, self.store.last_measuring_job(track).await?));
            }
            let present = candidates.into_iter().max_by_key(|(track, job)| {
                (job.as_ref().map(|job| job.queued_at), track.changed_at)
            });
            let Some((track, job)) = present else { return Ok(HashSet::new()) };
            if job.is_some_and(|job| has_moved(check, cell, branch, &job)) {
                return Ok(HashSet::new());
            }
            let mut measured = self.store.measured_releases(&track.id).await?;
            if let Some(elsewhere) = &everywhere {
                measured.retain(|label| elsewhere.contains(label));
            }
            everywhere = Some(measured);
        }
        Ok(everywhere.unwrap_or_default())
    }
}

/// Whether the cell would now be sent elsewhere than the job was. A pool is known by its id.
fn has_moved(check: &Check, cell: &MatrixCell, branch: &Branch, job: &Job) -> bool {
    let values = TemplateValues {
        id: job.dispatch_id.as_str(),
        pr: None,
        head: Some(&job.head),
        base: None,
        base_ref: Some(branch),
        inputs: &check.default_inputs(),
        matrix: cell,
        flags: &BTreeMap::new(),
    };
    let now = JobPlacement::new(check, &values);
    let then = &job.placement;
    if now.runner != then.runner || now.pool.is_some() != then.pool.is_some() {
        return true;
    }
    now.pool.is_none() && now.runs_on != then.runs_on
}
