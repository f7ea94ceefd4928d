//! Searches that a maintainer starts and stops. The caller has checked that the person may write.

use itertools::Itertools as _;

use crate::{
    bisect::{BisectOrder, Bisection, MAX_SYMPTOMS},
    engine::{
        Engine,
        manual_runs::{ActionError, resolve},
    },
    model::{BisectionId, CheckId, CheckKind, Login},
    policy::{InputValues, cell_values},
    store::{MAX_LIVE_BISECTIONS, ServedRepo},
};

const MAX_NAME_BYTES: usize = 2_000;

/// As a person has typed it.
#[derive(Debug, Clone)]
pub struct BisectForm<'a> {
    pub check: CheckId,
    /// Its matrix values, as in its check run's name.
    pub cell: &'a str,
    pub good: &'a str,
    /// The default branch if it is empty.
    pub bad: &'a str,
    /// One test or series on each line.
    pub names: &'a str,
}

impl Engine {
    pub async fn start_bisection(
        &self,
        repo: &ServedRepo,
        by: &Login,
        form: &BisectForm<'_>,
    ) -> Result<BisectionId, ActionError> {
        let api = self.api(repo);
        let at_tip = self.check_at_tip(repo, &api, &form.check).await?;
        let check = &at_tip.check;
        if check.bisect_jobs.is_none() {
            return Err(ActionError::mistake(format!("Give `{}` `bisect: true` first.", check.id)));
        }
        let Some(cell) = check.cells.iter().find(|cell| cell_values(cell) == form.cell) else {
            return Err(ActionError::mistake("The check has no such cell."));
        };
        let names = form.names.lines().map(str::trim).filter(|name| !name.is_empty());
        let names = names.unique().map(String::from).collect_vec();
        let is_too_long = |name: &String| name.len() > MAX_NAME_BYTES;
        let fits = (1..=MAX_SYMPTOMS).contains(&names.len()) && !names.iter().any(is_too_long);
        if check.kind != CheckKind::Plain && !fits {
            let message = format!("Name 1 to {MAX_SYMPTOMS} tests or series, one on each line.");
            return Err(ActionError::mistake(message));
        }

        let good = resolve(&api, form.good.trim()).await?;
        let bad = match form.bad.trim() {
            name if name.is_empty() || name == at_tip.branch.as_str() => at_tip.tip.clone(),
            name => resolve(&api, name).await?,
        };
        // A result is told to pull requests and to Slack, so it must be about code that has landed.
        if !api.descends_from(&at_tip.tip, &bad).await? {
            return Err(ActionError::mistake(format!(
                "The bad commit is not on {}.",
                at_tip.branch
            )));
        }
        if good == bad || !api.descends_from(&bad, &good).await? {
            return Err(ActionError::mistake("The good commit must come before the bad one."));
        }

        let order = BisectOrder {
            check: check.id.clone(),
            cell: cell.clone(),
            inputs: InputValues::new(),
            branch: at_tip.branch,
            policy_commit: at_tip.tip,
            good,
            bad,
            names: if check.kind == CheckKind::Plain { Vec::new() } else { names },
            is_scheduled: check.runs_only_on_a_schedule(),
            by: Some(by.clone()),
        };
        let bisection = Bisection::new(order, check, self.now());
        let mut tx = self.store.begin().await?;
        tx.lock(repo.id).await?;
        if !tx.add_bisection(repo.id, &bisection).await? {
            let message = format!("{MAX_LIVE_BISECTIONS} searches are under way. Stop one first.");
            return Err(ActionError::mistake(message));
        }
        tx.commit().await?;
        self.nudge.notify_one();
        Ok(bisection.id)
    }

    pub async fn stop_bisection(
        &self,
        repo: &ServedRepo,
        by: &Login,
        id: &BisectionId,
    ) -> Result<(), ActionError> {
        let mut tx = self.store.begin().await?;
        tx.stop_bisection(repo.id, id, by).await?;
        tx.commit().await?;
        self.nudge.notify_one();
        Ok(())
    }
}
