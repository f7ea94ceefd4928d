//! The server's work: the only writer to GitHub.

mod bisect;
mod change;
mod comments;
mod context;
mod dashboard;
mod error;
mod history;
mod inbox;
mod intake;
mod judging;
mod label_files;
mod manual_runs;
mod metrics;
mod policies;
mod publish;
mod resync;
mod worker;

use std::{
    sync::{Arc, atomic::AtomicI64},
    time::Duration,
};

use anyhow::Context as _;
pub use bisect::BisectForm;
pub use error::{Error, Result};
pub use history::{AcceptScope, ImportTarget, UndoTarget, export_folder, import_folder};
use jiff::Timestamp;
pub use manual_runs::{ActionError, SweepScope};
use secrecy::{ExposeSecret as _, SecretString};
use tokio::sync::Notify;

use crate::{
    builds::OfferedBuilds,
    change::LoadedPolicy,
    clock::Clock,
    git::MirrorPool,
    github::{GitHub, HttpTransport, PullRequest, RepoApi},
    model::{RepoId, Sha},
    queue::WorkKey,
    render::check::RepoLinks,
    settings::{AppCredentials, Settings},
    store::{OpenPull, ServedRepo, Store, WebhookDelivery},
};

pub struct Engine {
    pub settings: Settings,
    pub app: AppCredentials,
    pub store: Store,
    pub github: Arc<GitHub>,
    pub clock: Clock,
    pub builds: OfferedBuilds,
    /// The number of this server's start, among all on its database.
    start: i64,
    mirrors: MirrorPool,
    policies: policies::PolicyCache,
    label_files: label_files::LabelFileCache,
    metrics: metrics::ServerMetrics,
    intake: intake::DeliveryIntake,
    judging: judging::JudgingQueue,
    /// In seconds, when the worker last got through a look for work.
    last_look_for_work: AtomicI64,
    /// Spares the worker the wait for its next look at the database.
    nudge: Arc<Notify>,
}

pub fn database_url(settings: &Settings) -> SecretString {
    settings.database_url.clone().unwrap_or_else(|| Store::sqlite_url(&settings.data_dir).into())
}

pub async fn open_store(settings: &Settings, clock: Clock) -> crate::store::Result<Store> {
    Store::open(database_url(settings).expose_secret(), clock).await
}

fn open_pull(pull: &PullRequest) -> OpenPull {
    OpenPull {
        number: pull.number,
        target: pull.target().clone(),
        lower_branch: pull.lower_branch().cloned(),
        fingerprint: pull.fingerprint(),
    }
}

impl Engine {
    /// Opens the database and enqueues the App. Nothing is done until the engine is run or drained.
    pub async fn open(
        transport: HttpTransport,
        settings: Settings,
        clock: Clock,
    ) -> anyhow::Result<Arc<Self>> {
        let app = settings.app.clone().context("the App has not been set up")?;
        let mirrors = MirrorPool::new(settings.data_dir.join("mirrors"), settings.mirror_bytes)
            .with_network(transport.network().clone());
        let github = GitHub::new(transport, &settings.github_api_url, &app, clock.clone())?;
        let store = open_store(&settings, clock.clone()).await?;
        store.enqueue(&WorkKey::App).await?;
        let nudge = Arc::new(Notify::new());
        Ok(Arc::new(Self {
            start: store.count_start().await?,
            mirrors,
            builds: OfferedBuilds::gather(&settings)?,
            policies: policies::PolicyCache::new(),
            label_files: label_files::LabelFileCache::new(),
            metrics: metrics::ServerMetrics::default(),
            intake: intake::DeliveryIntake::start(
                store.clone(),
                settings.inbox_limit,
                nudge.clone(),
            ),
            judging: judging::JudgingQueue::start(settings.judging_bytes)?,
            last_look_for_work: AtomicI64::new(clock.now().as_second()),
            nudge,
            settings,
            app,
            store,
            github,
            clock,
        }))
    }

    /// Returns once the delivery is on disk.
    pub async fn receive(&self, delivery: WebhookDelivery) -> Result<()> {
        self.intake.store(delivery).await?;
        self.metrics.delivery_stored();
        Ok(())
    }

    pub async fn metrics(&self) -> Result<String> {
        self.metrics.render(&self.store, &self.github, self.now()).await
    }

    pub async fn policy_at(
        &self,
        api: &RepoApi,
        repo: RepoId,
        commit: &Sha,
    ) -> Result<LoadedPolicy> {
        self.policies.at_commit(api, repo, commit).await
    }

    pub fn api(&self, repo: &ServedRepo) -> RepoApi {
        self.github.as_installation(repo.installation).repo(repo.name.clone())
    }

    pub fn links(&self, repo: &ServedRepo) -> RepoLinks {
        RepoLinks {
            github: self.settings.on_github(&format!("/{}", repo.name)),
            dashboard: self.settings.on_server(&format!("/repos/{}", repo.name)),
        }
    }

    fn now(&self) -> Timestamp {
        self.clock.now()
    }

    /// How long GitHub's lists may lag behind an effect whose answer was lost.
    fn list_lag(&self) -> Duration {
        self.settings.sweep_interval.clamp(Duration::from_secs(10), Duration::from_mins(1))
    }

    /// When to look again for the effect of a request sent at `sent`, or `None` if it had none.
    fn next_look(&self, sent: Timestamp) -> Option<Timestamp> {
        let now = self.now();
        let end = sent + self.list_lag();
        let waited = now.duration_since(sent).unsigned_abs();
        (now < end).then(|| end.min(now + waited.max(Duration::from_secs(1))))
    }
}
