//! The one writer of a commit's check runs.

use std::collections::BTreeMap;

use http::StatusCode;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Result, context::WorkContext, error::DeferredErrors};
use crate::{
    check_run::{CheckRunContent, CheckRunState},
    github::{CheckRun, QuotaPriority, found},
    model::{CheckRunId, Digest, ROLLUP_NAME, Sha},
    render::check::RetireReason,
    store::WantedChecks,
};

/// What GitHub shows of each check run, by name, as far as we know.
type PublishedCheckRuns = BTreeMap<String, PublishedCheckRun>;

#[derive(Debug, Clone, Serialize, Deserialize)]
struct PublishedCheckRun {
    /// `None` from the intent to create it until it is known to exist.
    id: Option<CheckRunId>,
    external_id: String,
    sent_at: Timestamp,
    state: CheckRunState,
    view: Digest,
    annotations: Option<Digest>,
    /// False from the intent to update it until that is answered.
    settled: bool,
    /// Until it is known to exist, an older green run of its name may still be the one that counts.
    covers_green: bool,
    /// The start of the server that last knew this to be the newest run of its name.
    #[serde(default)]
    start: i64,
    /// It failed after the pass that a restored database remembers. It stands until the check runs again.
    #[serde(default)]
    is_newer_failure: bool,
}

pub async fn reconcile(task: &WorkContext<'_>, commit: &Sha) -> Result<()> {
    let mut published: PublishedCheckRuns = task.lease.state()?;
    if published.values().any(|shown| shown.start < task.engine.start) {
        adopt_newer_runs(task, commit, &mut published).await?;
    }
    let mut views = combine(task.engine.store.wanted_on(task.repo.id, commit).await?);
    // A green roll-up that no change asks for any more was earned against another target or policy.
    let misleads =
        |name: &str, shown: &PublishedCheckRun| name == ROLLUP_NAME && shown.state.is_green();
    for (name, _) in
        published.iter().filter(|(name, shown)| !shown.is_final() || misleads(name, shown))
    {
        let orphan =
            CheckRunContent::new(name, CheckRunState::Queued, String::new(), String::new());
        views.entry(name.clone()).or_insert_with(|| orphan.retired(&RetireReason::Withdrawn));
    }
    let mut views: Vec<CheckRunContent> = views.into_values().collect();
    // The roll-up is the first to reopen and the last to conclude.
    views.sort_by_key(|view| match view.name.split(" [").next() == Some(ROLLUP_NAME) {
        true if view.state.is_completed() => 2,
        true => 0,
        false => 1,
    });
    let mut publisher = Publisher { task, commit, published };
    let mut errors = DeferredErrors::default();
    for view in &views {
        errors.absorb(publisher.show(view).await)?;
    }
    errors.finish()
}

/// The database may have been restored since these were written. Then GitHub may have runs that
/// replace them, or may have been told more than we remember.
async fn adopt_newer_runs(
    task: &WorkContext<'_>,
    commit: &Sha,
    published: &mut PublishedCheckRuns,
) -> Result<()> {
    let remembered = published.clone();
    let mut runs =
        task.api.paced(QuotaPriority::Conclusion).checks_of(commit, task.engine.app.id).await?;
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
        let mut newer = PublishedCheckRun::found(&run, task.now());
        let was_green = remembered.get(&run.name).is_some_and(|old| old.state.is_green());
        newer.is_newer_failure = was_green && newer.state.is_completed() && !newer.state.is_green();
        published.insert(run.name.clone(), newer);
    }
    published.values_mut().for_each(|shown| shown.start = task.engine.start);
    task.save(published).await
}

/// For each name, the worst view of the changes still at the commit, else the last one left there.
fn combine(wanted: Vec<WantedChecks>) -> BTreeMap<String, CheckRunContent> {
    let mut views = BTreeMap::new();
    let mut live = BTreeMap::<String, Vec<CheckRunContent>>::new();
    for change in wanted {
        for view in change.views {
            match change.live {
                true => live.entry(view.name.clone()).or_default().push(view),
                false => drop(views.insert(view.name.clone(), view)),
            }
        }
    }
    for (name, rivals) in live {
        let changes = rivals.len();
        let worst =
            rivals.into_iter().max_by_key(|view| (view.state.severity(), view.summary.clone()));
        views.extend(worst.map(|worst| (name, worst.shared_by(changes))));
    }
    views
}

