//! The real binary: signals and logs.

use proofgate::internals::Clock;
use serde_json::Value;
use tempfile::TempDir;

use super::*;
use crate::{
    fake::{GitHub, WEBHOOK_SECRET, private_key_pem},
    support::{run, signal},
    world::{Binary, Database, installed_repo},
};

fn stage() -> (GitHub, Repo, TempDir) {
    let github = GitHub::start(Clock::System);
    let repo = installed_repo(&github, LINT, Commit::new());
    (github, repo, TempDir::new().unwrap())
}

#[tokio::test]
async fn an_answered_delivery_survives_sigkill() {
    let (github, repo, data) = stage();
    let mut server = Binary::start(&github, data.path(), &[]);
    let pr = repo.open_pr("tidy", source(""));
    finish(&server.until(&github, || repo.runs().pop()).await, 1);
    server
        .until(&github, || {
            (pr.checks().iter().filter(|run| run.state() == "failure").count() == 2).then_some(())
        })
        .await;

    // No sweep can see a press, the log is down, and the first server gets no further with it.
    github.on_request(|_| Fault::HangBefore);
    // The write that ended the wait may have left a delivery of its own.
    github.deliver_all(&server.webhook_url()).await;
    repo.rerun_check("writer", &pr.check("lint"));
    assert_eq!(github.deliver_all(&server.webhook_url()).await, 1);
    server.kill();
    github.on_request(without_delivery_log);
    // On PostgreSQL a lease has to run out, as another replica might hold it.
    if Database::of(data.path()).url.starts_with("postgres") {
        Database::of(data.path()).execute("UPDATE work_items SET leased_until = 0").await;
    }

    let server = Binary::start(&github, data.path(), &[]);
    finish(&server.until(&github, || repo.live_runs().pop()).await, 0);
    server.until(&github, || (states(&pr.checks()) == GREEN).then_some(())).await;
    assert_eq!(repo.runs().len(), 2);
}

#[cfg(unix)]
#[tokio::test]
async fn sigterm_lets_the_pass_under_way_finish() {
    let (github, repo, data) = stage();
    github.fault_once("POST", "/dispatches", Fault::HangAfter);
    let mut server = Binary::start(&github, data.path(), &[]);
    repo.open_pr("tidy", source(""));
    server.until(&github, || repo.runs().pop()).await;
    github.hung().await;

    signal("TERM", server.child.id());
    eventually("it drains", || server.log().contains("draining")).await;
    assert_eq!(server.child.try_wait().unwrap(), None);
    github.release();
    assert!(server.child.wait().unwrap().success());
    let database = Database::of(data.path());
    assert_eq!(database.count("jobs WHERE run_id IS NOT NULL").await, 1);
    assert_eq!(database.count("work_items WHERE leased_until > 0").await, 0);
}

#[tokio::test]
async fn json_logs_carry_delivery_and_job_ids_and_no_secret() {
    let (github, repo, data) = stage();
    let settings =
        [("log_format", "json"), ("log", "proofgate=trace"), ("metrics_token", "hush-hush")];
    let server = Binary::start(&github, data.path(), &settings);
    let pr = repo.open_pr("tidy", source(""));
    let deliveries = github.take_deliveries();
    let opened = deliveries.iter().find(|one| one.event == "pull_request").unwrap();
    github.deliver(opened, &server.webhook_url()).await;
    let run = server.until(&github, || repo.runs().pop()).await;
    github.revoke_tokens();
    github.fault_once("GET", "/artifacts", Fault::FailBefore(502));
    finish(&run, 0);
    server.until(&github, || (states(&pr.checks()) == GREEN).then_some(())).await;

    let log = server.log();
    let lines: Vec<Value> = log.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let at_info = || lines.iter().filter(|line| line["level"] == "INFO");
    assert!(at_info().any(|line| line["fields"]["delivery"] == opened.guid), "{log}");
    let judged = at_info().find(|line| line["fields"]["message"] == "judged").unwrap();
    let job = judged["span"]["job"].as_str().unwrap();
    let database = Database::of(data.path());
    assert_eq!(database.count(&format!("jobs WHERE id = '{job}'")).await, 1);

    let mut secrets = github.tokens();
    secrets.extend([WEBHOOK_SECRET, "hush-hush", "eyJ"].map(String::from));
    secrets.extend(private_key_pem().lines().nth(3).map(String::from));
    secrets.extend(url::Url::parse(&database.url).unwrap().password().map(String::from));
    assert_eq!(secrets.iter().find(|secret| log.contains(*secret)), None);
}

#[test]
fn a_database_that_cannot_be_opened_is_reported_without_its_password() {
    let (github, _, data) = stage();
    // The fake answers, and speaks no PostgreSQL.
    let host = github.url().replace("http://", "");
    for url in [
        format!("postgres://proofgate:hunter2@{host}/proofgate"),
        format!("postgres://proofgate:hunter2/#@{host}/proofgate"),
        format!("postgres://{host}/proofgate?password=hunter2&sslmode=sometimes"),
        format!("mysql://proofgate:hunter2@{host}/proofgate"),
    ] {
        let ran = run(&mut Binary::command(&github, data.path(), &[("database_url", &url)]));
        ran.assert_refused("database");
        assert!(!ran.printed().contains("hunter2"), "{ran:?}");
    }
}
