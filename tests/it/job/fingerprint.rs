//! Fingerprints are stored, so a change to these values reruns every open job.

use proofgate::internals::{
    job::{Fingerprint, Job},
    model::Digest,
};

use crate::plan::{PULL_REQUEST, sha, started_under};

const POLICY: &str = "
version: 1
runners: { gpu: { labels: [gpu], max-parallel: 2 } }
checks:
  unit: { runner: gpu, run: a, timeout: 1h, env: { A: b }, tests: { reports: [r.xml], retries: 1 } }
";

fn job(policy: &str) -> Job {
    started_under(policy, PULL_REQUEST).jobs.remove(0)
}

fn of_text(fields: &str) -> Fingerprint {
    Fingerprint(Digest::of_bytes(fields.as_bytes()))
}

#[test]
fn each_fingerprint_is_the_digest_of_its_named_fields() {
    let (base, head) = (sha('1'), sha('2'));
    let exec = job(POLICY);
    let spec = format!(
        r#"{{"base":"{base}","check":"unit","env":{{"A":"b"}},"head":"{head}","pull_request":1,"run":["a"],"submodules":"none","workflow":"proofgate-job.yml"}}"#
    );
    assert_eq!(exec.fingerprint, of_text(&spec));
    assert_eq!(exec.runner_fingerprint, Some(of_text(r#"{"labels":["gpu"]}"#)));
    let setup = r#"{"check":"unit","env":{"A":"b"},"labels":["gpu"],"reports":["r.xml"],"run":["a"],"submodules":"none","workflow":"proofgate-job.yml"}"#;
    assert_eq!(exec.test_setup(), Some(of_text(setup)));

    let team = job(
        "version: 1\nchecks: { t: { workflow: { file: t.yml, inputs: { id: '${{ id }} ${{ head.sha }}' } } } }",
    );
    let spec = &format!(r#"{{"carries_id":true,"inputs":{{"id":" {head}"}},"workflow":"t.yml"}}"#);
    assert_eq!((team.fingerprint, team.runner_fingerprint), (of_text(spec), None));
}

#[test]
fn what_is_run_where_it_runs_and_how_it_is_judged_are_told_apart() {
    let before = job(POLICY);
    for (from, to, expected) in [
        ("run: a", "run: b", "spec"),
        ("run: a", "run: a, build: make", "spec"),
        ("run: a", "run: a, lfs: true", "spec"),
        ("A: b", "A: c", "spec"),
        ("run: a", "run: a, container: debian", "spec"),
        ("[gpu]", "[big]", "runner"),
        ("retries: 1", "retries: 2", "judging"),
        // These reach the runner or the queue, and rerun nothing.
        ("timeout: 1h", "timeout: 2h", ""),
        ("max-parallel: 2", "max-parallel: 3", ""),
    ] {
        let after = job(&POLICY.replace(from, to));
        let parts = [
            ("spec", before.fingerprint != after.fingerprint),
            ("runner", before.runner_fingerprint != after.runner_fingerprint),
            ("judging", before.cells[0].judging != after.cells[0].judging),
        ];
        let changed: String =
            parts.iter().filter(|(_, differs)| *differs).map(|(part, _)| *part).collect();
        assert_eq!(changed, expected, "{to}");
    }
}

#[test]
fn only_a_job_with_lfs_needs_a_runner_that_knows_of_it() {
    for (lfs, version) in [(false, 1), (true, 3)] {
        let job = job(&POLICY.replace("run: a", &format!("run: a, lfs: {lfs}")));
        assert_eq!(job.exec_job().unwrap().version, version);
    }
}
