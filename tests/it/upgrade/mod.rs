//! A database that an earlier release wrote opens whole, and its work goes on.
//!
//! Each folder in `tests/fixtures/upgrade` is the story as the commit of that name played it. To
//! record a release, run these tests at its commit with `PROOFGATE_TEST_RECORD` set to a new folder.

mod record;
mod results;
mod stage;
mod story;

use std::{collections::BTreeSet, path::Path};

use proofgate::internals::{model::RepoId, store::BaselineKey};
use serde::de::DeserializeOwned;
use serde_json::Value;
use sha2::{Digest as _, Sha384};
use tempfile::TempDir;

use self::{stage::Stage, story::Cast};
use crate::{
    dashboard::visitor::Visitor,
    fake::{CheckRun, Pr},
    support::{MINUTE, project, read},
    world::{Database, Server, World, finish},
};

const HOME: &str = "/repos/acme/compiler";
const RELEASE: &str = "tests/fixtures/upgrade/9addf42";

#[tokio::test]
async fn the_first_release_is_upgraded_on_sqlite() {
    match std::env::var_os("PROOFGATE_TEST_RECORD") {
        Some(folder) => record::record(Path::new(&folder)).await,
        None => upgrade(Database::sqlite).await,
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL in PROOFGATE_TEST_POSTGRES"]
async fn the_first_release_is_upgraded_on_postgres() {
    upgrade(Database::postgres).await;
}

async fn upgrade(database: fn(&Path) -> Database) {
    let stage = Stage::new(lines("writes.jsonl"));
    // The first release did not pace its writes.
    stage.github.set_secondary_limits(false);
    let cast = story::play(&stage).await;
    stage.github.set_secondary_limits(true);
    let folder = TempDir::new().unwrap();
    let database = database(folder.path());
    restore(&database).await;
    let Stage { github, repo, clock, .. } = stage;
    let server = Server::start(&github, &[("database_url", &database.url)]).await;
    let world = World { github, repo, server, clock };

    every_page_shows_what_it_showed(&world).await;
    every_row_is_readable_and_baselines_are_found(&world).await;
    nothing_is_sent_again(&world, &cast).await;
    decisions_hold_and_jobs_end(&world, &cast).await;
}

fn lines<C: FromIterator<T>, T: DeserializeOwned>(name: &str) -> C {
    let text = read(format!("{RELEASE}/{name}"));
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// The release's schema, from the migrations that it had, and then its rows.
async fn restore(database: &Database) {
    let rows = read(format!("{RELEASE}/database.sql"));
    let migrations = crate::support::files_below(&project("src/store/migrations"));
    database.begin_migrations().await;
    let applied =
        rows.lines().filter_map(|line| line.strip_prefix("-- migration ")?.split_once(' '));
    for ((version, checksum), file) in applied.zip(migrations) {
        let schema = read(file);
        let digest = Sha384::digest(&schema);
        assert_eq!(hex::encode(digest), checksum, "a released migration was edited");
        database.execute(&schema).await;
        database.note_migration(version.parse().unwrap(), &digest).await;
    }
    database.execute(&rows).await;
}

async fn every_page_shows_what_it_showed(world: &World) {
    let mut visitor = Visitor::new(world);
    let pages: Vec<(String, Value)> = lines("pages.jsonl");
    assert!(pages.len() > 80);
    for (path, before) in pages {
        let mut lost = Vec::new();
        find_lost(&before, &visitor.json(&path).await, "", &mut lost);
        assert_eq!(lost, [""; 0], "{path}");
    }
}

/// Fields may have been added. Addresses are of another server, and wording is not stored.
fn find_lost(before: &Value, now: &Value, path: &str, lost: &mut Vec<String>) {
    match (before, now) {
        _ if path.ends_with("url") || path.ends_with("/headline") => {}
        // The first release had a cause of its own for one kind of absent report.
        (Value::Object(cause), _) if let Some(name) = cause.get("missing_report") => {
            find_lost(name, &now["absent_report"]["named"]["name"], path, lost);
        }
        (Value::Object(fields), _) => {
            for (key, value) in fields {
                find_lost(value, &now[key], &format!("{path}/{key}"), lost);
            }
        }
        (Value::Array(items), Value::Array(kept)) if items.len() == kept.len() => {
            for (item, kept) in items.iter().zip(kept) {
                find_lost(item, kept, path, lost);
            }
        }
        _ if before == now => {}
        _ => lost.push(format!("{path}: {before} is now {now}")),
    }
}

async fn every_row_is_readable_and_baselines_are_found(world: &World) {
    let store = &world.server.engine.store;
    let database = world.server.database();
    let repo = RepoId(world.repo.id as i64);
    let jobs = store.recent_jobs(repo, 1000).await.unwrap();
    assert_eq!(jobs.len() as i64, database.count(&format!("jobs WHERE repo_id = {repo}")).await);
    assert_eq!(database.count("jobs WHERE cell_names IS NULL").await, 0);

    let mut found = BTreeSet::new();
    for job in &jobs {
        let Some(test_setup) = &job.test_setup() else { continue };
        let key = BaselineKey { repo, commit: &job.head, test_setup };
        for (machine, _) in store.baselines(key).await.unwrap() {
            found.insert(format!("{} {} {machine}", job.head, test_setup.0));
        }
    }
    assert!(!found.is_empty());
    assert_eq!(
        found.len() as i64,
        database.count(&format!("baselines WHERE repo_id = {repo}")).await
    );
}

async fn nothing_is_sent_again(world: &World, cast: &Cast) {
    let checks_before = world.repo.check_history();
    let live_before: Vec<u64> = world.repo.live_runs().iter().map(|run| run.id).collect();
    let requests_before = world.github.requests().len();
    let database = world.server.database();
    let ours = format!("repo_id IN (0, {})", world.repo.id);
    // Nothing enqueues a scheduled run that is over: it would take the place of a later night's.
    let others = "work_key NOT LIKE '%/errand/%'";
    database.execute(&format!("UPDATE work_items SET due_at = 0 WHERE {ours} AND {others}")).await;
    world.settle().await;
    world.wait(MINUTE).await;

    assert_eq!(database.count(&format!("work_items WHERE failures > 0 AND {ours}")).await, 0);
    let requests = world.github.requests().split_off(requests_before);
    let posts = |end| requests.iter().filter(move |request| request.is("POST", end));
    let dispatched: BTreeSet<_> = posts("/dispatches")
        .map(|request| request.body["inputs"]["job"].as_str().unwrap())
        .map(|job| serde_json::from_str::<Value>(job).unwrap()["pr"].as_u64())
        .collect();
    let owed = cast.owed_jobs.iter().map(|pr| Some(pr.number)).collect();
    assert_eq!((posts("/dispatches").count(), dispatched), (cast.owed_jobs.len(), owed));
    let live: Vec<u64> = world.repo.live_runs().iter().map(|run| run.id).collect();
    assert!(live_before.iter().all(|run| live.contains(run)), "a job was cancelled");
    // Three replies were owed, and the removal of the policy is news.
    assert_eq!((posts("/comments").count(), cast.unanswered.app_comments().len()), (4, 3));
    for pr in &cast.harmful_edits {
        assert_eq!((pr.check("proofgate").is_green(), pr.app_comments().len()), (false, 1));
    }

    // A conclusion stands, in the check run that has it.
    for before in checks_before.iter().filter(|check| check.status == "completed") {
        let key = |check: &CheckRun| (check.head_sha.clone(), check.name.clone());
        let last = checks_before.iter().rfind(|check| key(check) == key(before)).unwrap();
        let now = world.repo.check(&before.head_sha, &before.name);
        if last == before && !cast.harmful_edits.iter().any(|pr| pr.head() == before.head_sha) {
            assert_eq!((now.id, now.state()), (before.id, before.state()), "{}", now.name);
        }
    }
}

async fn decisions_hold_and_jobs_end(world: &World, cast: &Cast) {
    let summary = |pr: &Pr, check| pr.check(check).summary;
    assert!(summary(&cast.overridden, "lint").contains("the disk is full"));
    assert!(summary(&cast.overridden, "proofgate").contains("the release is today"));
    assert!(cast.accepted.check("speed").title.starts_with("Overridden by writer"));
    assert!(world.say(&cast.approved, "writer", "/retest").await.contains("Started on"));
    assert_eq!(world.server.database().count("sessions").await, 1);

    let decisions = format!("{HOME}/tracks/2f74d1553e98eff94cd1/decisions");
    let decisions = Visitor::new(world).json(&decisions).await;
    let made = crate::dashboard::visitor::column(&decisions["decisions"], "made");
    let reasons: BTreeSet<_> = made.iter().filter_map(|note| note["reason"].as_str()).collect();
    assert_eq!(reasons, ["a busy machine", "the new linker"].into());

    let run_of = |pr: &Pr| {
        let runs = world.repo.live_runs();
        runs.into_iter().find(|run| run.job()["pr"] == pr.number).unwrap()
    };
    finish(&run_of(&cast.running), 0);
    world.settle().await;
    run_of(&cast.waiting).execute();
    run_of(&cast.approved).execute();
    world.settle().await;
    for pr in [&cast.running, &cast.waiting, &cast.approved] {
        assert_eq!(pr.check("proofgate").state(), "success");
    }
}
