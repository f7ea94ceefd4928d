use proofgate::internals::{
    job::{Job, JobState},
    model::{JobId, RunnerId},
    run_reason::RunReason,
    store::{Error, Store},
};

use super::*;
use crate::support::DAY;

on_both_databases!(
    records_of_a_later_version_are_refused,
    a_database_of_a_later_version_is_refused,
    only_what_is_old_and_finished_expires,
    a_large_backlog_expires_in_one_go,
);

pub fn sample_job(id: &str) -> Job {
    let mut job = crate::plan::started(RunReason::Local).jobs.remove(0);
    job.placement.runner = Some(RunnerId::new("gpu"));
    Job { id: JobId::new(id), state: JobState::Unsent, ..job }
}
/// A pull request that was last worked on in 1970, with a judged job.
fn sample_rows(number: i64, due_at: &str) -> String {
    format!(
        r#"INSERT INTO work_items (work_key, repo_id, times_enqueued, due_at, priority, updated_at)
           VALUES ('1/pull/{number}', 1, 1, {due_at}, 2, 0);
           INSERT INTO jobs (id, work_key, repo_id, revision, serial, event, state, runner, rank,
                             dispatch_id, run_id, run_attempt, queued_at, job)
           VALUES ('job-{number}', '1/pull/{number}', 1, 1, 0, 'pull_request', 'awaiting_runner',
                   'gpu', 0, 'dispatch', 7, 1, 0, '{{}}');
           INSERT INTO evidence (job_id, cell, outcome, rounds)
           VALUES ('job-{number}', 0, '{{"verdict": "pass", "finding": "success"}}', '[]');"#
    )
}

async fn records_of_a_later_version_are_refused(stage: Stage) {
    stage.database.execute("UPDATE records_version SET version = version + 1").await;
    let opened = Store::open(&stage.database.url, stage.clock.clone()).await;
    assert!(matches!(opened, Err(Error::Unreadable(_))));
}

async fn a_database_of_a_later_version_is_refused(stage: Stage) {
    let later =
        "INSERT INTO _sqlx_migrations (version, description, success, checksum, execution_time)
                 SELECT 999, 'later', success, checksum, 0 FROM _sqlx_migrations WHERE version = 1";
    stage.database.execute(later).await;
    let opened = Store::open(&stage.database.url, stage.clock.clone()).await;
    assert!(matches!(opened, Err(Error::Migration(_))));
}

async fn only_what_is_old_and_finished_expires(stage: Stage) {
    let (finished, open, due) =
        (sample_rows(1, "NULL"), sample_rows(2, "NULL"), sample_rows(3, "0"));
    let more = "INSERT INTO open_pulls VALUES (1, 2, '1/pull/2', 'main', '', NULL);
                INSERT INTO deliveries VALUES ('read', 'push', 0, 0, NULL), ('unread', 'push', 0, 0, '{}');
                INSERT INTO baselines VALUES (1, 'sha', 'definition', 'machine', '{}', 0);";
    stage.database.execute(&[&finished, &open, &due, more].concat()).await;
    stage.store.expire(36_000 * DAY).await.unwrap();
    assert_eq!(stage.database.count("evidence").await, 3);

    stage.store.expire(DAY).await.unwrap();
    for (rows, left) in [
        ("evidence", 2),
        ("jobs WHERE id = 'job-1'", 0),
        ("deliveries", 1),
        ("deliveries WHERE guid = 'unread'", 1),
        ("baselines", 0),
    ] {
        assert_eq!(stage.database.count(rows).await, left, "{rows}");
    }
}

async fn a_large_backlog_expires_in_one_go(stage: Stage) {
    let rows: Vec<_> = (0..2500).map(|n| format!("('{n}', 'push', 0, 0, NULL)")).collect();
    stage.database.execute(&format!("INSERT INTO deliveries VALUES {}", rows.join(","))).await;
    stage.store.expire(DAY).await.unwrap();
    assert_eq!(stage.database.count("deliveries").await, 0);
}
