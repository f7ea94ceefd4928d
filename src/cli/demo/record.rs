//! Storing what the demo ran, as the server would have.

use std::path::Path;

use jiff::Timestamp;

use super::sample;
use crate::{
    bench::BenchRound,
    bisect::Bisection,
    cli::run::LocalReport,
    clock::Clock,
    exec,
    history::{HistoryPoint, PointKind, SuiteResults, trend::assess},
    job::{CellResult, Job, RunnerCost},
    judge::{HistoryEntry, OutcomeWithEvidence},
    local_report::LocalCheckResult,
    model::{BenchRules, Branch, CheckKind, InstallationId, JobId, PrNumber, RepoId},
    policy::Check,
    run_reason::RunReason,
    store,
    store::{NewPoint, ServedRepo, Store, SuiteKey, TrackKey},
};

pub const REPO_NAME: &str = "demo/calc";
const REPO: RepoId = RepoId(1);
const PULL: PrNumber = PrNumber(1);

pub struct DemoRecorder {
    store: Store,
    jobs: u32,
}

impl DemoRecorder {
    pub async fn open(data_dir: &Path) -> anyhow::Result<Self> {
        let store = Store::open(&Store::sqlite_url(data_dir), Clock::System).await?;
        let mut tx = store.begin().await?;
        tx.save_repo(&ServedRepo {
            id: REPO,
            installation: InstallationId(0),
            name: REPO_NAME.parse()?,
            private: false,
            default_branch: Some(Branch::new(sample::NIGHTLY)),
            active: true,
            archived: false,
            first_seen: Timestamp::now(),
        })
        .await?;
        tx.commit().await?;
        Ok(Self { store, jobs: 0 })
    }

    pub async fn pull_request(&mut self, report: &LocalReport) -> store::Result<()> {
        let reason = RunReason::PullRequest { number: PULL };
        for (index, job) in report.jobs.iter().enumerate() {
            if let Some(judged) = report.outcomes.get(&index) {
                self.job(Job { reason: reason.clone(), ..job.clone() }, judged).await?;
            }
        }

        let checks = report.run.checks.values();
        let spared = checks.filter(|check| check.result == LocalCheckResult::OutOfScope).count();
        let mut tx = self.store.begin().await?;
        let key = tx.add_change(REPO, &reason).await?;
        tx.count_spared(REPO, &key, 1, RunnerCost { jobs: spared, ..RunnerCost::default() })
            .await?;
        tx.commit().await
    }

    pub async fn search(&self, bisection: &Bisection) -> store::Result<()> {
        let mut tx = self.store.begin().await?;
        tx.add_bisection(REPO, bisection).await?;
        tx.save_bisection(REPO, bisection).await?;
        tx.commit().await
    }

    /// Stores a night's job, with its tests or its point in the history.
    pub async fn night(
        &mut self,
        check: &Check,
        mut job: Job,
        mut judged: OutcomeWithEvidence,
        time: Timestamp,
    ) -> anyhow::Result<()> {
        if let CheckKind::Benchmark { rules, .. } = &check.kind
            && let Some(round) = &judged.point
        {
            let point = job.reason.history_point(&job.head, time);
            judged.outcome.set_history_entry(self.point(check, rules, point, round).await?);
            job.cells[0].result = Some(CellResult::Judged((&judged.outcome).into()));
        }

        let head = job.head.clone();
        let id = self.job(job, &judged).await?;
        if let Some(run) = &judged.head_tests {
            let branch = &Branch::new(sample::NIGHTLY);
            let suite = SuiteKey { repo: REPO, branch, cell: check.id.as_str() };
            let mut tx = self.store.begin().await?;
            tx.save_test_record(suite, &id, &head, &SuiteResults::new(run, [])).await?;
            tx.commit().await?;
        }
        Ok(())
    }

    /// A local job's id is unique only within its change, so the job gets a number instead.
    async fn job(&mut self, job: Job, judged: &OutcomeWithEvidence) -> store::Result<JobId> {
        self.jobs += 1;
        let job = Job { id: JobId::new(self.jobs.to_string()), ..job };
        let mut tx = self.store.begin().await?;
        let key = tx.add_change(REPO, &job.reason).await?;
        tx.save_job(REPO, &key, &job).await?;
        tx.save_evidence(&job.id, 0, judged).await?;
        tx.commit().await?;
        Ok(job.id)
    }

    /// Stores the point, and judges it against those before it.
    async fn point(
        &self,
        check: &Check,
        rules: &BenchRules,
        point: HistoryPoint,
        round: &BenchRound,
    ) -> anyhow::Result<HistoryEntry> {
        let key = TrackKey {
            repo: REPO,
            check: check.id.clone(),
            cell: String::new(),
            machine: exec::this_machine(),
            series: rules.series.clone(),
        };
        let check = Some((check.name.as_str(), rules));
        let source = &point.label.clone();
        let is_night = point.kind == PointKind::Daily;
        let mut tx = self.store.begin().await?;
        let id = tx.add_point(NewPoint { key: &key, check, source, point, round }).await??;
        tx.commit().await?;
        let history = self.store.history(&key.id(), None).await?;
        let assessment = if is_night { assess(&history, id, rules) } else { None };
        Ok(HistoryEntry {
            track: key.id(),
            machine: key.machine,
            repo_url: String::new(),
            assessment,
            awaits_confirmation: false,
        })
    }
    pub async fn finish(self) -> store::Result<Store> {
        self.store.refresh_trends(REPO).await?;
        Ok(self.store)
    }
}
