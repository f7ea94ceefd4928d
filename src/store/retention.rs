//! Forgetting what nobody needs any more. An open pull request keeps everything.

use std::time::Duration;

use super::{Result, Store, logs::LOG_RETENTION, row::millis};
use crate::{job::STRIKE_MEMORY, policy::limits::MAX_REUSE_AGE};

/// GitHub can redeliver for three days.
const DELIVERIES: Duration = Duration::from_hours(4 * 24);

/// Merge previews are of a recent tip. The margin covers a job that was promised a baseline.
const BASELINES: Duration = Duration::from_hours(14 * 24);

impl Store {
    /// The large tables go in small steps, as deliveries wait for each on SQLite.
    pub async fn expire(&self, retention: Duration) -> Result<()> {
        let rules = [
            (
                "DELETE FROM deliveries WHERE body IS NULL AND guid IN
                     (SELECT guid FROM deliveries WHERE received_at < $1 AND body IS NULL LIMIT 1000)",
                DELIVERIES,
            ),
            ("DELETE FROM baselines WHERE stored_at < $1", BASELINES),
            (
                "DELETE FROM step_logs WHERE job_id IN
                     (SELECT job_id FROM step_logs WHERE stored_at < $1 LIMIT 100)",
                LOG_RETENTION,
            ),
            ("DELETE FROM member_strikes WHERE struck_at < $1", STRIKE_MEMORY),
            (
                "DELETE FROM kept_results WHERE (repo_id, scope, fingerprint) IN
                     (SELECT repo_id, scope, fingerprint FROM kept_results WHERE kept_at < $1 LIMIT 1000)",
                MAX_REUSE_AGE,
            ),
            ("DELETE FROM bisections WHERE started_at < $1 AND is_live = 0", retention),
("DELETE FROM cell_times WHERE measured_at < $1", retention),
            ("DELETE FROM test_records WHERE recorded_at < $1", retention),
            ("DELETE FROM judged_pushes WHERE judged_at < $1", retention),
            (
                "DELETE FROM open_pulls WHERE repo_id IN (SELECT r.id FROM repositories r
                     JOIN work_items s ON s.work_key = CAST(r.id AS TEXT) || '/sweep'
                     WHERE r.active = 0 AND s.updated_at < $1)",
                retention,
            ),
            (
                "DELETE FROM work_items WHERE due_at IS NULL AND work_key IN
                     (SELECT work_key FROM work_items s WHERE updated_at < $1 AND due_at IS NULL
                        AND NOT EXISTS (SELECT 1 FROM open_pulls p WHERE p.work_key = s.work_key)
                      LIMIT 100)",
                retention,
            ),
        ];
        for (statement, age) in rules {
            let cutoff = millis(self.clock.now()) - age.as_millis() as i64;
            let delete = || sqlx::query(statement).bind(cutoff).execute(&self.writers);
            while delete().await?.rows_affected() > 0 {}
        }
        Ok(())
    }
}
