//! Where a change meets the searches for culprits: it starts one, is a probe, or quotes a result.

use std::collections::{BTreeMap, HashMap};

use itertools::Itertools as _;

use super::reconciler::ChangeReconciler;
use crate::{
    bisect::{self, BisectOrder, Bisection, ProbeOutcome},
    change::JobCellIndex,
    engine::Result,
    history::trend::LevelChangeStatus,
    judge::{CheckOutcome, OutcomeDetail, OutcomeWithEvidence},
    model::{EventName, Sha, Verdict},
    plan::{CellState, ChangePlan},
    policy::{Check, InputValues},
    queue::{RepoWork, WorkKey},
    run_reason::RunReason,
    testdiff::TestChangeStatus,
    trust,
};

impl ChangeReconciler<'_> {
    /// For what the entry is the first on its branch to show. Call it before its tests are stored.
    pub(super) async fn searches_to_start(
        &self,
        at: JobCellIndex,
        judged: &OutcomeWithEvidence,
    ) -> Result<Vec<Bisection>> {
        let job = &self.change.jobs[at.job];
        let cell = self.change.cell(at);
        let check = self.change.policy.policy().and_then(|it| it.checks.get(&cell.key.check));
        let Some(check) = check.filter(|check| check.bisect_jobs.is_some()) else {
            return Ok(Vec::new());
        };
        // The names of tests or series, by the ends of their range.
        let mut ranges = BTreeMap::<(Sha, Sha), Vec<String>>::new();
        let changes = judged.outcome.assessment().into_iter().flat_map(|it| &it.changes);
        for change in changes.filter(|it| it.status == LevelChangeStatus::Regressed && !it.gradual)
        {
            if let Some(ends) = change.previous.commit.clone().zip(change.first.commit.clone()) {
                ranges.entry(ends).or_default().push(change.series.clone());
            }
        }
        if let Some(results) = judged.suite_results()
            && trust::may_keep_tests(&job.reason, cell)
        {
            let suite_name = cell.key.suite_name();
            let suite = self.suite_key(&suite_name);
            let [before, after] = self.context.engine.store.runs_around(suite, &job.id).await?;
            if let Some((run, before)) = before {
                // A later commit's run that ended first has started the search for what it shows.
                let is_sought = |test: &&String| {
                    after.as_ref().is_some_and(|(_, after)| after.failing.contains(*test))
                };
                let new = results.failing.difference(&before.failing).filter(|it| !is_sought(it));
                ranges.insert((run.commit, job.head.clone()), new.cloned().collect());
            }
        }
        ranges.retain(|(good, bad), names| good != bad && !names.is_empty());
        Ok(ranges.into_iter().map(|(ends, names)| self.search(at, check, ends, names)).collect())
    }

    fn search(
        &self,
        at: JobCellIndex,
        check: &Check,
        (good, bad): (Sha, Sha),
        names: Vec<String>,
    ) -> Bisection {
        let revision = &self.change.revision;
        let order = BisectOrder {
            check: check.id.clone(),
            cell: self.change.cell(at).key.matrix.clone(),
            inputs: InputValues::new(),
            branch: revision.target.clone(),
            policy_commit: self.target_tip.clone().unwrap_or_else(|| revision.head.clone()),
            good,
            bad,
            names,
            is_scheduled: self.change.reason.event() == EventName::Schedule,
            by: None,
        };
        Bisection::new(order, check, self.context.now())
    }

    /// If the change is a probe, and the entry is its verdict.
    pub(super) fn note_probe_outcome(&mut self, at: JobCellIndex, judged: &OutcomeWithEvidence) {
        let RunReason::Probe { request, order } = &self.change.reason else { return };
        let cell = self.change.cell(at);
        if cell.key.check == request.check && self.change.settles_cell(at) {
            let outcome =
                bisect::outcome_of(judged, &request.check, &cell.judging.kind, &order.names);
            self.saved.probe_outcome.get_or_insert(outcome);
        }
    }

    /// In place of check runs.
    pub(super) async fn report_to_search(&mut self, plan: &ChangePlan) -> Result<()> {
        let probed = plan.cells.iter().find(|cell| cell.is_requested);
        if probed.is_none_or(|cell| cell.check_run_state().is_completed()) {
            let is_blocked = probed.is_some_and(|it| matches!(it.state, CellState::Blocked { .. }));
            let has_failed =
                self.change.job_cells().any(|(.., it)| it.verdict() == Some(Verdict::Fail));
            let without_verdict =
                if is_blocked && has_failed { ProbeOutcome::Broken } else { ProbeOutcome::Lost };
            self.saved.probe_outcome.get_or_insert(without_verdict);
        }
        let mut tx = self.begin().await?;
        if self.saved.probe_outcome.is_some() {
            tx.enqueue(&WorkKey::Repo(self.context.repo.id, RepoWork::Bisect)).await?;
        }
        Ok(tx.commit().await?)
    }

    /// A culprit is quoted only while its test has kept failing, as it may break again for another cause.
    pub(super) async fn read_culprits(
        &mut self,
        outcomes: &HashMap<JobCellIndex, CheckOutcome>,
    ) -> Result<()> {
        let store = &self.context.engine.store;
        let mut by_check = HashMap::new();
        for (at, outcome) in outcomes {
            let OutcomeDetail::Tests(diff) = &outcome.detail else { continue };
            let old = diff.with_status(TestChangeStatus::Preexisting).map(|it| it.name.as_str());
            let old = old.collect_vec();
            let key = self.change.cell(*at).key.clone();
            if old.is_empty() {
                continue;
            }
            if !by_check.contains_key(&key.check) {
                let mut found =
                    store.blaming_bisections(self.context.repo.id, Some(&key.check)).await?;
                found.retain(|bisection| bisection.order.branch == self.change.revision.target);
                by_check.insert(key.check.clone(), found);
            }
            if by_check[&key.check].is_empty() {
                continue;
            }
            let history = store.suite_history(self.suite_key(&key.suite_name())).await?;
            let mut culprits = BTreeMap::new();
            for bisection in by_check[&key.check].iter().rev() {
                for (test, culprit) in bisection.blamed_tests() {
                    if old.contains(&test) && history.has_failed_since(&bisection.order.bad, test) {
                        culprits.insert(test.to_owned(), culprit.clone());
                    }
                }
            }
            self.change.failing_since.insert(key, culprits);
        }
        Ok(())
    }
}
