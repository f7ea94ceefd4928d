//! The one writer of a commit's check runs.

mod writer;

use std::collections::BTreeMap;

use itertools::Itertools;
use jiff::Timestamp;

use self::writer::CheckRunPublisher;
use super::{
    Result,
    context::WorkContext,
    error::{DeferredErrors, Error},
};
use crate::{
    check_run::{CheckRunContent, CheckRunState},
    github::{CheckRun, QuotaPriority},
    model::{Digest, ROLLUP_NAME, Sha},
    render::check::RetireReason,
    store::{
        WantedChecks,
        records::{PublishedCheckRun, PublishedCheckRuns},
    },
};

pub async fn reconcile(context: &WorkContext<'_>, commit: &Sha) -> Result<()> {
    let mut published: PublishedCheckRuns = context.lease.progress();
    if published.values().any(|shown| shown.start < context.engine.start) {
        adopt_newer_runs(context, commit, &mut published).await?;
    }

    let mut check_runs = combine(wanted_on(context, commit).await?);
    for (name, shown) in &published {
        // A green roll-up that no change asks for any more was earned against another target or policy.
        let misleads = name == ROLLUP_NAME && shown.state.is_green();
        if !check_runs.contains_key(name) && (misleads || !shown.is_final()) {
            let orphan =
                CheckRunContent::new(name, CheckRunState::Queued, String::new(), String::new());
            check_runs.insert(name.clone(), orphan.retired(&RetireReason::Withdrawn));
        }
    }

    let mut publisher = CheckRunPublisher { context, commit, published };
    let mut errors = DeferredErrors::default();
    for wanted in check_runs.values().sorted_by_key(|run| publishing_order(run)) {
        errors.absorb(publisher.show(wanted).await)?;
    }
    errors.finish()
}

/// The roll-up is the first to reopen and the last to conclude.
fn publishing_order(check_run: &CheckRunContent) -> u8 {
    if !check_run.is_rollup() {
        return 1;
    }
    if check_run.state.is_completed() { 2 } else { 0 }
}

/// A change whose row is damaged may want the worst result, so nothing is published until it has
/// written that row again.
async fn wanted_on(context: &WorkContext<'_>, commit: &Sha) -> Result<Vec<WantedChecks>> {
    let all = context.engine.store.wanted_on(context.repo.id, commit).await?;
    for wanted in &all {
        if let Some(damage) = &wanted.damage
            && wanted.is_live
            && wanted.key.is_change()
        {
            let mut tx = context.begin().await?;
            tx.enqueue(&wanted.key).await?;
            tx.commit().await?;
            return Err(Error::Other(damage.clone()));
        }
    }
    Ok(all)
}
/// The database may have been restored since these were written. Then GitHub may have runs that
/// replace them, or may have been told more than we remember.
async fn adopt_newer_runs(
    context: &WorkContext<'_>,
    commit: &Sha,
    published: &mut PublishedCheckRuns,
) -> Result<()> {
    let remembered = published.clone();
    let mut runs = context
        .api
        .paced(QuotaPriority::Withdrawal)
        .checks_of(commit, context.engine.app.id)
        .await?;
    runs.sort_by_key(|run| run.id);
    for run in runs {
        let is_ours =
            |shown: &PublishedCheckRun| run.external_id.as_ref() == Some(&shown.external_id);
        let is_news = match published.get_mut(&run.name) {
            Some(shown) if is_ours(shown) => {
                shown.id = Some(run.id);
                shown.covers_green = false;
                run.is_completed() && run.state() != shown.state
            }
            Some(shown) => shown.id.is_some_and(|id| id < run.id),
            None => true,
        };
        if !is_news {
            continue;
        }
        let mut newer = PublishedCheckRun::found(&run, context.now());
        let was_green = remembered.get(&run.name).is_some_and(|old| old.state.is_green());
        newer.is_newer_failure = was_green && newer.state.is_completed() && !newer.state.is_green();
        published.insert(run.name.clone(), newer);
    }
    published.values_mut().for_each(|shown| shown.start = context.engine.start);
    context.save(published).await
}

/// For each name, the worst check run of the changes still at the commit, else the last one left there.
fn combine(changes: Vec<WantedChecks>) -> BTreeMap<String, CheckRunContent> {
    let mut check_runs = BTreeMap::new();
    let mut live = BTreeMap::<String, Vec<CheckRunContent>>::new();
    for change in changes {
        for wanted in change.check_runs {
            if change.is_live {
                live.entry(wanted.name.clone()).or_default().push(wanted);
            } else {
                check_runs.insert(wanted.name.clone(), wanted);
            }
        }
    }
    for (name, rivals) in live {
        let changes = rivals.len();
        let worst = rivals
            .into_iter()
            .max_by_key(|wanted| (wanted.state.severity(), wanted.summary.clone()));
        check_runs.extend(worst.map(|worst| (name, worst.shared_by(changes))));
    }
    check_runs
}

impl PublishedCheckRun {
    /// What a run that is found on GitHub says is not known, so it is written again, or replaced if it has annotations.
    fn found(run: &CheckRun, now: Timestamp) -> Self {
        let unknown = || Digest::new("");
        Self {
            id: Some(run.id),
            external_id: run.external_id.clone().unwrap_or_default(),
            sent_at: now,
            state: run.state(),
            content: unknown(),
            annotations: run.has_annotations().then(unknown),
            settled: true,
            covers_green: false,
            start: 0,
            is_newer_failure: false,
        }
    }

    fn is_final(&self) -> bool {
        self.state.is_completed() && self.settled && self.id.is_some()
    }
}