impl PublishedCheckRun {
    /// What it says is not known, so it is written again, or replaced if it has annotations.
    fn found(run: &CheckRun, now: Timestamp) -> Self {
        let unknown = || Digest::new("");
        Self {
            id: Some(run.id),
            external_id: run.external_id.clone().unwrap_or_default(),
            sent_at: now,
            state: run.state(),
            view: unknown(),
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

fn annotations_of(view: &CheckRunContent) -> Option<Digest> {
    (!view.annotations.is_empty()).then(|| Digest::of(&view.annotations))
}

struct Publisher<'a> {
    task: &'a WorkContext<'a>,
    commit: &'a Sha,
    published: PublishedCheckRuns,
}

impl Publisher<'_> {
    async fn show(&mut self, view: &CheckRunContent) -> Result<()> {
        let Some(mut shown) = self.published.get(&view.name).cloned() else {
            return self.create(view, None).await;
        };
        if std::mem::take(&mut shown.is_newer_failure) && view.state.is_green() {
            return Ok(());
        }
        let Some(id) = shown.id else { return self.recover(view, shown).await };
        if !shown.settled {
            let Some(run) = found(self.task.api.paced(QuotaPriority::Conclusion).check(id).await)?
            else {
                return self.create(view, None).await;
            };
            shown.annotations = shown.annotations.filter(|_| run.has_annotations());
            if !run.is_completed() {
                shown.state = CheckRunState::Queued;
            }
        } else if shown.view == Digest::of(view) {
            return Ok(());
        }
        // A completed run cannot be reopened and annotations cannot be taken back; the newest run counts.
        let outdated = (shown.state.is_completed() && shown.state != view.state)
            || shown
                .annotations
                .as_ref()
                .is_some_and(|old| Some(old) != annotations_of(view).as_ref());
        if outdated {
            self.create(view, Some(shown)).await
        } else {
            self.update(id, view, shown).await
        }
    }

    /// Looks for a run whose creation went unanswered before it makes another.
    async fn recover(&mut self, view: &CheckRunContent, shown: PublishedCheckRun) -> Result<()> {
        let WorkContext { engine, api, wake, .. } = self.task;
        let runs = api
            .paced(QuotaPriority::Conclusion)
            .checks_named(self.commit, &view.name, engine.app.id)
            .await?;
        if let Some(run) =
            runs.iter().find(|run| run.external_id.as_ref() == Some(&shown.external_id))
        {
            self.record(
                view,
                Some(PublishedCheckRun { id: Some(run.id), covers_green: false, ..shown }),
            )
            .await?;
            return Box::pin(self.show(view)).await;
        }
        match engine.next_look(shown.sent_at) {
            // What may be showing green without reason is replaced at once.
            Some(time)
                if view.state.is_green() || !(shown.state.is_green() || shown.covers_green) =>
            {
                wake.at(time);
                Ok(())
            }
            _ => self.create(view, Some(shown)).await,
        }
    }

    async fn create(
        &mut self,
        view: &CheckRunContent,
        replaced: Option<PublishedCheckRun>,
    ) -> Result<()> {
        let covers_green =
            replaced.as_ref().is_some_and(|old| old.state.is_green() || old.covers_green);
        let urgent = view.state.is_completed() || covers_green;
        let api = self.task.api.paced(if urgent {
            QuotaPriority::Conclusion
        } else {
            QuotaPriority::Normal
        });
        let intent = PublishedCheckRun {
            id: None,
            external_id: format!("{:032x}", rand::random::<u128>()),
            sent_at: self.task.now(),
            state: view.state,
            view: Digest::of(view),
            annotations: annotations_of(view),
            settled: true,
            covers_green,
            start: self.task.engine.start,
            is_newer_failure: false,
        };
        self.record(view, Some(intent.clone())).await?;
        let mut created = api.create_check(self.commit, &intent.external_id, view).await;
        if created.as_ref().is_err_and(|error| error.is(StatusCode::UNPROCESSABLE_ENTITY)) {
            created = api.create_check(self.commit, &intent.external_id, &view.bare()).await;
        }
        match created {
            Ok(id) => {
                self.record(
                    view,
                    Some(PublishedCheckRun { id: Some(id), covers_green: false, ..intent }),
                )
                .await
            }
            Err(error) => {
                if !error.may_have_had_effect() {
                    self.record(view, replaced).await?;
                }
                Err(error.into())
            }
        }
    }

    async fn update(
        &mut self,
        id: CheckRunId,
        view: &CheckRunContent,
        shown: PublishedCheckRun,
    ) -> Result<()> {
        let pace = if view.state.is_completed() {
            QuotaPriority::Conclusion
        } else {
            QuotaPriority::Background
        };
        let api = self.task.api.paced(pace);
        let annotations = if shown.annotations.is_some() { &[][..] } else { &view.annotations };
        let intent = PublishedCheckRun {
            state: view.state,
            view: Digest::of(view),
            annotations: annotations_of(view),
            settled: false,
            ..shown.clone()
        };
        self.record(view, Some(intent.clone())).await?;
        let mut updated = api.update_check(id, view, annotations).await;
        if updated.as_ref().is_err_and(|error| error.is(StatusCode::UNPROCESSABLE_ENTITY)) {
            updated = api.update_check(id, &view.bare(), &[]).await;
        }
        match found(updated) {
            Ok(Some(())) => {
                self.record(view, Some(PublishedCheckRun { settled: true, ..intent })).await
            }
            // The repository's retention setting deletes check runs too.
            Ok(None) => self.create(view, None).await,
            Err(error) => {
                if !error.may_have_had_effect() {
                    self.record(view, Some(shown)).await?;
                }
                Err(error.into())
            }
        }
    }

    async fn record(
        &mut self,
        view: &CheckRunContent,
        shown: Option<PublishedCheckRun>,
    ) -> Result<()> {
        match shown {
            Some(shown) => self.published.insert(view.name.clone(), shown),
            None => self.published.remove(&view.name),
        };
        self.task.save(&self.published).await
    }
}
