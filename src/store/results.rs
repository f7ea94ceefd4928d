//! What jobs have shown. Artifacts expire, so verdicts and their evidence are kept here.

use std::collections::BTreeMap;

use sqlx::{FromRow, any::AnyRow};

use super::{
    Error, Result, Store, Transaction,
    records::encode,
    row::{RowExt, millis, unless_damaged},
};
use crate::{
    bench::RoundPair,
    history::{SuiteHistory, SuiteResults, SuiteRun},
    job::Fingerprint,
    judge::{CheckOutcome, OutcomeWithEvidence},
    model::{Branch, JobId, MachineName, RepoId, Sha},
    testdiff::TestRun,
};

/// How many runs of one cell on one branch tell whether a test is a known flake.
pub const TEST_HISTORY: i64 = 50;

/// The place of a job's commit on its branch.
const PLACE_OF_JOB: &str = "SELECT COALESCE(
        (SELECT MAX(place) FROM change_heads h WHERE h.work_key = jobs.work_key), queued_at)
    FROM jobs WHERE id = $1";

/// What a stored baseline must match to stand in for a run of the base.
#[derive(Debug, Clone, Copy)]
pub struct BaselineKey<'a> {
    pub repo: RepoId,
    pub commit: &'a Sha,
    pub test_setup: &'a Fingerprint,
}

/// One cell of a check on one branch.
#[derive(Debug, Clone, Copy)]
pub struct SuiteKey<'a> {
    pub repo: RepoId,
    pub branch: &'a Branch,
    pub cell: &'a str,
}

impl Store {
    pub async fn outcome(&self, job: &JobId, cell: usize) -> Result<CheckOutcome> {
        let query = sqlx::query("SELECT outcome FROM evidence WHERE job_id = $1 AND cell = $2");
        let row = query.bind(job.as_str()).bind(cell as i64).fetch_optional(&self.readers).await?;
        Ok(row
            .ok_or_else(|| Error::Unreadable("a job's outcome is missing".into()))?
            .record("outcome")?)
    }

    /// The benchmark rounds that this job measured itself for the cell. Damaged ones are measured again.
    pub async fn rounds(&self, job: &JobId, cell: usize) -> Result<Vec<RoundPair>> {
        let query = sqlx::query("SELECT rounds FROM evidence WHERE job_id = $1 AND cell = $2");
        let row = query.bind(job.as_str()).bind(cell as i64).fetch_optional(&self.readers).await?;
        Ok(row.and_then(|row| unless_damaged(row.record("rounds"))).unwrap_or_default())
    }

    pub async fn baselines(&self, key: BaselineKey<'_>) -> Result<Vec<(MachineName, TestRun)>> {
        let rows = sqlx::query(
            "SELECT machine, run FROM baselines WHERE repo_id = $1 AND sha = $2 AND test_setup = $3
             ORDER BY machine",
        )
        .bind(key.repo.0)
        .bind(key.commit.as_str())
        .bind(key.test_setup.0.as_str())
        .fetch_all(&self.readers)
        .await?;
        let baseline =
            |row: &AnyRow| Ok((MachineName::new(row.text("machine")?), row.record("run")?));
        Ok(rows.iter().map(baseline).filter_map(unless_damaged).collect())
    }

    /// The last [`TEST_HISTORY`] runs, in the order of their commits.
    pub async fn suite_history(&self, suite: SuiteKey<'_>) -> Result<SuiteHistory> {
        let rows = sqlx::query(
            "SELECT job_id, sha, recorded_at, record FROM test_records
             WHERE repo_id = $1 AND branch = $2 AND cell = $3
             ORDER BY place DESC, recorded_at DESC LIMIT $4",
        )
        .bind(suite.repo.0)
        .bind(suite.branch.as_str())
        .bind(suite.cell)
        .bind(TEST_HISTORY)
        .fetch_all(&self.readers)
        .await?;
        let (runs, records) = rows.iter().rev().filter_map(readable_run).unzip();
        Ok(SuiteHistory { cell: suite.cell.into(), runs, records, culprits: BTreeMap::new() })
    }

