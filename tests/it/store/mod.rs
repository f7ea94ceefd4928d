//! The store's own promises. Each test runs on SQLite and, when ignored tests run, on PostgreSQL.

/// Takes the names of `async fn(Stage)`.
macro_rules! on_both_databases {
    ($($test:ident),* $(,)?) => {
        mod sqlite {
            $(#[tokio::test]
            async fn $test() {
                super::$test(super::Stage::on(crate::world::Database::sqlite).await).await;
            })*
        }
        mod postgres {
            $(#[tokio::test]
            #[ignore = "needs PostgreSQL in PROOFGATE_TEST_POSTGRES"]
            async fn $test() {
                super::$test(super::Stage::on(crate::world::Database::postgres).await).await;
            })*
        }
    };
}

mod inbox;
mod leases;
mod records;
mod upkeep;

use std::path::Path;

use proofgate::internals::{
    Clock,
    model::{InstallationId, PrNumber, RepoId},
    queue::{ChangeKey, WorkKey},
    store::{ServedRepo, Store, WorkLease},
};
use tempfile::TempDir;

use crate::world::Database;

const REPO: RepoId = RepoId(1);

/// Two replicas' stores, on a database that knows one repository and has nothing due.
struct Stage {
    store: Store,
    other: Store,
    clock: Clock,
    database: Database,
    _data: TempDir,
}

impl Stage {
    async fn on(database: fn(&Path) -> Database) -> Self {
        let data = TempDir::new().unwrap();
        let database = database(data.path());
        let clock = Clock::manual("2026-03-02T12:00:00Z".parse().unwrap());
        let open = async || Store::open(&database.url, clock.clone()).await.unwrap();
        let (store, other) = (open().await, open().await);
        let repo = ServedRepo {
            id: REPO,
            installation: InstallationId(1),
            name: "acme/compiler".parse().unwrap(),
            private: false,
            default_branch: None,
            active: true,
            archived: false,
            first_seen: clock.now(),
        };
        let mut tx = store.begin().await.unwrap();
        tx.save_repo(&repo).await.unwrap();
        tx.commit().await.unwrap();
        database.execute("DELETE FROM work_items").await;
        Self { store, other, clock, database, _data: data }
    }

    async fn claim(&self) -> Option<WorkLease> {
        self.store.claim(&[], &[]).await.unwrap()
    }

    async fn lease(&self, key: &WorkKey) -> WorkLease {
        self.store.enqueue(key).await.unwrap();
        self.claim().await.unwrap()
    }
}

fn pull(number: i64) -> WorkKey {
    WorkKey::change(REPO, ChangeKey::pull_request(PrNumber(number)))
}
