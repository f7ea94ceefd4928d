//! Benchmark histories, and what follows from a change to one. No verdict waits for any of it.

mod decisions;
mod folder;
mod results;
mod slack;

pub use folder::*;

use super::{Result, context::WorkContext, error::DeferredErrors};

pub(super) async fn reconcile(task: &WorkContext<'_>) -> Result<()> {
    let mut errors = DeferredErrors::default();
    errors.absorb(slack::send_notices(task).await)?;
    task.engine.store.refresh_trends(task.repo.id).await?;
    errors.absorb(results::push(task).await)?;
    errors.finish()
}