    /// The stored runs that come just before and just after the job's, in the order of their commits.
    pub async fn runs_around(
        &self,
        suite: SuiteKey<'_>,
        job: &JobId,
    ) -> Result<[Option<(SuiteRun, SuiteResults)>; 2]> {
        let place = sqlx::query_scalar(PLACE_OF_JOB).bind(job.as_str());
        let place: i64 = place.fetch_optional(&self.readers).await?.unwrap_or(i64::MAX);
        let nearest = |statement: &'static str| {
            let query = sqlx::query(statement).bind(suite.repo.0).bind(suite.branch.as_str());
            query.bind(suite.cell).bind(place).fetch_optional(&self.readers)
        };
        let before = nearest(
            "SELECT * FROM test_records WHERE repo_id = $1 AND branch = $2 AND cell = $3 AND place <= $4
             ORDER BY place DESC, recorded_at DESC LIMIT 1",
        );
        let after = nearest(
            "SELECT * FROM test_records WHERE repo_id = $1 AND branch = $2 AND cell = $3 AND place > $4
             ORDER BY place, recorded_at LIMIT 1",
        );
        Ok([before.await?, after.await?].map(|row| row.as_ref().and_then(readable_run)))
    }
}

fn readable_run(row: &AnyRow) -> Option<(SuiteRun, SuiteResults)> {
    unless_damaged(SuiteRun::from_row(row)).zip(unless_damaged(row.record("record")))
}

impl FromRow<'_, AnyRow> for SuiteRun {
    fn from_row(row: &AnyRow) -> sqlx::Result<Self> {
        Ok(Self {
            job: JobId::new(row.text("job_id")?),
            commit: row.parsed("sha")?,
            at: row.time("recorded_at")?,
        })
    }
}

impl Transaction {
    pub async fn save_evidence(
        &mut self,
        job: &JobId,
        cell: usize,
        judged: &OutcomeWithEvidence,
    ) -> Result<()> {
        sqlx::query("INSERT INTO evidence (job_id, cell, outcome, rounds) VALUES ($1, $2, $3, $4)")
            .bind(job.as_str())
            .bind(cell as i64)
            .bind(encode(&judged.outcome))
            .bind(encode(&judged.rounds))
            .execute(&mut *self.tx)
            .await?;
        Ok(())
    }

    /// Gives a job that reuses a pass the outcome of the job that ran, which may be forgotten first.
    pub async fn copy_evidence(&mut self, (from, cell): (&JobId, usize), to: &JobId) -> Result<()> {
        sqlx::query(
            "INSERT INTO evidence (job_id, cell, outcome, rounds)
             SELECT $3, 0, outcome, rounds FROM evidence WHERE job_id = $1 AND cell = $2",
        )
        .bind(from.as_str())
        .bind(cell as i64)
        .bind(to.as_str())
        .execute(&mut *self.tx)
        .await?;
        Ok(())
    }

    pub async fn save_baseline(
        &mut self,
        key: BaselineKey<'_>,
        machine: &MachineName,
        run: &TestRun,
    ) -> Result<()> {
        sqlx::query(
            "INSERT INTO baselines (repo_id, sha, test_setup, machine, run, stored_at)
             VALUES ($1, $2, $3, $4, $5, $6)
             ON CONFLICT (repo_id, sha, test_setup, machine) DO UPDATE SET run = $5, stored_at = $6",
        )
        .bind(key.repo.0)
        .bind(key.commit.as_str())
        .bind(key.test_setup.0.as_str())
        .bind(machine.as_str())
        .bind(encode(run))
        .bind(millis(self.now))
        .execute(&mut *self.tx)
        .await?;
        Ok(())
    }

    pub async fn save_test_record(
        &mut self,
        suite: SuiteKey<'_>,
        job: &JobId,
        commit: &Sha,
        record: &SuiteResults,
    ) -> Result<()> {
        let place = sqlx::query_scalar(PLACE_OF_JOB).bind(job.as_str());
        let place: i64 = place.fetch_optional(&mut *self.tx).await?.unwrap_or(millis(self.now));
        sqlx::query(
            "INSERT INTO test_records (repo_id, branch, cell, job_id, sha, recorded_at, record, place)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8)
             ON CONFLICT (repo_id, branch, cell, job_id) DO NOTHING",
        )
        .bind(suite.repo.0)
        .bind(suite.branch.as_str())
        .bind(suite.cell)
        .bind(job.as_str())
        .bind(commit.as_str())
        .bind(millis(self.now))
        .bind(encode(record))
        .bind(place)
        .execute(&mut *self.tx)
        .await?;
        Ok(())
    }
}
