//! The demo's dashboard.

use std::{net::Ipv4Addr, path::Path, time::Duration};

use anyhow::Context as _;
use tokio::net::TcpListener;

use super::{
    nights,
    record::{DemoRecorder, REPO_NAME},
    sample,
};
use crate::{
    bisect::Bisection,
    cli::{exit::CliError, policy_file, run::LocalReport},
    clock::Clock,
    model::POLICY_PATH,
    platform::InterruptFlag,
    web::dashboard,
};

const USUAL_PORT: u16 = 8080;
const POLL: Duration = Duration::from_millis(100);

pub struct DemoResults<'a> {
    pub report: &'a LocalReport,
    pub nights: &'a [sample::NightlyCommit],
    pub bisection: &'a Bisection,
}

/// Until the user interrupts it.
pub async fn dashboard(
    folder: &Path,
    results: &DemoResults<'_>,
    interrupt: &InterruptFlag,
) -> Result<(), CliError> {
    let policy = policy_file::parse(POLICY_PATH, &std::fs::read(folder.join(POLICY_PATH))?)?;
    let data = tempfile::tempdir().context("cannot make a temporary folder")?;
    let mut recorder = DemoRecorder::open(data.path()).await?;
    anstream::eprintln!("\nNow a history of those commits, for the dashboard.");
    nights::measure(folder, &policy, results.nights, &mut recorder, interrupt).await?;
    recorder.pull_request(results.report).await?;
    recorder.search(results.bisection).await?;
    let store = recorder.finish().await?;
    if !interrupt.is_raised() {
        let listener = listen().await.context("cannot listen on 127.0.0.1")?;
        let address = listener.local_addr()?;
        anstream::eprintln!(
            "\nThe dashboard is at http://{address}/repos/{REPO_NAME} (Ctrl-C ends it)"
        );
        tokio::select! {
            ended = axum::serve(listener, dashboard::showcase(store.clone(), Clock::System)) => ended?,
            () = interrupted(interrupt) => {}
        }
    }
    store.close().await;
    Ok(())
}

async fn listen() -> std::io::Result<TcpListener> {
    match TcpListener::bind((Ipv4Addr::LOCALHOST, USUAL_PORT)).await {
        Ok(listener) => Ok(listener),
        Err(_) => TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await,
    }
}

async fn interrupted(interrupt: &InterruptFlag) {
    while !interrupt.is_raised() {
        tokio::time::sleep(POLL).await;
    }
}
