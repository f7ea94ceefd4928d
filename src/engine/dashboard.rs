//! The dashboard's check run, on the default branch's tip.

use std::time::Duration;

use super::{Result, context::WorkContext};
use crate::{
    model::{Branch, Sha},
    queue::WorkKey,
    render::dashboard::check,
    store::{WantedChecks, records::DashboardCheckState},
};

/// Between two looks, so that the check run costs at most six requests an hour.
const INTERVAL: Duration = Duration::from_mins(10);
/// After this long, the publisher is done with an earlier tip.
const KEPT: Duration = Duration::from_hours(48);

/// Only states what is wanted. The commit's publisher sends that, if it is new.
pub(super) async fn refresh(
    context: &WorkContext<'_>,
    state: &mut DashboardCheckState,
    branch: &Branch,
    tip: &Sha,
) -> Result<()> {
    let WorkContext { engine, repo, lease, .. } = context;
    let now = context.now();
    if state.looked_at.is_some_and(|last| now < last + INTERVAL) {
        return Ok(());
    }
    let overview = engine.store.overview(repo.id, Some(branch)).await?;
    // A check run that is showing must not go on showing what is over.
    if !overview.is_blank() || state.shown_on.as_ref() == Some(tip) {
        let check_run = check(&overview, branch, &engine.links(repo));
        let mut tx = context.begin().await?;
        if tx.want_checks(repo.id, &WantedChecks::live(&lease.key, tip, vec![check_run])).await? {
            tx.forget_checks_before(&lease.key, now - KEPT).await?;
            tx.enqueue(&WorkKey::publish(repo.id, tip)).await?;
        }
        tx.commit().await?;
        state.shown_on = Some(tip.clone());
    }
    state.looked_at = Some(now);
    Ok(())
}
