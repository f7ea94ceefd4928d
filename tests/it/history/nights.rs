//! A server with a nightly benchmark, whose runs the story finishes by hand.

use std::{ops::Deref, path::Path};

use proofgate::internals::{
    engine::Engine,
    model::Login,
    store::{HistoryTrack, ServedRepo},
};
use serde_json::Value;

use super::{json_of, results};
use crate::{
    fake::{Artifact, CheckRun, Commit},
    support::{DAY, SECOND, proofgate},
    world::World,
};

pub const POLICY: &str = "
version: 1
runners:
  box: { labels: [perf] }
checks:
  perf:
    on: { schedule: [{ cron: '0 6 * * *' }], manual: {} }
    required: false
    runner: box
    inputs: { samples: { default: '5', pattern: '[0-9]+' } }
    workflow:
      file: perf.yml
      inputs: { head: '${{ head.sha }}', samples: '${{ inputs.samples }}' }
    benchmark: { reports: ['**/results.json'], series: corpus }
";

const WORKFLOW: &str = "
on:
  workflow_dispatch:
    inputs: { head: { type: string }, samples: { type: string } }
jobs:
  measure: { runs-on: perf, steps: [{ run: ./measure }] }
";

pub struct Nightly(pub World);

impl Deref for Nightly {
    type Target = World;

    fn deref(&self) -> &World {
        &self.0
    }
}

pub fn writer() -> Login {
    Login::new("writer")
}

impl Nightly {
    pub async fn new(settings: &[(&str, &str)]) -> Self {
        Self::under(POLICY, settings).await
    }

    pub async fn under(policy: &str, settings: &[(&str, &str)]) -> Self {
        let files = Commit::new().write(".github/workflows/perf.yml", WORKFLOW);
        Self(World::with(policy, files, settings).await)
    }

    /// With six quiet nights of January at 100 ms, imported.
    pub async fn seasoned(self) -> Self {
        let dir = super::folder(&super::QUIET);
        assert_eq!(self.transfer("import", dir.path(), &[]).0, 0);
        self.settle().await;
        self
    }

    pub fn engine(&self) -> &Engine {
        &self.server.engine
    }

    pub async fn stored_repo(&self) -> ServedRepo {
        let repos = self.engine().store.active_repos().await.unwrap();
        repos.into_iter().find(|repo| repo.name.as_str() == self.repo.name()).unwrap()
    }

    pub async fn tracks(&self) -> Vec<HistoryTrack> {
        self.engine().store.tracks(self.stored_repo().await.id).await.unwrap()
    }

    pub async fn labels(&self) -> Vec<String> {
        let mut labels = Vec::new();
        for track in self.tracks().await {
            let points = self.engine().store.points(&track.id).await.unwrap();
            labels.extend(points.into_iter().map(|point| point.label));
        }
        labels
    }

    /// Pushes a commit of today's.
    pub fn commit(&self, branch: &str) -> String {
        self.clock.advance(SECOND);
        self.repo.push(
            branch,
            Commit::new().dated(self.clock.now()).write("now", self.clock.now().to_string()),
        )
    }

    /// A new commit, and a day passes.
    pub async fn dusk(&self) -> String {
        let commit = self.commit("main");
        self.wait(DAY).await;
        commit
    }

    /// Ends the oldest live run with this time for `link|compileInner`, and does not settle.
    pub fn deliver(&self, millis: f64) {
        self.clock.advance(SECOND);
        let artifact = Artifact::new("sweep").file("results.json", results(millis));
        self.repo.live_runs()[0].finish("success", vec![artifact]);
    }

    pub async fn measure(&self, millis: f64) {
        self.deliver(millis);
        self.settle().await;
    }

    pub async fn night(&self, millis: f64) -> CheckRun {
        let commit = self.dusk().await;
        self.measure(millis).await;
        self.repo.check(&commit, "perf [schedule]")
    }

    /// `proofgate history VERB`, beside the running server.
    pub fn transfer(&self, verb: &str, dir: &Path, flags: &[&str]) -> (i32, Value) {
        let mut command = proofgate();
        command.env("PROOFGATE_DATA_DIR", self.server.data_dir());
        command.env("PROOFGATE_DATABASE_URL", self.server.database().url);
        command.args(["history", verb]).arg(dir).args([
            "--repo",
            &self.repo.name(),
            "--check",
            "perf",
        ]);
        json_of(command.args(flags))
    }
}
