//! `proofgate serve`

use std::{fs::File, io::IsTerminal as _, path::Path, time::Duration};

use anyhow::{Context as _, anyhow};
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;
use tracing_subscriber::EnvFilter;

use super::{
    exit::{CliError, CliResult, ExitStatus},
    settings_file::SettingsFile,
};
use crate::{
    clock::Clock,
    engine::Engine,
    github::HttpTransport,
    platform,
    settings::{LogFormat, RawSettings, Settings},
    web,
    web::setup::SetupServer,
};

/// How long open connections get once the work has been drained.
const CONNECTION_GRACE: Duration = Duration::from_secs(3);

/// Run the GitHub App
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Without an App's credentials it prints a one-time link, to a page that creates the App.

Examples:
  proofgate serve
  proofgate serve --config /etc/proofgate/server.toml
  PROOFGATE_LISTEN=0.0.0.0:8080 proofgate serve")]
pub struct Args {
    #[command(flatten)]
    config: SettingsFile,
}

pub fn run(args: &Args) -> CliResult {
    let source = args.config.source()?;
    let settings = Settings::new(source.clone()).map_err(CliError::invalid)?;
    start_logging(settings.log_format);
    let _lock = lock_data_dir(&settings.data_dir).map_err(CliError::invalid)?;
    tokio::runtime::Runtime::new()?.block_on(serve(source, settings))
}

async fn serve(source: RawSettings, mut settings: Settings) -> CliResult {
    let transport = HttpTransport::from_env().map_err(CliError::invalid)?;
    let listener = TcpListener::bind(settings.listen).await;
    let listener = listener.with_context(|| format!("cannot listen on {}", settings.listen));
    let mut listener = listener.map_err(CliError::invalid)?;
    let shutdown = CancellationToken::new();
    cancel_on_signal(shutdown.clone())?;

    if settings.app.is_none() {
        listener = set_up(listener, source.clone(), settings, transport.clone(), &shutdown).await?;
        if shutdown.is_cancelled() {
            return Ok(ExitStatus::Success);
        }
        settings = Settings::new(source).map_err(CliError::invalid)?;
    }
    let engine = Engine::open(transport, settings.with_own_binary(), Clock::System).await;
    let engine = engine.map_err(CliError::invalid)?;
    if engine.settings.database_url.is_none() {
        // The lock on the data folder proves that no other process holds a lease.
        engine.store.revoke_leases().await?;
    }
    tracing::info!(address = %listener.local_addr()?, "listening");
    let server = axum::serve(listener, web::router(engine.clone()))
        .with_graceful_shutdown(shutdown.clone().cancelled_owned());
    let server = tokio::spawn(server.into_future());
    engine.clone().run(shutdown).await;
    if tokio::time::timeout(CONNECTION_GRACE, server).await.is_err() {
        tracing::warn!("closing connections that are still open");
    }
    engine.store.close().await;
    tracing::info!("stopped");
    Ok(ExitStatus::Success)
}

/// Serves the set-up pages until there is an App. The socket stays open throughout, so a request
/// that comes while the server starts waits instead of being refused.
async fn set_up(
    listener: TcpListener,
    source: RawSettings,
    settings: Settings,
    transport: HttpTransport,
    shutdown: &CancellationToken,
) -> anyhow::Result<TcpListener> {
    let address = listener.local_addr()?;
    let root = settings.on_server("").unwrap_or_else(|| {
        if address.ip().is_unspecified() {
            format!("http://localhost:{}", address.port())
        } else {
            format!("http://{address}")
        }
    });
    let done = shutdown.child_token();
    let setup = SetupServer::new(source, settings, transport, done.clone());
    tracing::warn!("there is no GitHub App yet; to create it, open {root}{}", setup.path());
    tracing::info!(%address, "listening");

    let socket = listener.into_std()?;
    let server =
        axum::serve(TcpListener::from_std(socket.try_clone()?)?, web::setup::router(setup))
            .with_graceful_shutdown(done.clone().cancelled_owned());
    let server = tokio::spawn(server.into_future());
    done.cancelled().await;
    // A connection that outlasts the grace finds set-up locked.
    tokio::time::timeout(CONNECTION_GRACE, server).await.ok();
    Ok(TcpListener::from_std(socket)?)
}

fn start_logging(format: LogFormat) {
    let filter = EnvFilter::try_from_env("PROOFGATE_LOG");
    let filter = filter.unwrap_or_else(|_| EnvFilter::new("warn,proofgate=info"));
    let logger = tracing_subscriber::fmt().with_env_filter(filter).with_writer(std::io::stderr);
    let colour = std::io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none();
    match format {
        LogFormat::Text => logger.with_target(false).with_ansi(colour).init(),
        LogFormat::Json => logger.json().init(),
    }
}

/// Mirrors and SQLite are one process's own, so each replica needs a folder to itself.
fn lock_data_dir(dir: &Path) -> anyhow::Result<File> {
    let lock = platform::create_private_folder(dir).and_then(|()| File::create(dir.join("lock")));
    let lock =
        lock.with_context(|| format!("cannot write to the data folder {}", dir.display()))?;
    lock.try_lock()
        .map_err(|_| anyhow!("another server is using the data folder {}", dir.display()))?;
    Ok(lock)
}

fn cancel_on_signal(shutdown: CancellationToken) -> std::io::Result<()> {
    let asked = platform::stop_request()?;
    tokio::spawn(async move {
        asked.await;
        tracing::info!("draining");
        shutdown.cancel();
    });
    Ok(())
}
