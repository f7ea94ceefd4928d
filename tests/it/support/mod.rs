//! What tests of every area share.

pub mod browser;
mod files;
pub mod git;
mod process;

use std::time::Duration;

pub use files::{blocks, files_below, project, read, shared, utf16, write};
pub use process::{Ran, isolate, proofgate, run, signal, text};
use proofgate::internals::store::records::{Stored, decode, encode};
use proptest::test_runner::{Config, RngSeed};

pub const SECOND: Duration = Duration::from_secs(1);
pub const MINUTE: Duration = Duration::from_mins(1);
pub const HOUR: Duration = Duration::from_hours(1);
pub const DAY: Duration = Duration::from_hours(24);

/// The same cases in every run, and no file of failures.
pub fn seeded(seed: u64, cases: u32) -> Config {
    Config {
        rng_seed: RngSeed::Fixed(seed),
        failure_persistence: None,
        ..Config::with_cases(cases)
    }
}

/// Serves the routes on loopback until the test's runtime ends, and returns their address.
pub async fn serve(router: axum::Router) -> String {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, router).into_future());
    url
}

/// As it comes back from the database.
pub fn stored<T: Stored>(value: &T) -> T {
    decode(&encode(value)).unwrap()
}

pub fn stored_json<T: Stored>(value: &T) -> serde_json::Value {
    encode(value).parse().unwrap()
}
