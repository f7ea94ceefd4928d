//! Where the checks stand at each pushed commit.

use super::{Result, Store, Transaction, from_json, parse, to_json};
use crate::{change::BranchResults, queue::WorkKey};

impl Store {
    pub async fn branch_results(&self, push: &WorkKey) -> Result<Option<BranchResults>> {
        let query = sqlx::query_scalar("SELECT results FROM branch_results WHERE subject = $1");
        let json: Option<String> =
            query.bind(push.to_string()).fetch_optional(&self.readers).await?;
        json.as_deref().map(from_json).transpose()
    }
}

impl Transaction {
    /// If they have changed, the pushes that follow this one are marked.
    pub async fn save_branch_results(
        &mut self,
        push: &WorkKey,
        follows: Option<&WorkKey>,
        results: &BranchResults,
    ) -> Result<()> {
        let saved = sqlx::query(
            "INSERT INTO branch_results (subject, follows, results) VALUES ($1, $2, $3)
             ON CONFLICT (subject) DO UPDATE SET follows = $2, results = $3
             WHERE branch_results.results <> $3",
        )
        .bind(push.to_string())
        .bind(follows.map(WorkKey::to_string))
        .bind(to_json(results))
        .execute(&mut *self.tx)
        .await?;
        if saved.rows_affected() == 0 {
            return Ok(());
        }
        let query = sqlx::query_scalar("SELECT subject FROM branch_results WHERE follows = $1");
        let followers: Vec<String> = query.bind(push.to_string()).fetch_all(&mut *self.tx).await?;
        for follower in followers {
            self.enqueue(&parse(&follower)?).await?;
        }
        Ok(())
    }
}
