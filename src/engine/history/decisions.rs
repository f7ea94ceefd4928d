//! Excluding a point and accepting a step. The caller has checked that the person may write.

use std::collections::BTreeMap;

use crate::{
    engine::{ActionError, Engine},
    history::{HistoryPoint, MaintainerNote, trend::LevelChangeStatus},
    model::{Login, PointId, TrackId},
    store::ServedRepo,
};

const MAX_REASON_CHARS: usize = 500;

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
        let remark = self.remark(by, reason)?;
        self.edit_points(repo, track, [point], |point| point.excluded = Some(remark.clone())).await
    }

    /// Undoes an exclusion.
    pub async fn include_point(
        &self,
        repo: &ServedRepo,
        track: &TrackId,
        point: PointId,
    ) -> Result<(), ActionError> {
        self.edit_points(repo, track, [point], |point| point.excluded = None).await
    }

    /// Accepts the changes for the worse that start at `first`: that of one series, or of all.
    pub async fn accept_step(
        &self,
        repo: &ServedRepo,
        by: &Login,
        track: &TrackId,
        first: PointId,
        series: Option<&str>,
        reason: &str,
    ) -> Result<(), ActionError> {
        let remark = self.remark(by, reason)?;
        let changes = self.store.track(repo.id, track).await?.map(|track| track.trend.changes);
        let mut by_point = BTreeMap::<_, Vec<_>>::new();
        for change in changes.into_iter().flatten() {
            if change.first.id == first
                && series.is_none_or(|name| name == change.series)
                && !matches!(
                    change.status,
                    LevelChangeStatus::Improved | LevelChangeStatus::Unconfirmed
                )
            {
                by_point.entry(change.confirmed.id).or_default().push(change.series);
            }
        }
        if by_point.is_empty() {
            return Err(ActionError::mistake("No confirmed regression starts at that point."));
        }
        let accept = |point: &mut HistoryPoint| {
            let names = by_point[&point.id].iter();
            point.accepted.extend(names.map(|name| (name.clone(), remark.clone())));
        };
        self.edit_points(repo, track, by_point.keys().copied().collect::<Vec<_>>(), accept).await
    }

    fn remark(&self, by: &Login, reason: &str) -> Result<MaintainerNote, ActionError> {
        let reason = reason.split_whitespace().collect::<Vec<_>>().join(" ");
        if !(1..=MAX_REASON_CHARS).contains(&reason.chars().count()) {
            let message = format!("Give a reason, in at most {MAX_REASON_CHARS} characters.");
            return Err(ActionError::mistake(message));
        }
        Ok(MaintainerNote { by: by.clone(), reason, at: self.now() })
    }

    async fn edit_points(
        &self,
        repo: &ServedRepo,
        track: &TrackId,
        points: impl IntoIterator<Item = PointId>,
        edit: impl Fn(&mut HistoryPoint),
    ) -> Result<(), ActionError> {
        let mut tx = self.store.begin().await?;
        for point in points {
            if !tx.edit_point(repo.id, track, point, &edit).await? {
                return Err(ActionError::mistake("The history has no such point."));
            }
        }
        tx.commit().await?;
        self.nudge.notify_one();
        // The worker would do it too, but the page that comes next should show it.
        self.store.refresh_trends(repo.id).await?;
        Ok(())
    }
}
