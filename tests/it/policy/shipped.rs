//! The policies, workflows and schema that we ship or show.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use proofgate::internals::{
    gate::{self, GateTrigger},
    model::{ChangeSet, ChangedPaths, GitHubProduct, Sha},
    policy,
};
use serde_json::Value;

use super::lines;
use crate::support::{blocks, files_below, project, read, run, shared};

fn files(folder: &str, is_wanted: impl Fn(&Path) -> bool) -> Vec<PathBuf> {
    files_below(&project(folder)).into_iter().filter(|path| is_wanted(path)).collect()
}

fn shipped_policies() -> Vec<PathBuf> {
    files("config", |path| path.ends_with("proofgate.yml"))
}

fn policies_in(page: &Path) -> Vec<String> {
    blocks(page, "yaml").into_iter().filter(|block| block.starts_with("version: 1")).collect()
}

fn schema_accepts(policy: &str) -> bool {
    let options = serde_saphyr::options! { strict_booleans: true };
    let document: Value = serde_saphyr::from_str_with_options(policy, options).unwrap();
    jsonschema::is_valid(policy::schema().as_value(), &document)
}

#[track_caller]
fn assert_clean(text: &str) {
    let found = policy::parse(text.as_bytes()).map_or_else(|e| e.errors, |valid| valid.warnings);
    assert!(found.is_empty(), "{text}\n{}", lines(&found));
    assert!(schema_accepts(text), "the schema refuses:\n{text}");
}

#[test]
fn the_starter_and_the_six_examples_are_clean() {
    assert_eq!(shipped_policies().len(), 7);
    shipped_policies().iter().for_each(|path| assert_clean(&read(path)));
}

#[test]
fn cccls_projects_are_built_in_full_or_lite_by_what_changed() {
    let policy = super::valid(&read("config/examples/cccl-projects/proofgate.yml"));
    let sha: Sha = "a".repeat(40).parse().unwrap();
    let in_scope = |paths: &str| {
        let paths = ChangedPaths::Complete(paths.split(' ').map(Into::into).collect());
        let change = ChangeSet { against: sha.clone(), base: None, head: sha.clone(), paths };
        let decision = gate::decide(&policy, &GateTrigger::PullRequest { target: None }, &change);
        let running = decision.checks.iter().filter(|(_, scope)| scope.runs());
        running.map(|(id, _)| id.to_string()).collect::<Vec<_>>().join(" ")
    };
    for (paths, expected) in [
        ("ci/bench.yaml cub/README.md docs/index.rst", ""),
        ("examples/basic/main.cu", "packaging"),
        ("cub/test/scan.cu", "cub packaging-lite tidy"),
        ("cub/test/scan.cu examples/basic/main.cu", "cub packaging tidy"),
        ("cudax/include/a.cuh", "cudax c-stf-lite python-lite packaging-lite tidy"),
        ("c/parallel/src/scan.cu", "c-parallel python-lite python-tsan-lite tidy"),
        ("c/parallel/CMakeLists.txt", "c-parallel python-tsan tidy"),
        (
            "nvbench_helper/a.cu",
            "cub-lite thrust-lite cudax-lite packaging-lite nvbench-helper tidy-lite",
        ),
        (
            "thrust/thrust/sort.h",
            "libcudacxx-lite cub-lite thrust cudax-lite c-parallel-lite c-parallel-v2-lite \
             c-stf-lite python-lite python-v2-lite python-tsan-lite packaging-lite \
             nvbench-helper-lite stdpar-lite tidy",
        ),
        (
            "new/folder.txt thrust/thrust/sort.h",
            "libcudacxx cub thrust cudax c-parallel c-parallel-v2 c-stf python python-v2 \
             python-tsan packaging nvbench-helper stdpar nvrtcc tidy",
        ),
    ] {
        assert_eq!(in_scope(paths), expected, "{paths}");
    }
}

#[test]
fn the_starter_is_clean_with_its_suggestions_switched_on() {
    let starter = read("config/proofgate.yml");
    let is_kept = |line: &&str| !(line.starts_with("  #") && line.ends_with('.'));
    let text =
        starter.lines().filter(is_kept).collect::<Vec<_>>().join("\n").replace("\n  # ", "\n  ");
    assert_clean(&text);
    assert_eq!(super::valid(&text).checks.len(), 3);
}

