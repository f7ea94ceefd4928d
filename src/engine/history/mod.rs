//! Benchmark histories, and what follows from a change to one.

mod decisions;

use super::{Result, task::Task};

pub(super) async fn reconcile(task: &Task<'_>) -> Result<()> {
    task.engine.store.refresh_trends(task.repo.id).await?;
    Ok(())
}
