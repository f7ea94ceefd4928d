//! A repository's resync. It reads a few lists, conditionally, and enqueues only what has changed.

use std::{
    collections::{BTreeSet, HashMap},
    time::Duration,
};

use http::StatusCode;
use jiff::Timestamp;

use crate::{
    engine::{
        Error, Result, context::WorkContext, error::DeferredErrors, inbox::sighting, open_pull,
    },
    github::{GitRef, PullRequest, QuotaPriority, RepoApi, found, webhook::QUEUE_PREFIX},
    model::{Branch, Sha},
    queue::{ChangeKey, WorkKey, WorkPriority},
    run_reason::RunReason,
    store::records::RepoResyncState,
};

/// A repository without a policy is only watched for getting one.
const RESYNCS_WITHOUT_POLICY: u32 = 15;

/// The list of updated pull requests can miss one that moves between its pages.
const FULL_LISTING_INTERVAL: Duration = Duration::from_hours(6);

/// Runs are watched this long after the last job, for reruns from the Actions page.
const RUN_WATCH: Duration = Duration::from_hours(3 * 24);

pub async fn reconcile(context: &WorkContext<'_>) -> Result<()> {
    let now = context.now();
    let api = context.api.paced(QuotaPriority::Background);
    let mut progress: RepoResyncState = context.lease.progress();
    let mut errors = DeferredErrors::default();
    let interval = context.engine.settings.sweep_interval;
    let period = |progress: &RepoResyncState| {
        if progress.branches.have_a_policy() { interval } else { interval * RESYNCS_WITHOUT_POLICY }
    };

    // A push enqueues the resync too, and needs only the branches.
    if progress.resynced_at.is_none_or(|last| now >= last + period(&progress)) {
        let pulls = resync_pulls(context, &api, &mut progress).await;
        errors.absorb(unless_pulls_are_off(context, &api, &mut progress, pulls).await)?;
        errors.absorb(resync_runs(context, &api).await)?;
        if progress.branches.have_a_policy() {
            errors.absorb(resync_merge_queue(context, &api, &mut progress.groups).await)?;
        }
        progress.resynced_at = Some(now);
    }
    errors.absorb(progress.branches.resync(context).await)?;
    context.wake.at(progress.resynced_at.map(|last| last + period(&progress)));
    let result = errors.finish();
    if result.is_err() {
        progress.resynced_at = None;
    }
    context.save(&progress).await?;
    result
}

async fn resync_pulls(
    context: &WorkContext<'_>,
    api: &RepoApi,
    progress: &mut RepoResyncState,
) -> Result<()> {
    let now = context.now();
    let repo = context.repo.id;
    let known = context.engine.store.open_pulls(repo).await?;
    let mut known: HashMap<_, _> = known.into_iter().map(|pull| (pull.number, pull)).collect();
    let is_full_listing = progress.listed_at.is_none_or(|last| now >= last + FULL_LISTING_INTERVAL);
    let listed = if is_full_listing {
        api.open_pulls().await?
    } else {
        updated_since(api, progress.updated_until).await?
    };
    let priority =
        if progress.listed_at.is_none() { WorkPriority::Backlog } else { WorkPriority::Normal };
    let mut tx = context.begin().await?;
    for pull in &listed {
        let current = pull.is_open().then(|| open_pull(pull));
        if known.remove(&pull.number) == current {
            continue;
        }
        if let Some(current) = &current {
            tx.save_open_pull(repo, current).await?;
        }
        // A pull request whose target has not been read yet is enqueued once that has a policy.
        let key = WorkKey::change(repo, ChangeKey::pull_request(pull.number));
        if progress.branches.has_policy(pull.target())
            || !pull.is_open()
            || tx.has_state(&key).await?
        {
            tx.enqueue_pull(repo, pull.number, priority).await?;
        }
    }
    if is_full_listing {
        for unlisted in known.into_keys() {
            tx.enqueue_pull(repo, unlisted, WorkPriority::Backlog).await?;
        }
    }
    tx.commit().await?;
    progress.updated_until =
        listed.iter().map(|pull| pull.updated_at).chain(progress.updated_until).max();
    if is_full_listing {
        progress.listed_at = Some(now);
    }
    Ok(())
}

/// Where pull requests are turned off, their list answers 404.
async fn unless_pulls_are_off(
    context: &WorkContext<'_>,
    api: &RepoApi,
    progress: &mut RepoResyncState,
    listed: Result<()>,
) -> Result<()> {
    let is_missing =
        matches!(&listed, Err(Error::GitHub(error)) if error.is(StatusCode::NOT_FOUND));
    // A repository that is out of reach answers 404 too.
    if !is_missing || api.repository().await?.has_pull_requests == Some(true) {
        return listed;
    }
    // Once they are turned on again, all are listed anew.
    if progress.listed_at.take().is_none() {
        return Ok(());
    }
    let repo = context.repo.id;
    let hidden = context.engine.store.open_pulls(repo).await?;
    let mut tx = context.begin().await?;
    for pull in hidden {
        // One that has been worked on must find itself gone, to free its runners.
        if tx.has_state(&WorkKey::change(repo, ChangeKey::pull_request(pull.number))).await? {
            tx.enqueue_pull(repo, pull.number, WorkPriority::Backlog).await?;
        } else {
            tx.forget_open_pull(repo, pull.number).await?;
        }
    }
    Ok(tx.commit().await?)
}

/// The first page, and more only while they may hold updates that are newer than `since`.
async fn updated_since(api: &RepoApi, since: Option<Timestamp>) -> Result<Vec<PullRequest>> {
    let mut pulls = Vec::new();
    let mut next = None;
    loop {
        let page = api.updated_pulls(next.as_deref()).await?;
        let is_all_new =
            page.body.last().zip(since).is_some_and(|(last, since)| last.updated_at > since);
        pulls.extend(page.body);
        next = page.next;
        if !is_all_new || next.is_none() {
            return Ok(pulls);
        }
    }
}

async fn resync_runs(context: &WorkContext<'_>, api: &RepoApi) -> Result<()> {
    if !context.engine.store.has_jobs_since(context.repo.id, context.now() - RUN_WATCH).await? {
        return Ok(());
    }
    let runs = api.newest_dispatched_runs().await?;
    let mut tx = context.begin().await?;
    for run in &runs {
        tx.note_run(context.repo.id, &sighting(run)).await?;
    }
    Ok(tx.commit().await?)
}

/// Each merge group has a branch, `gh-readonly-queue/TARGET/pr-N-SHA`, for as long as it is queued.
async fn resync_merge_queue(
    context: &WorkContext<'_>,
    api: &RepoApi,
    known: &mut BTreeSet<Sha>,
) -> Result<()> {
    let Some(refs) = found(api.refs(&format!("heads/{QUEUE_PREFIX}")).await)? else {
        return Ok(());
    };
    let group = |GitRef { name, object }: GitRef| {
        let (target, _) =
            name.strip_prefix("refs/heads/")?.strip_prefix(QUEUE_PREFIX)?.rsplit_once("/pr-")?;
        Some((object.sha, Branch::new(target)))
    };
    let queued: HashMap<Sha, Branch> = refs.into_iter().filter_map(group).collect();
    let mut tx = context.begin().await?;
    for (head, target) in queued.clone() {
        tx.add_change(context.repo.id, &RunReason::MergeGroup { head, target }).await?;
    }
    for gone in known.iter().filter(|head| !queued.contains_key(*head)) {
        tx.end_change(&WorkKey::change(context.repo.id, ChangeKey::merge_group(gone))).await?;
    }
    tx.commit().await?;
    *known = queued.into_keys().collect();
    Ok(())
}
