//! Creating and updating check runs, each once, however often an answer is lost.

use http::StatusCode;

use crate::{
    check_run::{CheckRunContent, CheckRunState},
    engine::{context::WorkContext, error::Result},
    github::{QuotaPriority, RepoApi, found},
    model::{CheckRunId, Digest, Sha},
    store::records::{PublishedCheckRun, PublishedCheckRuns, digest_of},
};

pub struct CheckRunPublisher<'a> {
    pub context: &'a WorkContext<'a>,
    pub commit: &'a Sha,
    pub published: PublishedCheckRuns,
}

impl CheckRunPublisher<'_> {
    pub async fn show(&mut self, wanted: &CheckRunContent) -> Result<()> {
        let Some(mut shown) = self.published.get(&wanted.name).cloned() else {
            return self.create(wanted, None).await;
        };
        if std::mem::take(&mut shown.is_newer_failure) && wanted.state.is_green() {
            return Ok(());
        }
        let Some(id) = shown.id else { return self.recover(wanted, shown).await };
        if !shown.settled {
            let Some(run) =
                found(self.context.api.paced(QuotaPriority::Withdrawal).check(id).await)?
            else {
                return self.create(wanted, None).await;
            };
            if !run.has_annotations() {
                shown.annotations = None;
            }
            if !run.is_completed() {
                shown.state = CheckRunState::Queued;
            }
        } else if shown.content == content_digest(wanted) {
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
            .paced(QuotaPriority::Withdrawal)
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
        let api = self.api_for(if covers_green && !wanted.state.is_green() {
            QuotaPriority::Withdrawal
        } else if wanted.state.is_completed() {
            QuotaPriority::Conclusion
        } else {
            QuotaPriority::Normal
        });
        api.require_room_to_create()?;
        let intent = PublishedCheckRun {
            id: None,
            external_id: format!("{:032x}", rand::random::<u128>()),
            sent_at: self.context.now(),
            state: wanted.state,
            content: content_digest(wanted),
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
        let api = self.api_for(pace);
        let annotations = if shown.annotations.is_some() { &[][..] } else { &wanted.annotations };
        let intent = PublishedCheckRun {
            state: wanted.state,
            content: content_digest(wanted),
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

    /// The backlog gives way to all other work, its withdrawals a little less than the rest.
    fn api_for(&self, priority: QuotaPriority) -> RepoApi {
        self.context.api.paced(match priority {
            _ if !self.context.lease.is_backlog => priority,
            QuotaPriority::Withdrawal => QuotaPriority::Background,
            _ => QuotaPriority::Backlog,
        })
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

/// A check run is written again only if this changes.
fn content_digest(wanted: &CheckRunContent) -> Digest {
    match &wanted.milestone {
        Some(milestone) => Digest::of(&(milestone, digest_of(&wanted.state))),
        None => digest_of(wanted),
    }
}

fn annotations_of(wanted: &CheckRunContent) -> Option<Digest> {
    (!wanted.annotations.is_empty()).then(|| digest_of(&wanted.annotations))
}
