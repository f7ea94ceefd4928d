//! Benchmark histories, and what follows from a change to one. No verdict waits for any of it.

mod decisions;
mod folder;
mod releases;
mod results;
mod slack;

pub use decisions::{AcceptScope, UndoTarget};
pub use folder::*;

use super::{Result, context::WorkContext, error::DeferredErrors};

pub(super) async fn reconcile(context: &WorkContext<'_>) -> Result<()> {
    let mut errors = DeferredErrors::default();
    errors.absorb(slack::send_notices(context).await)?;
    context.engine.store.refresh_trends(context.repo.id).await?;
    errors.absorb(results::push(context).await)?;
    errors.finish()
}
