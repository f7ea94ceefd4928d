//! A change that cannot be reconciled says so, so that its checks are neither stuck nor green.

use crate::{
    engine::{
        context::WorkContext,
        error::{Error, Result},
    },
    model::Sha,
    queue::WorkKey,
    render::check::{RetireReason, failed_rollup},
    run_reason::RunReason,
    store,
    store::WantedChecks,
};

/// With the worker's back-off, this many failures in a row take about 17 minutes.
const FAILURES_UNTIL_RED: u32 = 10;

/// The next reconcile that gets through replaces what this reports.
pub async fn report_if_lasting(context: &WorkContext<'_>, error: &Error) -> Result<()> {
    if !is_lasting(context, error).await {
        return Ok(());
    }
    let WorkContext { repo, lease, .. } = context;
    let cause = error.to_string();
    let reason = lease.reason().ok();
    let head = match &reason {
        Some(reason) => head_that_waits(context, reason).await,
        None => None,
    };

    let mut tx = context.begin().await?;
    let mut live = tx.live_checks(&lease.key, None).await?;
    if let Some(head) = head
        && !live.iter().any(|wanted| wanted.commit == head)
    {
        live.push(WantedChecks::live(&lease.key, &head, Vec::new()));
    }
    for mut wanted in live {
        let why = RetireReason::Failing(cause.clone());
        wanted.check_runs = wanted.check_runs.into_iter().map(|run| run.retired(&why)).collect();
        let shown_rollup = wanted.check_runs.extract_if(.., |run| run.is_rollup()).last();
        let gated = reason.as_ref().filter(|reason| reason.is_gated());
        if let Some(name) = gated.map(RunReason::rollup_name).or(shown_rollup.map(|run| run.name)) {
            wanted.check_runs.push(failed_rollup(&name, &cause));
        }
        if tx.want_checks(repo.id, &wanted).await? {
            tx.enqueue(&WorkKey::publish(repo.id, &wanted.commit)).await?;
        }
    }
    Ok(tx.commit().await?)
}

async fn is_lasting(context: &WorkContext<'_>, error: &Error) -> bool {
    if matches!(error, Error::Store(store::Error::Unreadable(_))) {
        return true;
    }
    if context.lease.failures < FAILURES_UNTIL_RED || error.limited_until().is_some() {
        return false;
    }
    // While all of GitHub is down nothing can be published, and afterwards the red would be stale.
    context.api.repository().await.is_ok()
}

/// The commit whose merge waits for the roll-up, though it may have no check run yet.
async fn head_that_waits(context: &WorkContext<'_>, reason: &RunReason) -> Option<Sha> {
    match reason {
        RunReason::PullRequest { number } => {
            let pull = context.api.pull(*number).await.ok()?;
            let waits = pull.is_open() && pull.base.is_in(context.repo.id);
            waits.then_some(pull.head.sha)
        }
        RunReason::MergeGroup { head, .. } if !context.lease.has_ended => Some(head.clone()),
        _ => None,
    }
}
