//! What jobs have shown. Artifacts expire, so verdicts and their evidence are kept here.

use super::{Result, Store, Transaction, from_json, millis, parse, timestamp, to_json};
use crate::{
    bench::RoundPair,
    history::{SuiteHistory, SuiteResults, SuiteRun},
    judge::CheckOutcome,
    model::{Branch, Digest, JobId, MachineName, RepoId, Sha},
    testdiff::TestRun,
};

/// Runs of one cell on one branch that tell whether a test is a known flake.
pub const TEST_HISTORY: i64 = 50;

/// What a stored baseline must match to stand in for a run of the base.
#[derive(Debug, Clone, Copy)]
pub struct BaselineKey<'a> {
    pub repo: RepoId,
    pub commit: &'a Sha,
    pub definition: &'a Digest,
}

/// One cell of a check on one branch.
#[derive(Debug, Clone, Copy)]
pub struct SuiteKey<'a> {
    pub repo: RepoId,
    pub branch: &'a Branch,
    pub cell: &'a str,
}

impl Store {
    pub async fn outcome(&self, job: &JobId, part: usize) -> Result<CheckOutcome> {
        let query =
            sqlx::query_scalar("SELECT outcome FROM evidence WHERE job_id = $1 AND part = $2");
        let json: String =
            query.bind(job.as_str()).bind(part as i64).fetch_one(&self.readers).await?;
        from_json(&json)
    }

    /// The benchmark rounds that this part measured itself.
    pub async fn rounds(&self, job: &JobId, part: usize) -> Result<Vec<RoundPair>> {
        let query =
            sqlx::query_scalar("SELECT rounds FROM evidence WHERE job_id = $1 AND part = $2");
        let json: String =
            query.bind(job.as_str()).bind(part as i64).fetch_one(&self.readers).await?;
        from_json(&json)
    }

    pub async fn baselines(&self, key: BaselineKey<'_>) -> Result<Vec<(MachineName, TestRun)>> {
        let rows: Vec<(String, String)> = sqlx::query_as(
            "SELECT machine, run FROM baselines WHERE repo_id = $1 AND sha = $2 AND definition = $3
             ORDER BY machine",
        )
        .bind(key.repo.0)
        .bind(key.commit.as_str())
        .bind(key.definition.as_str())
        .fetch_all(&self.readers)
        .await?;
        rows.into_iter()
            .map(|(machine, run)| Ok((MachineName::new(machine), from_json(&run)?)))
            .collect()
    }

    /// The latest [`TEST_HISTORY`] runs.
    pub async fn suite_history(&self, suite: SuiteKey<'_>) -> Result<SuiteHistory> {
        let rows: Vec<(String, String, i64, String)> = sqlx::query_as(
            "SELECT job_id, sha, recorded_at, record FROM test_records
             WHERE repo_id = $1 AND branch = $2 AND cell = $3 ORDER BY recorded_at DESC LIMIT $4",
        )
        .bind(suite.repo.0)
        .bind(suite.branch.as_str())
        .bind(suite.cell)
        .bind(TEST_HISTORY)
        .fetch_all(&self.readers)
        .await?;
        let (mut runs, mut records) = (Vec::new(), Vec::new());
        for (job, commit, at, record) in rows.into_iter().rev() {
            runs.push(SuiteRun {
                job: JobId::new(job),
                commit: parse(&commit)?,
                at: timestamp(at)?,
            });
            records.push(from_json(&record)?);
        }
        Ok(SuiteHistory { cell: suite.cell.into(), runs, records })
    }
}

impl Transaction {
    pub async fn save_evidence(
        &mut self,
        job: &JobId,
        part: usize,
        outcome: &CheckOutcome,
        rounds: &[RoundPair],
    ) -> Result<()> {
        sqlx::query("INSERT INTO evidence (job_id, part, outcome, rounds) VALUES ($1, $2, $3, $4)")
            .bind(job.as_str())
            .bind(part as i64)
            .bind(to_json(outcome))
            .bind(to_json(&rounds))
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
            "INSERT INTO baselines (repo_id, sha, definition, machine, run, stored_at)
             VALUES ($1, $2, $3, $4, $5, $6)
             ON CONFLICT (repo_id, sha, definition, machine) DO UPDATE SET run = $5, stored_at = $6",
        )
        .bind(key.repo.0)
        .bind(key.commit.as_str())
        .bind(key.definition.as_str())
        .bind(machine.as_str())
        .bind(to_json(run))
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
        sqlx::query(
            "INSERT INTO test_records (repo_id, branch, cell, job_id, sha, recorded_at, record)
             VALUES ($1, $2, $3, $4, $5, $6, $7)",
        )
        .bind(suite.repo.0)
        .bind(suite.branch.as_str())
        .bind(suite.cell)
        .bind(job.as_str())
        .bind(commit.as_str())
        .bind(millis(self.now))
        .bind(to_json(record))
        .execute(&mut *self.tx)
        .await?;
        Ok(())
    }
}
