//! A repository's sweep. It reads a few lists, conditionally, and marks only what has changed.

use std::{
    collections::{BTreeSet, HashMap},
    time::Duration,
};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::branches::WatchedBranches;
use crate::{
    engine::{Result, context::WorkContext, error::DeferredErrors, inbox::sighting, open_pull},
    github::{GitRef, PullRequest, QuotaPriority, RepoApi, found, webhook::QUEUE_PREFIX},
    model::{Branch, Sha},
    queue::{Change, Origin, WorkKey},
    store::WorkPriority,
};

/// A repository without a policy is only watched for getting one.
const SWEEPS_WITHOUT_POLICY: u32 = 15;

/// The list of updated pull requests can miss one that moves between its pages.
const FULL_LISTING_INTERVAL: Duration = Duration::from_hours(6);

/// Runs are watched this long after the last job, for reruns from the Actions page.
const RUN_WATCH: Duration = Duration::from_hours(3 * 24);

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
struct RepoResyncState {
    swept_at: Option<Timestamp>,
    listed_at: Option<Timestamp>,
    /// GitHub's own time of the newest update seen.
    updated_until: Option<Timestamp>,
    groups: BTreeSet<Sha>,
    branches: WatchedBranches,
}

pub async fn reconcile(task: &WorkContext<'_>) -> Result<()> {
    let (now, api) = (task.now(), task.api.paced(QuotaPriority::Background));
    let mut progress: RepoResyncState = task.lease.state()?;
    let mut errors = DeferredErrors::default();
    let period = |progress: &RepoResyncState| match progress.branches.have_a_policy() {
        true => task.engine.settings.sweep_interval,
        false => task.engine.settings.sweep_interval * SWEEPS_WITHOUT_POLICY,
    };
    // A push marks this subject too, and needs only the branches.
    if progress.swept_at.is_none_or(|last| now >= last + period(&progress)) {
        errors.absorb(sweep_pulls(task, &api, &mut progress).await)?;
        errors.absorb(sweep_runs(task, &api).await)?;
        if progress.branches.have_a_policy() {
            errors.absorb(sweep_merge_queue(task, &api, &mut progress.groups).await)?;
        }
        progress.swept_at = Some(now);
    }
    errors.absorb(progress.branches.sweep(task).await)?;
    task.wake.at(progress.swept_at.map(|last| last + period(&progress)));
    let swept = errors.finish();
    if swept.is_err() {
        progress.swept_at = None;
    }
    task.save(&progress).await?;
    swept
}

async fn sweep_pulls(
    task: &WorkContext<'_>,
    api: &RepoApi,
    progress: &mut RepoResyncState,
) -> Result<()> {
    let (now, repo) = (task.now(), task.repo.id);
    let known = task.engine.store.open_pulls(repo).await?;
    let mut known: HashMap<_, _> = known.into_iter().map(|pull| (pull.number, pull)).collect();
    let is_full_listing = progress.listed_at.is_none_or(|last| now >= last + FULL_LISTING_INTERVAL);
    let listed = match is_full_listing {
        true => api.open_pulls().await?,
        false => updated_since(api, progress.updated_until).await?,
    };

    let urgency =
        if progress.listed_at.is_none() { WorkPriority::Bulk } else { WorkPriority::Normal };
    let mut tx = task.begin().await?;
    for pull in &listed {
        let current = pull.is_open().then(|| open_pull(pull));
        if known.remove(&pull.number) == current {
            continue;
        }
        if let Some(current) = &current {
            tx.save_open_pull(repo, current).await?;
        }
        // One whose target has not been read yet is marked once that turns out to have a policy.
        let subject = WorkKey::change(repo, Change::Pull(pull.number));
        if progress.branches.has_policy(pull.target())
            || !pull.is_open()
            || tx.has_state(&subject).await?
        {
            tx.enqueue_with(&subject, urgency).await?;
        }
    }
    for unlisted in known.into_keys().filter(|_| is_full_listing) {
        tx.enqueue_with(&WorkKey::change(repo, Change::Pull(unlisted)), WorkPriority::Bulk).await?;
    }
    tx.commit().await?;
    progress.updated_until =
        listed.iter().map(|pull| pull.updated_at).chain(progress.updated_until).max();
    progress.listed_at = progress.listed_at.filter(|_| !is_full_listing).or(Some(now));
    Ok(())
}

/// The first page, and more only while they may hold updates that are newer than `since`.
async fn updated_since(api: &RepoApi, since: Option<Timestamp>) -> Result<Vec<PullRequest>> {
    let (mut pulls, mut next) = (Vec::new(), None);
    loop {
        let page = api.updated_pulls(next.as_deref()).await?;
        let is_all_new =
            page.body.last().zip(since).is_some_and(|(last, since)| last.updated_at > since);
        pulls.extend(page.body);
        next = page.next.filter(|_| is_all_new);
        if next.is_none() {
            return Ok(pulls);
        }
    }
}

async fn sweep_runs(task: &WorkContext<'_>, api: &RepoApi) -> Result<()> {
    if !task.engine.store.has_jobs_since(task.repo.id, task.now() - RUN_WATCH).await? {
        return Ok(());
    }
    let runs = api.newest_dispatched_runs().await?;
    let mut tx = task.begin().await?;
    for run in &runs {
        tx.sight(task.repo.id, &sighting(run)).await?;
    }
    Ok(tx.commit().await?)
}

/// Each merge group has a branch, `gh-readonly-queue/TARGET/pr-N-SHA`, for as long as it is queued.
async fn sweep_merge_queue(
    task: &WorkContext<'_>,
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
    let subject = |head: &Sha| WorkKey::change(task.repo.id, Change::Group(head.clone()));
    let mut tx = task.begin().await?;
    for (head, target) in &queued {
        tx.introduce(&subject(head), &Origin::Group { target: target.clone() }).await?;
    }
    for gone in known.iter().filter(|head| !queued.contains_key(*head)) {
        tx.end(&subject(gone)).await?;
    }
    tx.commit().await?;
    *known = queued.into_keys().collect();
    Ok(())
}
