//! Outputs, shards and changed files on one machine.

use std::{fs, os::unix::fs::PermissionsExt as _};

use proofgate::internals::{exec::amd_models, model::Verdict};
use serde_json::{Value, json};

use super::rig::{Rig, job};
use crate::{
    stories::shards::SHARDED_SUITE,
    support::{git::git, proofgate, run, write},
};

fn run_locally(checks: &str, base: &[(&str, &str)], head: &[(&str, &str)]) -> (Rig, Value) {
    let rig = Rig::new();
    let policy = format!("version: 1\nrunners: {{ r: {{ labels: [linux] }} }}\nchecks:{checks}");
    rig.commit(&[&[(".github/proofgate.yml", policy.as_str())], base].concat());
    git(&rig.origin, &["checkout", "-q", "-b", "change"]);
    rig.commit(head);
    let mut command = proofgate();
    command.current_dir(&rig.origin).env("NOTES", rig.path("notes"));
    let document =
        run(command.args(["run", "--base", "main", "--head", "change", "--json"])).json();
    (rig, document)
}

#[test]
fn outputs_keep_their_modes_links_hidden_files_and_times() {
    let checks = r#"
  build:
    runner: r
    outputs: [out, '!out/*.log']
    run: |
      mkdir -p out/empty out/.git out/locked "out/$(printf 'long%.0s' $(seq 50))"
      echo a > out/tool; chmod 751 out/tool; ln -s tool out/link; ln -s /nowhere out/dangling
      touch out/.hidden out/.git/HEAD out/locked/file "out/café x" out/left.log; mkfifo out/pipe
      chmod 555 out/locked
      sh list.sh > "$NOTES"
  use:
    needs: [build]
    runner: r
    run: sh list.sh | diff "$NOTES" - && test ! -e out/left.log && chmod 755 out/locked
"#;
    let list =
        "find out src ! -name '*.log' ! -name pipe ! -name src -printf '%p %y %m %T@ %l\\n' | sort";
    let (rig, document) = run_locally(checks, &[("list.sh", list)], &[("src/a.c", "")]);
    assert_eq!(document["verdict"], "pass", "{document:#}");
    assert_eq!(rig.notes().lines().count(), 13);
}

#[test]
fn a_build_that_leaves_no_outputs_is_not_green() {
    let checks = "
  build: { runner: r, run: mkdir out && touch a, outputs: [a, out] }
  use: { needs: [build], runner: r, run: 'true' }";
    let (_, document) = run_locally(checks, &[], &[("b", "")]);
    assert_eq!(document["checks"]["build"]["verdict"], "unknown");
    assert!(document.to_string().contains("the scripts left no file under `out`"));
}

#[test]
fn two_cells_with_one_file_are_not_merged_in_silence() {
    let checks = "
  build: { runner: r, matrix: { n: [a, b] }, run: echo $PROOFGATE_MATRIX_N > tool, outputs: [tool] }
  use: { needs: [build], runner: r, run: 'true' }";
    let (_, document) = run_locally(checks, &[], &[("b", "")]);
    assert_eq!(document["checks"]["use"]["verdict"], "unknown");
    assert!(document.to_string().contains("both have tool"));
}

#[test]
fn a_local_run_builds_each_side_once_for_all_shards() {
    let checks = r#"
  build: { runner: r, run: 'echo $PROOFGATE_SIDE >> "$NOTES"; cp suite built', outputs: [built] }
  unit: { needs: [build], runner: r, shards: 2, run: sh suite.sh built, tests: { reports: [lit.json] } }
"#;
    let base = [("suite.sh", SHARDED_SUITE), ("suite", "b FAIL\nc PASS\n")];
    for (head, verdict) in
        [("a PASS\nb FAIL\nc PASS\n", "pass"), ("a PASS\nb FAIL\nc FAIL\n", "fail")]
    {
        let (rig, document) = run_locally(checks, &base, &[("suite", head)]);
        assert_eq!(
            (document["verdict"].as_str().unwrap(), rig.notes().as_str()),
            (verdict, "head\nbase\n")
        );
    }
}

#[test]
fn scripts_get_the_base_and_the_changed_files_or_else_every_file() {
    let rig = Rig::new();
    let base = rig.commit(&[("kept", ""), ("moved", "text")]);
    git(&rig.origin, &["mv", "moved", "café x"]);
    let head = rig.commit(&[]);
    let script =
        r#"cp "$PROOFGATE_CHANGED_FILES" "$NOTES"; git diff --stat $PROOFGATE_BASE_SHA HEAD"#;
    for (base, listed) in [(Some(&base), "café x\0moved\0"), (None, "café x\0kept\0")] {
        rig.exec(&job(base, &head, json!({ "scripts": { "run": script } })))
            .assert(Verdict::Pass, "Passed");
        assert_eq!(rig.notes(), listed);
    }
}

#[test]
fn a_machines_name_has_its_gpus() {
    let rig = Rig::new();
    let head = rig.commit(&[("a", "")]);
    write(
        &rig.path("bin"),
        &[("nvidia-smi", "#!/bin/sh\nprintf 'NVIDIA H200\\nNVIDIA T4\\nNVIDIA H200\\n'")],
    );
    fs::set_permissions(rig.path("bin/nvidia-smi"), fs::Permissions::from_mode(0o755)).unwrap();
    let path = format!("{}:{}", rig.path("bin").display(), std::env::var("PATH").unwrap());
    let done =
        rig.exec_with(&job(None, &head, json!({ "scripts": { "run": "true" } })), |command| {
            command.env_remove("PROOFGATE_MACHINE").env("PATH", path);
        });
    assert!(done.result.machine.as_str().contains("cpu + 2x NVIDIA H200, 1x NVIDIA T4"));

    let cpu = "cpu_cores_count 96\nsimd_count 0\ndevice_id 0\n";
    let gpu = "simd_count 1216\ngfx_target_version 90402\ndevice_id 29857\n";
    write(&rig.path("nodes"), &[("0/properties", cpu), ("1/properties", gpu)]);
    assert_eq!(amd_models(&rig.path("nodes")), ["AMD gfx942 74a1"]);
}
