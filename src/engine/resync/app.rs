//! The App's own resync: where it is installed, the deliveries it missed, and retention.

use std::{
    collections::{BTreeSet, HashMap},
    time::Duration,
};

use futures_util::{StreamExt as _, stream};
use jiff::Timestamp;

use crate::{
    engine::{Engine, Result, context::NextWake, error::DeferredErrors},
    github,
    github::{ApiClient, GitHubRepository, LoggedDelivery, QuotaPriority, webhook},
    model::InstallationId,
    store::{ServedRepo, WebhookDelivery, WorkLease, records::AppResyncState},
};

const RESYNCS_BETWEEN_LISTINGS: u32 = 15;
const CONCURRENT_LISTINGS: usize = 16;
const EXPIRY_INTERVAL: Duration = Duration::from_hours(1);

/// A delivery is logged when its attempt has ended, so the log's newest part is read twice.
const LOG_OVERLAP: Duration = Duration::from_mins(2);

/// How far back GitHub's log of deliveries goes.
const LOG_REACH: Duration = Duration::from_hours(72);

/// 50,000 deliveries. What lies further back is left to the repositories' resyncs.
const MAX_LOG_PAGES: usize = 500;

pub async fn reconcile(engine: &Engine, lease: &WorkLease, wake: &NextWake) -> Result<()> {
    let now = engine.now();
    let interval = engine.settings.sweep_interval;
    let is_due = |last: Option<Timestamp>, period| last.is_none_or(|last| now >= last + period);
    let mut progress: AppResyncState = lease.progress();
    let mut errors = DeferredErrors::default();
    wake.at(now + interval);

    // A restored database may be older than all that the delivery log could tell it.
    if progress.listed_at.is_some_and(|last| now >= last + LOG_REACH) {
        engine.store.enqueue_publishers_of_open_pulls().await?;
    }
    let is_touched = lease.touched_at.is_some() && lease.touched_at >= progress.listed_at;
    let is_full_listing =
        is_touched || is_due(progress.listed_at, interval * RESYNCS_BETWEEN_LISTINGS);
    if is_full_listing || !progress.unlisted.is_empty() {
        let only = (!is_full_listing).then_some(&progress.unlisted);
        let listed = list_repositories(engine, lease, only).await;
        errors.absorb(listed.map(|unlisted| {
            progress.unlisted = unlisted;
            if is_full_listing {
                progress.listed_at = Some(now);
            }
        }))?;
    }
    // What was delivered before the very first start was not meant for this server.
    let since = *progress.log_read_at.get_or_insert(now);
    let recovered = recover_deliveries(engine, since - LOG_OVERLAP).await;
    errors.absorb(recovered.map(|()| progress.log_read_at = Some(now)))?;
    if is_due(progress.expired_at, EXPIRY_INTERVAL) {
        engine.store.expire(engine.settings.retention).await?;
        progress.expired_at = Some(now);
    }

    let mut tx = engine.store.fenced(lease).await?;
    tx.save_state(lease, &progress).await?;
    tx.commit().await?;
    errors.finish()
}

/// Returns the installations whose list could not be had.
async fn list_repositories(
    engine: &Engine,
    lease: &WorkLease,
    only: Option<&BTreeSet<InstallationId>>,
) -> Result<BTreeSet<InstallationId>> {
    let is_wanted = |id: &InstallationId| only.is_none_or(|only| only.contains(id));
    // Read first, so that a repository which a delivery introduces meanwhile is not taken for gone.
    let known = engine.store.active_repos().await?;
    let mut unseen: HashMap<_, _> = known.into_iter().map(|repo| (repo.id, repo)).collect();
    let mut installations = engine.github.as_app().installations().await?;
    installations.retain(|one| one.suspended_at.is_none() && is_wanted(&one.id));
    let mut listings = stream::iter(installations)
        .map(|installation| async move {
            let api =
                engine.github.as_installation(installation.id).paced(QuotaPriority::Background);
            (installation.id, api.installed_repositories().await)
        })
        .buffer_unordered(CONCURRENT_LISTINGS);
    let mut unlisted = BTreeSet::new();
    while let Some((id, listed)) = listings.next().await {
        if let Err(error) = &listed {
            tracing::warn!(installation = %id, %error, "cannot list the repositories");
            unlisted.insert(id);
        }
        let is_served = |seen: &&GitHubRepository| engine.settings.serves(seen.full_name.owner());
        for seen in listed.iter().flatten().filter(is_served) {
            let repo = engine.repo_from(id, seen);
            let old = unseen
                .remove(&repo.id)
                .map(|old| ServedRepo { first_seen: repo.first_seen, ..old });
            if old.as_ref() != Some(&repo) {
                save(engine, lease, &repo).await?;
            }
        }
    }
    for repo in unseen.into_values() {
        if is_wanted(&repo.installation) && !unlisted.contains(&repo.installation) {
            tracing::info!(repository = %repo.name, "no longer served");
            engine.mirrors.forget(repo.id).await;
            save(engine, lease, &ServedRepo { active: false, ..repo }).await?;
        }
    }
    Ok(unlisted)
}

/// Not fenced: the inbox takes a repository's lock before it enqueues the App, and so must we.
async fn save(engine: &Engine, lease: &WorkLease, repo: &ServedRepo) -> Result<()> {
    engine.store.renew(lease).await?;
    let mut tx = engine.store.begin().await?;
    tx.save_repo(repo).await?;
    Ok(tx.commit().await?)
}

/// GitHub never retries, but its log has the payloads. Whatever we do not hold is taken from there.
async fn recover_deliveries(engine: &Engine, since: Timestamp) -> Result<()> {
    let api = engine.github.as_app();
    let mut missed = Vec::new();
    let mut next = None;
    for _ in 0..MAX_LOG_PAGES {
        let page = api.delivery_log(next.as_deref()).await?;
        let reaches_back = page.body.last().is_none_or(|oldest| oldest.delivered_at < since);
        for logged in page.body.into_iter().filter(|logged| logged.delivered_at >= since) {
            if webhook::is_relevant(&logged.event, logged.action.as_deref())
                && !engine.store.has_delivery(&logged.guid).await?
            {
                missed.push(logged);
            }
        }
        next = page.next;
        if reaches_back || next.is_none() {
            break;
        }
    }
    let mut errors = DeferredErrors::default();
    for logged in missed.into_iter().rev() {
        errors.absorb(recover(engine, &api, logged).await)?;
    }
    errors.finish()
}

/// A payload that will never be had is passed over, so that the reading of the log moves on.
async fn recover(engine: &Engine, api: &ApiClient, logged: LoggedDelivery) -> Result<()> {
    let payload = match api.delivery_payload(&logged).await {
        Err(error) if error.is_final() || matches!(error, github::Error::TooLarge { .. }) => None,
        other => other?,
    };
    let LoggedDelivery { guid, event, .. } = logged;
    match payload.and_then(|payload| webhook::essence(&event, payload.as_bytes()).ok()) {
        Some(body) => {
            tracing::info!(delivery = %guid, event, "recovered a delivery");
            engine.receive(WebhookDelivery { guid, event, body }).await
        }
        None => {
            tracing::warn!(delivery = %guid, event, "the log has no usable payload");
            Ok(())
        }
    }
}
