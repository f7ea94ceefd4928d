//! Storing what the demo ran, as the server would have.

use std::path::Path;

use jiff::Timestamp;

use super::sample;
use crate::{
    bench::BenchRound,
    cli::run::LocalReport,
    clock::Clock,
    exec,
    history::{HistoryPoint, PointKind, SuiteResults, trend::assess},
    job::{Job, JobContext},
    judge::{CheckOutcome, Fate, HistoryEntry},
    model::{BenchRules, Branch, EventName, InstallationId, JobId, PrNumber, RepoId, Sha},
    policy::{Check, Policy},
    queue::{Change, WorkKey},
    store,
    store::{NewPoint, ServedRepo, Store, SuiteKey, TrackKey},
    testdiff::TestRun,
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
            first_seen: Timestamp::now(),
        })
        .await?;
        tx.commit().await?;
        Ok(Self { store, jobs: 0 })
    }

    pub async fn pull_request(
        &mut self,
        policy: &Policy,
        report: &LocalReport,
    ) -> store::Result<()> {
        let occasion = JobContext {
            event: EventName::PullRequest,
            pr: Some(PULL),
            head: report.decision.head.clone(),
            base: report.decision.base.clone(),
            base_ref: report.context.target.clone(),
            preview: None,
            flags: report.decision.flags.clone(),
        };
        let (change, times, mut spared) = (Change::Pull(PULL), (Timestamp::now(), None), 0);
        for (id, done) in &report.run.checks {
            spared += usize::from(done.fate == Fate::OutOfScope);
            let Fate::Done(jobs) = &done.fate else { continue };
            for job in jobs {
                self.job(&change, &policy.checks[id], &occasion, &job.outcome, times).await?;
            }
        }
        let (subject, mut tx) = (WorkKey::change(REPO, change), self.store.begin().await?);
        tx.enqueue(&subject).await?;
        tx.count_spared(REPO, &subject, 1, spared).await?;
        tx.commit().await
    }

    /// `times` are its start and, if that is known, its end.
    pub async fn job(
        &mut self,
        change: &Change,
        check: &Check,
        occasion: &JobContext,
        outcome: &CheckOutcome,
        (queued_at, finished_at): (Timestamp, Option<Timestamp>),
    ) -> store::Result<JobId> {
        self.jobs += 1;
        let job = Job {
            finished_at,
            ..Job::done_locally(self.jobs, check, occasion, outcome, queued_at)
        };
        let (subject, mut tx) = (WorkKey::change(REPO, change.clone()), self.store.begin().await?);
        tx.enqueue(&subject).await?;
        tx.save_job(REPO, &subject, &job).await?;
        tx.save_evidence(&job.id, 0, outcome, &[]).await?;
        tx.commit().await?;
        Ok(job.id)
    }

    pub async fn tests(
        &self,
        check: &Check,
        job: &JobId,
        head: &Sha,
        run: &TestRun,
    ) -> store::Result<()> {
        let suite =
            SuiteKey { repo: REPO, branch: &Branch::new(sample::NIGHTLY), cell: check.id.as_str() };
        let mut tx = self.store.begin().await?;
        tx.save_test_record(suite, job, head, &SuiteResults::new(run, [])).await?;
        tx.commit().await
    }

    /// Stores the point, and judges it against those before it.
    pub async fn point(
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
        let (check, source) = (Some((check.name.as_str(), rules)), &point.label.clone());
        let is_night = point.kind == PointKind::Daily;
        let mut tx = self.store.begin().await?;
        let id = tx.add_point(NewPoint { key: &key, check, source, point, round }).await??;
        tx.commit().await?;
        let history = self.store.history(&key.id(), None).await?;
        let assessment = assess(&history, id, rules).filter(|_| is_night);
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
