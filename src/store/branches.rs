//! Where the checks stand at each pushed commit.

use super::{
    Result, Store, Transaction,
    records::encode,
    row::{RowExt, unless_damaged},
};
use crate::{change::BranchResults, queue::WorkKey};

impl Store {
    pub async fn branch_results(&self, push: &WorkKey) -> Result<Option<BranchResults>> {
        let query = sqlx::query("SELECT results FROM branch_results WHERE work_key = $1");
        let row = query.bind(push.to_string()).fetch_optional(&self.readers).await?;
        Ok(row.and_then(|row| unless_damaged(row.record("results"))))
    }
}

impl Transaction {
    /// If the results have changed, the pushes that follow this one are enqueued.
    pub async fn save_branch_results(
        &mut self,
        push: &WorkKey,
        follows: Option<&WorkKey>,
        results: &BranchResults,
    ) -> Result<()> {
        let saved = sqlx::query(
            "INSERT INTO branch_results (work_key, follows, results) VALUES ($1, $2, $3)
             ON CONFLICT (work_key) DO UPDATE SET follows = $2, results = $3
             WHERE branch_results.results <> $3",
        )
        .bind(push.to_string())
        .bind(follows.map(WorkKey::to_string))
        .bind(encode(results))
        .execute(&mut *self.tx)
        .await?;
        if saved.rows_affected() == 0 {
            return Ok(());
        }
        let followers = sqlx::query("SELECT work_key FROM branch_results WHERE follows = $1");
        for row in followers.bind(push.to_string()).fetch_all(&mut *self.tx).await? {
            self.enqueue(&row.parsed("work_key")?).await?;
        }
        Ok(())
    }
}
