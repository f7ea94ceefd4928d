//! Excluding a point, accepting a step, and undoing either. The caller has checked that the person
//! may write. Each is held against the point as it is under the repository's lock, so a form that
//! is out of date replaces nobody's decision.

use std::collections::BTreeMap;

use crate::{
    engine::{ActionError, Engine},
    history::{HistoryPoint, MaintainerNote, trend::LevelChange},
    model::{Login, PointId, TrackId},
    store::ServedRepo,
};

const MAX_REASON_CHARS: usize = 500;

/// The decision that is to be undone.
#[derive(Debug, Clone, Copy)]
pub enum UndoTarget<'a> {
    /// With a key, only the exclusion that has it.
    Exclusion { key: Option<&'a str> },
    /// In one series, or in all that it covers.
    Acceptance { key: &'a str, series: Option<&'a str> },
}

/// Which of the changes that start at a point are to be accepted.
#[derive(Debug, Clone, Copy)]
pub enum AcceptScope<'a> {
    Series(&'a str),
    Steps,
    Drifts,
}

impl AcceptScope<'_> {
    fn covers(self, change: &LevelChange) -> bool {
        match self {
            Self::Series(name) => change.series == name,
            Self::Steps => !change.gradual,
            Self::Drifts => change.gradual,
        }
    }
}

impl Engine {
    /// The point stays on the chart, and no longer counts.
    pub async fn exclude_point(
        &self,
        repo: &ServedRepo,
        by: &Login,
        track: &TrackId,
        point: PointId,
        reason: &str,
    ) -> Result<(), ActionError> {
        let note = self.note(by, reason)?;
        self.decide(repo, track, &[point], |point| {
            if let Some(earlier) = &point.excluded {
                return Err(already("excluded this point", earlier));
            }
            point.excluded = Some(note.clone());
            Ok(())
        })
        .await
    }

    /// Accepts the changes for the worse that start at `first`. One that is accepted already keeps
    /// its reason.
    pub async fn accept_step(
        &self,
        repo: &ServedRepo,
        by: &Login,
        track: &TrackId,
        first: PointId,
        scope: AcceptScope<'_>,
        reason: &str,
    ) -> Result<(), ActionError> {
        let note = self.note(by, reason)?;
        self.store.refresh_trends(repo.id).await?;
        let stored = self.store.track(repo.id, track).await?;
        let mut changes = stored.map(|track| track.trend.changes).unwrap_or_default();
        changes.retain(|it| it.first.id == first && scope.covers(it) && it.can_be_accepted());

        let mut by_point = BTreeMap::<_, Vec<_>>::new();
        for change in changes.iter().filter(|change| change.accepted.is_none()) {
            by_point.entry(change.confirmed.id).or_default().push(&change.series);
        }
        if by_point.is_empty() {
            return Err(match changes.iter().find_map(|change| change.accepted.as_ref()) {
                Some(earlier) => already("accepted this step", earlier),
                None => ActionError::mistake("No confirmed regression starts at that point."),
            });
        }
        let points: Vec<_> = by_point.keys().copied().collect();
        self.decide(repo, track, &points, |point| {
            for &series in by_point.get(&point.id).into_iter().flatten() {
                if let Some(earlier) = point.accepted.get(series) {
                    return Err(already("accepted this step", earlier));
                }
                point.accepted.insert(series.clone(), note.clone());
            }
            Ok(())
        })
        .await
    }

    /// `point` is the one that holds the decision.
    pub async fn undo_decision(
        &self,
        repo: &ServedRepo,
        by: &Login,
        track: &TrackId,
        point: PointId,
        target: UndoTarget<'_>,
        reason: &str,
    ) -> Result<(), ActionError> {
        let note = self.note(by, reason)?;
        self.decide(repo, track, &[point], |point| match target {
            UndoTarget::Exclusion { key } => include(point, key, note.clone()),
            UndoTarget::Acceptance { key, series } => {
                if !point.undo_acceptance(key, series, note.clone()) {
                    return Err(ActionError::mistake("That acceptance has been undone already."));
                }
                Ok(())
            }
        })
        .await
    }

    fn note(&self, by: &Login, reason: &str) -> Result<MaintainerNote, ActionError> {
        let reason = reason.split_whitespace().collect::<Vec<_>>().join(" ");
        if !(1..=MAX_REASON_CHARS).contains(&reason.chars().count()) {
            let message = format!("Give a reason, in at most {MAX_REASON_CHARS} characters.");
            return Err(ActionError::mistake(message));
        }
        Ok(MaintainerNote { by: by.clone(), reason, at: self.now() })
    }

    /// Changes all of the points, or none.
    async fn decide(
        &self,
        repo: &ServedRepo,
        track: &TrackId,
        points: &[PointId],
        edit: impl Fn(&mut HistoryPoint) -> Result<(), ActionError>,
    ) -> Result<(), ActionError> {
        let mut tx = self.store.begin().await?;
        for &id in points {
            let Some(mut point) = tx.locked_point(repo.id, track, id).await? else {
                return Err(ActionError::mistake("The history has no such point."));
            };
            edit(&mut point)?;
            tx.save_decisions(repo.id, track, &point).await?;
        }
        tx.commit().await?;
        self.nudge.notify_one();
        // The worker would do it too, but the page that comes next should show it.
        self.store.refresh_trends(repo.id).await?;
        Ok(())
    }
}

fn include(
    point: &mut HistoryPoint,
    key: Option<&str>,
    note: MaintainerNote,
) -> Result<(), ActionError> {
    let Some(exclusion) = &point.excluded else {
        return Err(ActionError::mistake("The point has been included again already."));
    };
    if key.is_some_and(|key| key != exclusion.key()) {
        return Err(already("excluded this point anew", exclusion));
    }
    point.undo_exclusion(note);
    Ok(())
}

fn already(did: &str, MaintainerNote { by, reason, at }: &MaintainerNote) -> ActionError {
    ActionError::mistake(format!(
        "Nothing was changed, as {by} {did} on {}: {reason}",
        at.strftime("%F")
    ))
}
