//! Manual runs, and sweeps of releases.

use proofgate::internals::{
    engine::{ActionError, SweepScope},
    model::CheckId,
    policy::InputValues,
};

use super::nights::{Nightly, POLICY, writer};
use crate::{fake::Commit, support::MINUTE, world};

impl Nightly {
    async fn start(
        &self,
        check: &str,
        git_ref: &str,
        inputs: &[(&str, &str)],
    ) -> Result<String, ActionError> {
        let inputs: InputValues =
            inputs.iter().map(|&(name, value)| (name.into(), value.into())).collect();
        let repo = self.stored_repo().await;
        let check = CheckId::new(check);
        let commit = self.engine().start_manual(&repo, &writer(), &check, git_ref, &inputs).await?;
        self.settle().await;
        Ok(commit.to_string())
    }

    async fn sweep(&self, pattern: &str) -> Result<Vec<String>, ActionError> {
        let repo = self.stored_repo().await;
        let check = CheckId::new("perf");
        let tags = self
            .engine()
            .sweep_releases(&repo, &writer(), &check, pattern, SweepScope::Missing)
            .await?;
        self.settle().await;
        Ok(tags)
    }
}

#[tokio::test]
async fn a_manual_run_enters_the_history_only_from_the_default_branch_with_default_inputs() {
    let nightly = Nightly::new(&[]).await;
    let edited = POLICY.replace("default: '5'", "default: '1'");
    let side = nightly.repo.push("side/try", Commit::new().write(world::POLICY, edited));
    assert_eq!(nightly.start("perf", "side/try", &[]).await.unwrap(), side);
    let inputs = &nightly.repo.live_runs()[0].inputs;
    assert_eq!((&*inputs["head"], &*inputs["samples"]), (&*side, "5"));
    nightly.measure(100.0).await;
    assert_eq!(nightly.repo.check(&side, "perf [manual]").state(), "success");

    let tip = nightly.start("perf", "", &[("samples", "9")]).await.unwrap();
    nightly.measure(100.0).await;
    assert_eq!(nightly.repo.check(&tip, "perf [samples=9] [manual]").state(), "success");
    assert_eq!(nightly.tracks().await, []);

    nightly.start("perf", "main", &[("samples", "5")]).await.unwrap();
    nightly.start("perf", " main ", &[]).await.unwrap();
    nightly.measure(100.0).await;
    assert_eq!((nightly.labels().await.len(), nightly.repo.runs().len()), (1, 3));
}

#[tokio::test]
async fn a_mistake_is_explained_and_starts_nothing() {
    let nightly = Nightly::new(&[]).await;
    let closed = Nightly::under(&POLICY.replace(", manual: {}", ""), &[]).await;
    for (refused, words) in [
        (nightly.start("pref", "", &[]).await.err(), "no check `pref`"),
        (nightly.start("perf", "absent", &[]).await.err(), "No branch, tag or commit"),
        (nightly.start("perf", "../pulls", &[]).await.err(), "No branch, tag or commit"),
        (nightly.start("perf", "", &[("samples", "many")]).await.err(), "does not match"),
        (nightly.sweep("v*").await.err(), "No tag matches"),
        (closed.start("perf", "", &[]).await.err(), "Add `manual`"),
        (closed.sweep("v*").await.err(), "Add `manual`"),
    ] {
        assert!(
            matches!(&refused, Some(ActionError::Mistake(it)) if it.contains(words)),
            "{refused:?}"
        );
    }
    assert!(nightly.repo.runs().is_empty() && closed.repo.runs().is_empty());
}

#[tokio::test]
async fn swept_releases_land_before_the_nights_and_are_measured_once() {
    let nightly = Nightly::new(&[]).await;
    for tag in ["v1.8", "v1.9", "v1.10", "v1.11", "v1.12", "other"] {
        nightly.repo.tag(tag, &nightly.commit("main"));
    }
    let night = nightly.night(100.0).await.head_sha;
    assert_eq!(nightly.sweep("v*").await.unwrap().len(), 5);
    nightly.clock.advance(MINUTE);
    assert_eq!(nightly.sweep("v*").await.unwrap(), [""; 0], "they are under way");

    nightly.repo.live_runs()[0].finish("failure", vec![]);
    nightly.wait_out_late_artifacts().await;
    for _ in 0..4 {
        nightly.measure(100.0).await;
    }
    assert_eq!(nightly.sweep("v*").await.unwrap(), ["v1.10"]);
    nightly.measure(100.0).await;
    let night = format!("2026-03-02-{}", &night[..9]);
    assert_eq!(nightly.labels().await, ["v1.8", "v1.9", "v1.10", "v1.11", "v1.12", &night]);
    let check = nightly.repo.check(&nightly.repo.sha("v1.9"), "perf [manual]");
    assert_eq!((check.state(), &*check.title), ("success", "Added 4 benchmarks to the history"));
    assert!(nightly.night(100.0).await.is_green());
}

#[tokio::test]
async fn a_sweep_measures_again_after_a_change_of_machine() {
    let nightly = Nightly::new(&[]).await;
    nightly.repo.tag("v1", &nightly.commit("main"));
    let sweep = async || {
        nightly.clock.advance(MINUTE);
        let tags = nightly.sweep("v*").await.unwrap();
        if !tags.is_empty() {
            nightly.measure(100.0).await;
        }
        tags.len()
    };
    assert_eq!([sweep().await, sweep().await], [1, 0]);
    for policy in [POLICY.replace("[perf]", "[newer]"), POLICY.replace("box", "crate")] {
        nightly.repo.push("main", Commit::new().write(world::POLICY, policy));
        assert_eq!([sweep().await, sweep().await], [1, 0]);
    }

    let repo = nightly.stored_repo().await;
    let check = CheckId::new("perf");
    let again =
        nightly.engine().sweep_releases(&repo, &writer(), &check, "v*", SweepScope::All).await;
    assert_eq!(again.unwrap(), ["v1"]);
}

#[tokio::test]
async fn an_import_for_an_old_machine_does_not_stand_for_the_present_one() {
    let nightly = Nightly::new(&[]).await;
    nightly.repo.tag("v1", &nightly.commit("main"));
    nightly.night(100.0).await;
    nightly.clock.advance(MINUTE);
    let old = super::folder(&[]);
    super::write(old.path(), "releases/v1/results.json", super::results(90.0));
    nightly.transfer("import", old.path(), &["--machine", "old", "--series", "corpus"]);
    assert_eq!(nightly.sweep("v*").await.unwrap(), ["v1"]);
}

#[tokio::test]
async fn two_sweeps_at_once_measure_each_tag_once() {
    let nightly = Nightly::new(&[]).await;
    for tag in ["v1", "v2", "v3"] {
        nightly.repo.tag(tag, &nightly.commit("main"));
    }
    let repo = nightly.stored_repo().await;
    let by = writer();
    let check = CheckId::new("perf");
    let sweep = || nightly.engine().sweep_releases(&repo, &by, &check, "v*", SweepScope::Missing);
    let (one, other) = tokio::join!(sweep(), sweep());
    assert_eq!([one.unwrap(), other.unwrap()].concat(), ["v1", "v2", "v3"]);
}
