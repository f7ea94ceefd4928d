//! The one writer of a commit's check runs.

use std::collections::BTreeMap;

use http::StatusCode;
use itertools::Itertools;
use jiff::Timestamp;

use super::{
    Result,
    context::WorkContext,
    error::{DeferredErrors, Error},
};
use crate::{
    check_run::{CheckRunContent, CheckRunState},
    github::{CheckRun, QuotaPriority, found},
    model::{CheckRunId, Digest, ROLLUP_NAME, Sha},
    render::check::RetireReason,
    store::{
        WantedChecks,
        records::{PublishedCheckRun, PublishedCheckRuns, digest_of},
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
        .paced(QuotaPriority::Conclusion)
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

fn annotations_of(wanted: &CheckRunContent) -> Option<Digest> {
    (!wanted.annotations.is_empty()).then(|| digest_of(&wanted.annotations))
}

struct CheckRunPublisher<'a> {
    context: &'a WorkContext<'a>,
    commit: &'a Sha,
    published: PublishedCheckRuns,
}

impl CheckRunPublisher<'_> {
    async fn show(&mut self, wanted: &CheckRunContent) -> Result<()> {
        let Some(mut shown) = self.published.get(&wanted.name).cloned() else {
            return self.create(wanted, None).await;
        };
        if std::mem::take(&mut shown.is_newer_failure) && wanted.state.is_green() {
            return Ok(());
        }
        let Some(id) = shown.id else { return self.recover(wanted, shown).await };
        if !shown.settled {
            let Some(run) =
                found(self.context.api.paced(QuotaPriority::Conclusion).check(id).await)?
            else {
                return self.create(wanted, None).await;
            };
            if !run.has_annotations() {
                shown.annotations = None;
            }
            if !run.is_completed() {
                shown.state = CheckRunState::Queued;
            }
        } else if shown.content == digest_of(wanted) {
            return Ok(());
        }
        // A completed run cannot be reopened and annotations cannot be taken back; the newest run counts.
        let outdated = (shown.state.is_completed() && shown.state != wanted.state)
            || shown
                .annotations
                .as_ref()
                .is_some_and(|old| Some(old) != annotations_of(wanted).as_ref());
        if outdated {
            self.create(wanted, Some(shown)).await
        } else {
            self.update(id, wanted, shown).await
        }
    }

    /// Looks for a run whose creation went unanswered before it makes another.
    async fn recover(&mut self, wanted: &CheckRunContent, shown: PublishedCheckRun) -> Result<()> {
        let WorkContext { engine, api, wake, .. } = self.context;
        let runs = api
            .paced(QuotaPriority::Conclusion)
            .checks_named(self.commit, &wanted.name, engine.app.id)
            .await?;
        if let Some(run) =
            runs.iter().find(|run| run.external_id.as_ref() == Some(&shown.external_id))
        {
            self.record(
                wanted,
                Some(PublishedCheckRun { id: Some(run.id), covers_green: false, ..shown }),
            )
            .await?;
            return Box::pin(self.show(wanted)).await;
        }
        match engine.next_look(shown.sent_at) {
            // What may be showing green without reason is replaced at once.
            Some(time)
                if wanted.state.is_green() || !(shown.state.is_green() || shown.covers_green) =>
            {
                wake.at(time);
                Ok(())
            }
            _ => self.create(wanted, Some(shown)).await,
        }
    }

    async fn create(
        &mut self,
        wanted: &CheckRunContent,
        replaced: Option<PublishedCheckRun>,
    ) -> Result<()> {
        let covers_green =
            replaced.as_ref().is_some_and(|old| old.state.is_green() || old.covers_green);
        let urgent = wanted.state.is_completed() || covers_green;
        let api = self.context.api.paced(if urgent {
            QuotaPriority::Conclusion
        } else {
            QuotaPriority::Normal
        });
        let intent = PublishedCheckRun {
            id: None,
            external_id: format!("{:032x}", rand::random::<u128>()),
            sent_at: self.context.now(),
            state: wanted.state,
            content: digest_of(wanted),
            annotations: annotations_of(wanted),
            settled: true,
            covers_green,
            start: self.context.engine.start,
            is_newer_failure: false,
        };
        self.record(wanted, Some(intent.clone())).await?;
        let mut created = api.create_check(self.commit, &intent.external_id, wanted).await;
        if created.as_ref().is_err_and(|error| error.is(StatusCode::UNPROCESSABLE_ENTITY)) {
            created = api.create_check(self.commit, &intent.external_id, &wanted.bare()).await;
        }
        match created {
            Ok(id) => {
                self.record(
                    wanted,
                    Some(PublishedCheckRun { id: Some(id), covers_green: false, ..intent }),
                )
                .await
            }
            Err(error) => {
                if !error.may_have_had_effect() {
                    self.record(wanted, replaced).await?;
                }
                Err(error.into())
            }
        }
    }

    async fn update(
        &mut self,
        id: CheckRunId,
        wanted: &CheckRunContent,
        shown: PublishedCheckRun,
    ) -> Result<()> {
        let pace = if wanted.state.is_completed() {
            QuotaPriority::Conclusion
        } else {
            QuotaPriority::Background
        };
        let api = self.context.api.paced(pace);
        let annotations = if shown.annotations.is_some() { &[][..] } else { &wanted.annotations };
        let intent = PublishedCheckRun {
            state: wanted.state,
            content: digest_of(wanted),
            annotations: annotations_of(wanted),
            settled: false,
            ..shown.clone()
        };
        self.record(wanted, Some(intent.clone())).await?;
        let mut updated = api.update_check(id, wanted, annotations).await;
        if updated.as_ref().is_err_and(|error| error.is(StatusCode::UNPROCESSABLE_ENTITY)) {
            updated = api.update_check(id, &wanted.bare(), &[]).await;
        }
        match found(updated) {
            Ok(Some(())) => {
                self.record(wanted, Some(PublishedCheckRun { settled: true, ..intent })).await
            }
            // The repository's retention setting deletes check runs too.
            Ok(None) => self.create(wanted, None).await,
            Err(error) => {
                if !error.may_have_had_effect() {
                    self.record(wanted, Some(shown)).await?;
                }
                Err(error.into())
            }
        }
    }

    async fn record(
        &mut self,
        wanted: &CheckRunContent,
        shown: Option<PublishedCheckRun>,
    ) -> Result<()> {
        match shown {
            Some(shown) => self.published.insert(wanted.name.clone(), shown),
            None => self.published.remove(&wanted.name),
        };
        self.context.save(&self.published).await
    }
}
