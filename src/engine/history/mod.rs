//! Benchmark histories, and what follows from a change to one. No verdict waits for any of it.

mod decisions;
mod folder;
mod results;
mod slack;

pub use folder::*;

use super::{Result, error::Setbacks, task::Task};

pub(super) async fn reconcile(task: &Task<'_>) -> Result<()> {
    let mut setbacks = Setbacks::default();
    setbacks.absorb(slack::send_notices(task).await)?;
    task.engine.store.refresh_trends(task.repo.id).await?;
    setbacks.absorb(results::push(task).await)?;
    setbacks.finish()
}
