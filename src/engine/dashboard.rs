//! The dashboard's check run, on the default branch's tip.

use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Result, context::WorkContext};
use crate::{
    model::{Branch, Sha},
    queue::{RepoWork, WorkKey},
    render::dashboard::check,
    store::WantedChecks,
};

/// So it costs at most six requests an hour, however busy the repository is.
const INTERVAL: Duration = Duration::from_mins(10);

/// By then the publisher is long done with an earlier tip.
const KEPT: Duration = Duration::from_hours(48);

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct DashboardCheckState {
    looked_at: Option<Timestamp>,
    shown_on: Option<Sha>,
}

impl DashboardCheckState {
    /// It only states what is wanted. The commit's publisher sends that, if it is new.
    pub async fn refresh(
        &mut self,
        task: &WorkContext<'_>,
        branch: &Branch,
        tip: &Sha,
    ) -> Result<()> {
        let (now, repo, subject) = (task.now(), &task.repo, &task.lease.subject);
        if self.looked_at.is_some_and(|last| now < last + INTERVAL) {
            return Ok(());
        }
        let overview = task.engine.store.overview(repo.id, Some(branch)).await?;
        // One that is showing must not go on showing what is over.
        if !overview.is_blank() || self.shown_on.as_ref() == Some(tip) {
            let views = vec![check(&overview, branch, &task.engine.links(repo))];
            let wanted =
                WantedChecks { subject: subject.clone(), commit: tip.clone(), live: true, views };
            let mut tx = task.begin().await?;
            if tx.want_checks(repo.id, &wanted).await? {
                tx.forget_checks_before(subject, now - KEPT).await?;
                tx.enqueue(&WorkKey::Repo(repo.id, RepoWork::Publish(tip.clone()))).await?;
            }
            tx.commit().await?;
            self.shown_on = Some(tip.clone());
        }
        self.looked_at = Some(now);
        Ok(())
    }
}
