//! What `/metrics` shows. Levels are read from the database, so every replica shows the same.

use std::sync::atomic::AtomicU64;

use jiff::{SignedDuration, Timestamp};
use prometheus_client::{
    encoding::text::encode,
    metrics::{
        counter::Counter,
        family::Family,
        gauge::Gauge,
        histogram::{Histogram, exponential_buckets},
    },
    registry::Registry,
};

use super::{Error, Result};
use crate::{
    github::GitHub,
    model::{RepoName, RunnerId, Verdict},
    store::Store,
};

type Labels = Vec<(&'static str, String)>;

pub(super) struct ServerMetrics {
    deliveries: Counter,
    failed_passes: Counter,
    decision: Histogram,
    queue_wait: Family<Labels, Histogram, fn() -> Histogram>,
    verdicts: Family<Labels, Counter>,
}

impl Default for ServerMetrics {
    fn default() -> Self {
        Self {
            deliveries: Counter::default(),
            failed_passes: Counter::default(),
            decision: Histogram::new(exponential_buckets(0.05, 2.0, 14)),
            queue_wait: Family::new_with_constructor(|| {
                Histogram::new(exponential_buckets(1.0, 3.0, 11))
            }),
            verdicts: Family::default(),
        }
    }
}

impl ServerMetrics {
    pub fn delivery_stored(&self) {
        self.deliveries.inc();
    }

    pub fn pass_failed(&self) {
        self.failed_passes.inc();
    }

    pub fn decided(&self, after: SignedDuration) {
        self.decision.observe(after.as_secs_f64());
    }

    pub fn job_started(&self, repo: &RepoName, runner: &RunnerId, after: SignedDuration) {
        self.queue_wait.get_or_create(&runner_labels(repo, runner)).observe(after.as_secs_f64());
    }

    pub fn judged(&self, verdict: Verdict) {
        self.verdicts.get_or_create(&vec![("verdict", verdict.as_str().into())]).inc();
    }
}

fn runner_labels(repo: &RepoName, runner: &RunnerId) -> Labels {
    vec![("repository", repo.to_string()), ("runner", runner.to_string())]
}

impl ServerMetrics {
    /// In the OpenMetrics text format.
    pub async fn render(&self, store: &Store, github: &GitHub, now: Timestamp) -> Result<String> {
        let inbox_lag = Gauge::<f64, AtomicU64>::default();
        if let Some(oldest) = store.oldest_unread_delivery().await? {
            inbox_lag.set(now.duration_since(oldest).as_secs_f64());
        }
        let [waiting, running, quota] = [(); 3].map(|()| Family::<Labels, Gauge>::default());
        for depth in store.queue_depths().await? {
            let labels = runner_labels(&depth.repo, &depth.runner);
            waiting.get_or_create(&labels).set(depth.waiting);
            running.get_or_create(&labels).set(depth.running);
        }
        for (installation, remaining) in github.remaining_quota() {
            quota
                .get_or_create(&vec![("installation", installation.to_string())])
                .set(remaining as i64);
        }

        let ServerMetrics { deliveries, failed_passes, decision, queue_wait, verdicts } = self;
        let mut all = Registry::with_prefix("proofgate");
        all.register("deliveries", "Deliveries stored", deliveries.clone());
        all.register("failed_passes", "Reconciles that failed", failed_passes.clone());
        all.register("inbox_lag_seconds", "Age of the oldest unread delivery", inbox_lag);
        all.register("decision_seconds", "From a change being due to its gate", decision.clone());
        all.register("queue_depth", "Jobs waiting for a slot or a machine", waiting);
        all.register("running_jobs", "Jobs on a machine", running);
        all.register(
            "queue_wait_seconds",
            "From a job's creation to its start",
            queue_wait.clone(),
        );
        all.register("verdicts", "Checks judged", verdicts.clone());
        all.register("github_quota_remaining", "Requests left this hour, as last seen", quota);
        let mut text = String::new();
        encode(&mut text, &all).map_err(|error| Error::Other(error.to_string()))?;
        Ok(text)
    }
}
