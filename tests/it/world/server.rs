//! The server inside the test's process, on the fake's clock.

use std::{
    path::Path,
    sync::{Arc, LazyLock},
};

use proofgate::internals::{
    Clock,
    engine::Engine,
    github::HttpTransport,
    settings::{NetworkSettings, RawSettings, Settings},
    web,
};
use secrecy::ExposeSecret as _;
use tempfile::TempDir;
use tokio::{
    net::TcpListener,
    runtime::{Builder, Runtime},
    task::JoinHandle,
};

use super::database::{Database, postgres_server};
use crate::fake::{APP_ID, GitHub, WEBHOOK_SECRET, private_key_pem};

/// No story needs more; work without end is a fault.
const MAX_PASSES: usize = 20_000;

pub struct Server {
    pub engine: Arc<Engine>,
    pub url: String,
    http: JoinHandle<()>,
    data: TempDir,
}

/// The settings that point a server at the fake, then `more`. Writes the App's key into `data`.
pub fn settings_for(github: &GitHub, data: &Path, more: &[(&str, &str)]) -> Vec<(String, String)> {
    let key = data.join("app.pem");
    std::fs::write(&key, private_key_pem()).unwrap();
    let mut settings = vec![
        ("data_dir", data.display().to_string()),
        ("github_url", github.url()),
        ("github_api_url", github.api_url()),
        ("app_id", APP_ID.to_string()),
        ("private_key_file", key.display().to_string()),
        ("webhook_secret", WEBHOOK_SECRET.into()),
    ];
    settings.extend(postgres_server().map(|_| ("database_url", Database::postgres(data).url)));
    settings.extend(more.iter().map(|&(key, value)| (key, value.into())));
    settings.into_iter().map(|(key, value)| (key.into(), value)).collect()
}

/// Reading the system's certificates costs more than most stories, so all share one transport.
async fn open(settings: Settings, clock: Clock) -> Arc<Engine> {
    static SHARED: LazyLock<(HttpTransport, Runtime)> = LazyLock::new(|| {
        let runtime = Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let _inside = runtime.enter();
        (HttpTransport::new(NetworkSettings::default()).unwrap(), runtime)
    });
    Engine::open(SHARED.0.clone(), settings, clock).await.unwrap()
}

impl Server {
    pub async fn start(github: &GitHub, settings: &[(&str, &str)]) -> Self {
        log_on_request();
        let data = TempDir::new().unwrap();
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let source = RawSettings::default().with("public_url", &url);
        let settings = settings_for(github, data.path(), settings);
        let source = settings.iter().fold(source, |source, (key, value)| source.with(key, value));
        let engine = open(Settings::new(source).unwrap(), github.clock()).await;
        Self { http: listen(listener, &engine), engine, url, data }
    }

    /// Forgets all that is only in memory, and comes back on the same data, at a new address.
    pub async fn restart(&mut self) {
        self.http.abort();
        let (settings, clock) = (self.engine.settings.clone(), self.engine.clock.clone());
        self.engine = open(settings, clock).await;
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        self.url = format!("http://{}", listener.local_addr().unwrap());
        self.http = listen(listener, &self.engine);
    }

    /// Another server on this one's database, with a data folder of its own.
    pub async fn replica(&self, github: &GitHub) -> Self {
        Self::start(github, &[("database_url", &self.database().url)]).await
    }

    pub fn database(&self) -> Database {
        match &self.engine.settings.database_url {
            Some(url) => Database { url: url.expose_secret().into() },
            None => Database::sqlite(self.data.path()),
        }
    }

    pub fn data_dir(&self) -> &Path {
        self.data.path()
    }

    pub fn webhook_url(&self) -> String {
        format!("{}/webhook", self.url)
    }

    /// Does the work that is due, one subject at a time, and returns the number of passes.
    pub async fn drain(&self) -> usize {
        for passes in 0..MAX_PASSES {
            if self.engine.step().await.unwrap().is_none() {
                return passes;
            }
        }
        panic!("the work does not end");
    }
}

fn listen(listener: TcpListener, engine: &Arc<Engine>) -> JoinHandle<()> {
    let router = web::router(engine.clone());
    tokio::spawn(async move { axum::serve(listener, router).await.unwrap() })
}

impl Drop for Server {
    fn drop(&mut self) {
        self.http.abort();
    }
}

/// `PROOFGATE_LOG=proofgate=debug cargo test STORY` shows what the server did.
fn log_on_request() {
    if let Ok(filter) = tracing_subscriber::EnvFilter::try_from_env("PROOFGATE_LOG") {
        // Only the first story of a process can set the logger.
        drop(tracing_subscriber::fmt().with_env_filter(filter).with_test_writer().try_init());
    }
}
