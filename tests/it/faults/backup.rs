//! `proofgate backup`, and the restore that the manual describes.

use std::{
    fs,
    os::unix::fs::PermissionsExt as _,
    path::Path,
    process::Command,
    sync::atomic::{AtomicBool, Ordering},
};

use sqlx::{AnyConnection, Connection as _};
use tempfile::TempDir;

use super::*;
use crate::{
    support::{Ran, isolate, proofgate, run},
    world::{Database, Server},
};

fn back_up(data: &Path, file: &Path) -> Ran {
    run(proofgate().args(["backup", "--json"]).arg(file).env("PROOFGATE_DATA_DIR", data))
}

fn names(folder: &Path) -> Vec<String> {
    let entries = folder.read_dir().unwrap();
    entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
}

/// A data folder whose database holds 4 MB, and has never been migrated.
async fn filled() -> (TempDir, Database) {
    let data = TempDir::new().unwrap();
    let database = Database::sqlite(data.path());
    let fill = "PRAGMA journal_mode = WAL; CREATE TABLE one (n); CREATE TABLE other (n);
        CREATE TABLE bulk AS SELECT randomblob(4000000) AS bytes";
    database.execute(fill).await;
    (data, database)
}

#[tokio::test]
async fn a_server_that_is_restored_from_a_backup_goes_on_where_that_was() {
    let [live, restored, backups] = [(); 3].map(|()| TempDir::new().unwrap());
    let url = Database::sqlite(live.path()).url;
    let mut world = World::with(LINT, Commit::new(), &[("database_url", &url)]).await;
    let passed = world.open("passed", &["src/a.c"]).await;
    world.finish_jobs(0).await;
    let running = world.open("running", &["src/b.c"]).await;

    let file = backups.path().join("it's a backup?.db");
    let printed = back_up(live.path(), &file).succeeded().json();
    let written = file.metadata().unwrap();
    assert_eq!(printed, serde_json::json!({ "file": file, "bytes": written.len() }));
    assert_eq!(written.permissions().mode() & 0o777, 0o600);
    assert_eq!(names(backups.path()), ["it's a backup?.db"]);

    fs::copy(&file, restored.path().join("proofgate.db")).unwrap();
    let url = Database::sqlite(restored.path()).url;
    world.server = Server::start(&world.github, &[("database_url", &url)]).await;
    world.wait(MINUTE).await;
    assert_ends_green(&world, &running).await;
    assert_eq!(states(&passed.checks()), GREEN);
    assert_eq!(world.repo.runs().len(), 2, "no job runs again");
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn a_busy_database_is_copied_as_it_was_at_one_moment_and_is_not_migrated() {
    static DONE: AtomicBool = AtomicBool::new(false);
    const PAIR: &str = "BEGIN IMMEDIATE; INSERT INTO one VALUES (1); INSERT INTO other VALUES (1);";
    let (data, database) = filled().await;
    let mut writer = AnyConnection::connect(&database.url).await.unwrap();
    sqlx::raw_sql(PAIR).execute(&mut writer).await.unwrap();
    let [during_a_write, amid_commits] = [(); 2].map(|()| TempDir::new().unwrap());
    back_up(data.path(), &during_a_write.path().join("proofgate.db")).succeeded();
    assert_eq!(Database::sqlite(during_a_write.path()).count("one").await, 0);

    sqlx::raw_sql("COMMIT").execute(&mut writer).await.unwrap();
    let writing = tokio::spawn(async move {
        while !DONE.load(Ordering::Relaxed) {
            sqlx::raw_sql(PAIR).execute(&mut writer).await.unwrap();
            sqlx::raw_sql("COMMIT").execute(&mut writer).await.unwrap();
        }
    });
    let ran = back_up(data.path(), &amid_commits.path().join("proofgate.db"));
    DONE.store(true, Ordering::Relaxed);
    writing.await.unwrap();
    ran.succeeded();
    let copy = Database::sqlite(amid_commits.path());
    assert_ne!(copy.count("one").await, 0);
    assert_eq!(copy.count("one").await, copy.count("other").await);
    assert_eq!(copy.count("sqlite_master").await, 3);
}

#[tokio::test]
async fn a_backup_that_cannot_be_made_says_why_and_leaves_nothing() {
    let (data, _) = filled().await;
    let [out, no_data] = [(); 2].map(|()| TempDir::new().unwrap());
    let new = out.path().join("new.db");

    let old = data.path().join("old.db");
    fs::write(&old, "").unwrap();
    back_up(data.path(), &old).assert_refused("exists already");
    assert_eq!(old.metadata().unwrap().len(), 0);
    let link = data.path().join("link.db");
    std::os::unix::fs::symlink(&new, &link).unwrap();
    back_up(data.path(), &link).assert_refused("exists already");
    back_up(data.path(), &out.path().join("no/folder.db")).assert_refused("cannot write");
    back_up(no_data.path(), &new).assert_refused("there is no database");
    assert_eq!(names(no_data.path()), [""; 0]);

    let postgres = "postgres://ci:s3cret@localhost/proofgate";
    let mut command = proofgate();
    command.arg("backup").arg(&new).current_dir(&no_data);
    let ran = run(command.env("PROOFGATE_DATABASE_URL", postgres));
    ran.assert_refused("pg_dump");
    assert!(!ran.printed().contains("s3cret"));

    // A limit on the size of files stands for a disk that fills up.
    let mut limited = Command::new("sh");
    isolate(&mut limited).args(["-c", r#"trap '' XFSZ; ulimit -f 1000; exec "$0" backup "$1""#]);
    limited.arg(env!("CARGO_BIN_EXE_proofgate")).arg(&new).env("PROOFGATE_DATA_DIR", data.path());
    let ran = run(&mut limited);
    assert!(ran.status == 3 && ran.stderr.contains("cannot copy the database"), "{ran:?}");
    assert_eq!(names(out.path()), [""; 0]);
}

#[tokio::test]
async fn an_interrupted_backup_leaves_nothing() {
    let (data, database) = filled().await;
    let out = TempDir::new().unwrap();
    // This lock keeps the backup waiting.
    let mut holder = AnyConnection::connect(&database.url).await.unwrap();
    let lock = "PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE";
    sqlx::raw_sql(lock).execute(&mut holder).await.unwrap();
    let mut command = proofgate();
    command.arg("backup").arg(out.path().join("new.db")).env("PROOFGATE_DATA_DIR", data.path());
    let child = command.stderr(std::process::Stdio::piped()).spawn().unwrap();
    eventually("the backup starts", || !names(out.path()).is_empty()).await;
    crate::support::signal("TERM", child.id());
    let ran = Ran::from(child.wait_with_output().unwrap());
    assert!(ran.status == 3 && ran.stderr.contains("interrupted"), "{ran:?}");
    assert_eq!(names(out.path()), [""; 0]);
}