#[test]
fn the_only_warnings_on_our_workflows_are_for_a_registrys_password_and_a_caches_role() {
    let mut warned = Vec::new();
    for path in shipped_policies() {
        let policy = super::valid(&read(&path));
        for name in policy.workflow_files() {
            let file = match name {
                "proofgate-job.yml" => project("config").join(name),
                _ => path.with_file_name("workflows").join(name),
            };
            let found = policy::workflow_warnings(
                &policy,
                name,
                read(&file).as_bytes(),
                GitHubProduct::Cloud,
            );
            warned.extend(found.into_iter().map(|warning| warning.source_line.trim().to_owned()));
        }
    }
    assert_eq!(
        warned,
        ["password: ${{ secrets.REGISTRY_PASSWORD }}", "id-token: write # for sccache's bucket"]
    );
}

#[test]
fn every_policy_in_the_manual_is_clean() {
    let mut pages = files("docs", |path| path.extension().is_some_and(|end| end == "md"));
    pages.push(project("README.md"));
    let policies: Vec<_> = pages.iter().flat_map(|page| policies_in(page)).collect();
    assert!(policies.len() >= 2);
    policies.iter().for_each(|policy| assert_clean(policy));
}

#[test]
fn the_reference_names_every_key() {
    let schema = policy::schema().to_value();
    let reference = read("docs/policy.md");
    let types = schema["definitions"].as_object().unwrap().values().chain([&schema]);
    let keys = types.filter_map(|kind| kind["properties"].as_object()).flat_map(|keys| keys.keys());
    let keys: Vec<_> = keys.collect();
    assert!(keys.len() > 50);
    for key in keys {
        assert!(reference.contains(&format!("`{key}`")), "docs/policy.md lacks `{key}`");
    }
}

#[test]
fn the_schema_file_is_current() {
    let path = project("config/proofgate.schema.json");
    let current = serde_json::to_string_pretty(&policy::schema()).unwrap() + "\n";
    if std::env::var_os("UPDATE_SCHEMA").is_some() {
        fs::write(&path, &current).unwrap();
    }
    assert!(read(&path) == current, "run `UPDATE_SCHEMA=1 cargo test schema_file`");
}

#[test]
fn the_schema_refuses_wrong_keys_and_values() {
    for keys in
        ["pahts: a", "forks: maybe", "on: [pushh]", "tests: { fail-on: x }", "paths: { a: b }"]
    {
        assert!(!schema_accepts(&super::with_keys(keys)), "{keys}");
    }
    assert!(schema_accepts(&super::with_keys("env:")));
}

#[test]
#[ignore = "needs ../shared"]
fn the_designs_policy_is_clean() {
    assert_clean(&policies_in(&shared("DESIGN.md"))[0]);
}

#[test]
#[ignore = "needs ../shared"]
fn real_workflows_are_read_and_their_faults_found() {
    let policy = super::valid(&super::with_workflow(""));
    let cases = [
        ("rocmlir-ci.yml", "`github.event_name` is always"),
        ("rocm-spirv-ci-linux.yml", "cannot be dispatched"),
        ("cccl-bench.yml", "with `id-token`"),
        ("aqlprofile-ci.yml", "cancel each other"),
        ("slang-compile-perf-nightly.yml", "can read this secret"),
    ];
    for (name, fault) in cases {
        let workflow = read(shared("workflows").join(name));
        let found = lines(&policy::workflow_warnings(
            &policy,
            "w.yml",
            workflow.as_bytes(),
            GitHubProduct::Cloud,
        ));
        assert!(found.contains(fault), "{name}:\n{found}");
    }
}

#[test]
#[ignore = "needs actionlint and zizmor"]
fn the_job_workflow_and_the_examples_workflows_pass_the_linters() {
    let mut workflows =
        files("config/examples", |path| path.parent().unwrap().ends_with("workflows"));
    assert_eq!(workflows.len(), 5);
    workflows.push(project("config/proofgate-job.yml"));
    // actionlint knows neither the newest key, nor these projects' runners and local actions.
    let unknown = "unexpected key \"cache-mode\"|label \".+\" is unknown|common-setup";
    for (linter, options) in [("actionlint", &["-ignore", unknown][..]), ("zizmor", &["--offline"])]
    {
        run(Command::new(linter).args(options).args(&workflows)).succeeded();
    }
}
