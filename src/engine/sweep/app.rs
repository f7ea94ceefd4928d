//! The App's own sweep: where it is installed, the deliveries it missed, and retention.

use std::{collections::HashSet, time::Duration};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{
    engine::{Engine, Result, error::Setbacks, task::Wake},
    github::{Installation, Pace, webhook::is_relevant},
    store::{Delivery, Lease, Repo},
};

const SWEEPS_BETWEEN_LISTINGS: u32 = 15;
const EXPIRY_INTERVAL: Duration = Duration::from_hours(1);

/// A delivery is logged when its attempt has ended, so the log's newest part is read twice.
const LOG_OVERLAP: Duration = Duration::from_mins(2);

/// 50,000 deliveries. What lies further back is left to the repositories' sweeps.
const MAX_LOG_PAGES: usize = 500;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
struct Progress {
    listed_at: Option<Timestamp>,
    log_read_at: Option<Timestamp>,
    expired_at: Option<Timestamp>,
}

pub async fn reconcile(engine: &Engine, lease: &Lease, wake: &Wake) -> Result<()> {
    let (now, interval) = (engine.now(), engine.settings.sweep_interval);
    let is_due = |last: Option<Timestamp>, period| last.is_none_or(|last| now >= last + period);
    let mut progress: Progress = lease.state()?;
    let mut setbacks = Setbacks::default();
    wake.at(now + interval);

    let is_touched = lease.touched_at.is_some() && lease.touched_at >= progress.listed_at;
    if is_touched || is_due(progress.listed_at, interval * SWEEPS_BETWEEN_LISTINGS) {
        let listed = list_repositories(engine, lease).await;
        setbacks.absorb(listed.map(|()| progress.listed_at = Some(now)))?;
    }
    // What was delivered before the very first start was not meant for this server.
    let since = *progress.log_read_at.get_or_insert(now);
    let recovered = recover_deliveries(engine, since - LOG_OVERLAP).await;
    setbacks.absorb(recovered.map(|()| progress.log_read_at = Some(now)))?;
    if is_due(progress.expired_at, EXPIRY_INTERVAL) {
        engine.store.expire(engine.settings.retention).await?;
        progress.expired_at = Some(now);
    }

    let mut tx = engine.store.fenced(lease).await?;
    tx.save_state(lease, &progress).await?;
    tx.commit().await?;
    setbacks.finish()
}

async fn list_repositories(engine: &Engine, lease: &Lease) -> Result<()> {
    // Read first, so that a repository which a delivery introduces meanwhile is not taken for gone.
    let known = engine.store.active_repos().await?;
    let installations = engine.github.as_app().installations().await?;
    let mut setbacks = Setbacks::default();
    let (mut present, mut unread) = (HashSet::new(), HashSet::new());
    for Installation { id, .. } in installations.iter().filter(|one| one.suspended_at.is_none()) {
        let api = engine.github.as_installation(*id).paced(Pace::Background);
        let listed = api.installed_repositories().await;
        if listed.is_err() {
            unread.insert(*id);
        }
        for seen in
            listed.iter().flatten().filter(|seen| engine.settings.serves(seen.full_name.owner()))
        {
            present.insert(seen.id);
            let repo = engine.repo_from(*id, seen);
            let is_known = |old: &Repo| *old == Repo { first_seen: old.first_seen, ..repo.clone() };
            if !known.iter().filter(|old| old.id == repo.id).any(is_known) {
                save(engine, lease, &repo).await?;
            }
        }
        setbacks.absorb(listed.map(drop).map_err(Into::into))?;
    }
    for repo in known {
        if !present.contains(&repo.id) && !unread.contains(&repo.installation) {
            tracing::info!(repository = %repo.name, "no longer served");
            engine.mirrors.forget(repo.id).await;
            save(engine, lease, &Repo { active: false, ..repo }).await?;
        }
    }
    setbacks.finish()
}

/// Not fenced: the inbox takes a repository's lock before it marks the App, and so must we.
async fn save(engine: &Engine, lease: &Lease, repo: &Repo) -> Result<()> {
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
            if is_relevant(&logged.event, logged.action.as_deref())
                && !engine.store.has_delivery(&logged.guid).await?
            {
                missed.push(logged);
            }
        }
        next = page.next.filter(|_| !reaches_back);
        if next.is_none() {
            break;
        }
    }
    let mut setbacks = Setbacks::default();
    for logged in missed.into_iter().rev() {
        let recovered = async {
            let Some(body) = crate::github::found(api.delivery_payload(&logged).await)?.flatten()
            else {
                return Ok(());
            };
            tracing::info!(delivery = %logged.guid, event = logged.event, "recovered a delivery");
            engine
                .receive(Delivery { guid: logged.guid.clone(), event: logged.event.clone(), body })
                .await
        };
        setbacks.absorb(recovered.await)?;
    }
    setbacks.finish()
}
