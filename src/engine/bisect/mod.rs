//! A repository's searches for culprits. Each probe is a change of its own, whose jobs run like any.

mod range;
mod start;
mod tell;

use std::{collections::HashSet, time::Duration};

pub use start::BisectForm;

use super::{Result, context::WorkContext, error::DeferredErrors};
use crate::{
    bisect::{Bisection, ProbeOutcome, SearchObstacle, SearchStep},
    change::SavedChange,
    engine::error::blocking,
    model::Login,
    queue::WorkKey,
    store::LiveBisection,
};

/// A probe's jobs have deadlines of their own. This one is for a change that cannot be reconciled.
const PROBE_PATIENCE: Duration = Duration::from_hours(7 * 24);

pub(super) async fn reconcile(context: &WorkContext<'_>) -> Result<()> {
    let mut errors = DeferredErrors::default();
    let mut live = context.engine.store.live_bisections(context.repo.id).await?;
    // One search runs for each check. The next may start from the culprit that it finds.
    let mut busy_checks = HashSet::new();
    for LiveBisection { bisection, stopped_by } in &mut live {
        if bisection.end.is_some() {
            continue;
        }
        if let Some(by) = stopped_by {
            errors.absorb(stop(context, bisection, by).await)?;
        } else if !busy_checks.contains(&bisection.order.check) {
            errors.absorb(advance(context, bisection).await)?;
        }
        if bisection.end.is_none() {
            busy_checks.insert(bisection.order.check.clone());
        }
    }
    errors.absorb(tell::comment_on_pulls(context).await)?;
    errors.finish()
}

async fn advance(context: &WorkContext<'_>, bisection: &mut Bisection) -> Result<()> {
    if bisection.commits.is_empty()
        && let Some(cause) = range::list(context, bisection).await?
    {
        let result = bisection.search.result(Some(SearchObstacle::NoRange(cause)));
        return tell::finish(context, bisection, result).await;
    }
    read_last_probe(context, bisection).await?;
    let search = bisection.search.clone();
    match blocking("the search", move || search.next_step()).await? {
        SearchStep::Wait => {}
        SearchStep::End(result) => return tell::finish(context, bisection, result).await,
        SearchStep::Run(probe) => {
            bisection.search.probes.push(probe);
            bisection.last_probe_at = Some(context.now());
            let mut tx = context.begin().await?;
            tx.save_bisection(context.repo.id, bisection).await?;
            if let Some(reason) = bisection.reason_of_last_probe() {
                tx.add_change(context.repo.id, &reason).await?;
            }
            tx.commit().await?;
        }
    }
    context.wake.at(bisection.last_probe_at.map(|at| at + PROBE_PATIENCE));
    Ok(())
}

async fn read_last_probe(context: &WorkContext<'_>, bisection: &mut Bisection) -> Result<()> {
    let Some(key) = key_of_open_probe(context, bisection) else { return Ok(()) };
    let saved: Option<SavedChange> = context.engine.store.state_of(&key).await?;
    let mut outcome = saved.and_then(|saved| saved.probe_outcome);
    let is_overdue = bisection.last_probe_at.is_some_and(|at| context.now() >= at + PROBE_PATIENCE);
    if outcome.is_none() && is_overdue {
        end_probe(context, &key).await?;
        outcome = Some(ProbeOutcome::Lost);
    }
    if let Some(probe) = bisection.search.probes.last_mut() {
        probe.outcome = outcome;
    }
    Ok(())
}

async fn stop(context: &WorkContext<'_>, bisection: &mut Bisection, by: &Login) -> Result<()> {
    read_last_probe(context, bisection).await?;
    if let Some(key) = key_of_open_probe(context, bisection) {
        end_probe(context, &key).await?;
        bisection.search.probes.pop();
    }
    let result = bisection.search.result(Some(SearchObstacle::Stopped { by: Some(by.clone()) }));
    tell::finish(context, bisection, result).await
}

/// Its jobs are cancelled.
async fn end_probe(context: &WorkContext<'_>, key: &WorkKey) -> Result<()> {
    let mut tx = context.begin().await?;
    tx.end_change(key).await?;
    Ok(tx.commit().await?)
}

fn key_of_open_probe(context: &WorkContext<'_>, bisection: &Bisection) -> Option<WorkKey> {
    if bisection.search.probes.last()?.outcome.is_some() {
        return None;
    }
    Some(WorkKey::change(context.repo.id, bisection.reason_of_last_probe()?.change_key()))
}
