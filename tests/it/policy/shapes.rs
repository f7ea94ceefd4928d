use std::time::Duration;

use proofgate::internals::{
    model::{
        BaseTree, BaselineMode, BenchAllowance, BenchRules, CheckKind, CheckScripts, PatternFilter,
        Patterns, Ratio, ReportLocation, RunScripts, Shell, SubmoduleMode, TestAllowance,
        TestConcern, TestRules,
    },
    policy,
    policy::{CheckWork, ForkPolicy, RepoRole, TemplateValues},
};
use proptest::prelude::*;

use super::{errors, only_check, valid, with_keys, with_top, with_workflow};
use crate::support::{seeded, utf16};

const CCCL: &str = include_str!("../../../config/examples/cccl/proofgate.yml");
const ROCMLIR: &str = include_str!("../../../config/examples/rocmlir/proofgate.yml");

fn patterns(sources: &[&str]) -> Patterns {
    Patterns::parse(sources).unwrap()
}

#[test]
fn defaults_are_filled_in() {
    let policy = valid(&with_keys(""));
    let check = &policy.checks["a"];
    let trigger = check.on.pull_request.as_ref().unwrap();
    assert_eq!((&trigger.branches, trigger.drafts), (&PatternFilter::Everything, true));
    assert_eq!(
        (check.name.as_str(), check.required, check.forks),
        ("a", true, ForkPolicy::Approve)
    );
    assert_eq!((&check.kind, &check.on.push), (&CheckKind::Plain, &None));
    assert_eq!(check.timeout, Duration::from_mins(345));
    assert_eq!(only_check(&with_workflow("")).timeout, Duration::from_hours(6));
    assert_eq!(check.cells, [policy::MatrixCell::new()]);
    assert_eq!(check.workflow_file(), "proofgate-job.yml");
    assert_eq!(policy.override_needs, RepoRole::Admin);
    assert_eq!(only_check(&with_workflow("runner: bare")).forks, ForkPolicy::Never);
}

#[test]
fn each_way_to_write_a_thing_means_the_same() {
    let groups: [&[&str]; 8] = [
        &[
            "on: push",
            "on: [push]",
            "on: { push: }",
            "on: { push: {} }",
            "on:\n  push:",
            "'on': push",
        ],
        &["", "on: pull_request", "on: { pull_request: { drafts: true } }", "env:", "needs: []"],
        &["paths: a/**", "paths: ['a/**']", "paths:\n- a/** # why", "<<: { paths: a/** }"],
        &["on: { push: { branches: 1.10 } }", "on: { push: { branches: ['1.10'] } }"],
        &["container: i", "container: { image: i }"],
        &["matrix: { a: [1, 2], b: x }", "matrix: [{ a: 1, b: x }, { a: 2, b: x }]"],
        &["tests: { reports: out }", "tests: { reports: [./out/] }"],
        &["timeout: 90m", "timeout: 1h 30m", "timeout: 90m\n<<: { timeout: 1h }"],
    ];
    let meaning = |keys| format!("{:?}", only_check(&with_keys(keys)));
    for group in groups {
        for other in &group[1..] {
            assert_eq!(meaning(other), meaning(group[0]), "{other}");
        }
    }
}

#[test]
fn numbers_and_booleans_stay_as_typed() {
    for typed in [
        "22.10",
        "1e3",
        "0x1F",
        "007",
        "1_000",
        "+1",
        "no",
        "True",
        "1e999",
        ".inf",
        "-.NaN",
        "2024-01-01",
        "99999999999999999999999999999999999999999",
    ] {
        let keys = format!(
            "name: é\nmatrix: {{ one: &v {typed}, many: [{typed}], alias: *v }}\n\
             inputs: {{ i: {{ default: {typed}, options: {typed} }} }}"
        );
        let check = only_check(&with_keys(&keys));
        assert_eq!(check.cell_name(&check.cells[0]), format!("é ({typed}, {typed}, {typed})"));
        assert_eq!(check.default_inputs()["i"], typed);
    }
}

#[test]
fn a_file_means_the_same_however_it_was_saved() {
    let saved = |text: &str| -> [Vec<u8>; 4] {
        let crlf = text.replace('\n', "\r\n");
        let utf16 = utf16(&crlf);
        [format!("\u{feff}{text}").into(), crlf.into(), utf16, text.replace('\n', "\r").into()]
    };
    for bytes in saved(ROCMLIR) {
        let policy = policy::parse(&bytes).unwrap().policy;
        assert_eq!(format!("{policy:?}"), format!("{:?}", valid(ROCMLIR)));
    }
    let wrong = with_keys("timeout: soon");
    for bytes in saved(&wrong) {
        assert_eq!(errors(bytes), errors(&wrong));
    }
}

#[test]
fn a_check_comes_after_its_needs_and_else_in_the_files_order() {
    let policy = valid(&with_top(
        "checks:\n  z: &c { run: x, runner: r }\n  y: { <<: *c, needs: [w, z, w] }\n  x: *c\n  w: *c",
    ));
    let ids: Vec<_> = policy.checks.keys().map(|id| id.as_str()).collect();
    assert_eq!(ids, ["z", "w", "y", "x"]);
    assert_eq!(policy.checks["y"].needs.len(), 2);
}

#[test]
fn a_checks_triggers_replace_the_default() {
    let policy = valid(&with_top(
        "on: { pull_request: { branches-ignore: old, drafts: false } }\noverride: write\nchecks:\n  \
         a: &c { run: x, runner: r }\n  b: { <<: *c, on: { push: , schedule: [{ cron: '20/15 6 * * MON-FRI' }] } }",
    ));
    let a = policy.checks["a"].on.pull_request.as_ref().unwrap();
    let b = &policy.checks["b"].on;
    assert_eq!((&a.branches, a.drafts), (&PatternFilter::Except(patterns(&["old"])), false));
    assert!(b.pull_request.is_none() && b.push.is_some() && b.schedule.len() == 1);
    assert_eq!(policy.override_needs, RepoRole::Write);
}

#[test]
fn scripts_and_templates_arrive_whole() {
    let check = only_check(&with_keys(
        "build: b\nshell: pwsh\nsubmodules: recursive\nlfs: true\nmatrix: { os: l }\ninputs: { i: { default: '${{ pr }}' } }\n\
         env: { A: '${{id}}/${{ pr }}/${{ base.ref }}/${{ matrix.os }} }} ${{ inputs.i }}' }",
    ));
    let CheckWork::Exec(exec) = &check.work else { panic!("not a script") };
    assert_eq!(
        exec.scripts,
        CheckScripts {
            outputs: Default::default(),
            checkout: Default::default(),
            is_reusable: false,
            shards: None,
            build: Some("b".into()),
            run: RunScripts::One("make".into()),
            shell: Some(Shell::Pwsh),
            submodules: SubmoduleMode::Recursive,
            lfs: true
        }
    );
    let values = TemplateValues {
        id: "7",
        pr: None,
        head: None,
        base: None,
        base_ref: None,
        inputs: &check.default_inputs(),
        matrix: &check.cells[0],
        flags: &Default::default(),
    };
    assert_eq!(exec.env["A"].fill(&values), "7///l }} ${{ pr }}");
}

#[test]
fn rules_for_tests_and_benchmarks_arrive_whole() {
    let tests = "tests: { reports: a, baseline: always, retries: 2, fail-on: [flaky, removed], \
        allow: [removed_reports], base-tree: shared }";
    let fail_on = [TestConcern::Flaky, TestConcern::Removed].into();
    let rules = TestRules {
        baseline: BaselineMode::Always,
        retries: 2,
        fail_on,
        allow: [TestAllowance::RemovedReports].into(),
        base_tree: BaseTree::Shared,
    };
    let reports = ReportLocation::Written(patterns(&["a"]));
    assert_eq!(
        only_check(&with_keys(tests)).kind,
        CheckKind::Tests { reports: reports.clone(), rules }
    );

    let benchmark = "benchmark: { reports: a, threshold: 5%, min-delta: 2ms, include: i, series: 1.10, \
        higher-is-better: h, lower-is-better: l, max-rounds: 6, trust-single-run: true, allow: [removed] }";
    let rules = BenchRules {
        threshold: Ratio(0.05),
        min_delta: "2ms".parse().ok(),
        include: patterns(&["i"]),
        higher_is_better: patterns(&["h"]),
        lower_is_better: patterns(&["l"]),
        max_rounds: 6,
        trust_single_run: true,
        allow: [BenchAllowance::Removed].into(),
        series: "1.10".into(),
    };
    assert_eq!(only_check(&with_keys(benchmark)).kind, CheckKind::Benchmark { reports, rules });
}

#[test]
fn a_workflows_plain_reports_are_the_heads_and_have_no_baseline() {
    let reports = ReportLocation::Uploaded { base: Patterns::default(), head: patterns(&["a"]) };
    let rules = TestRules { baseline: BaselineMode::Never, ..TestRules::default() };
    assert_eq!(
        only_check(&with_workflow("tests: { reports: a }")).kind,
        CheckKind::Tests { reports, rules }
    );
}

proptest! {
    #![proptest_config(seeded(1, 200))]

    #[test]
    fn a_damaged_policy_is_read_or_refused_at_one_of_its_lines(
        start in 0..CCCL.len(), cut in 0..30_usize, junk in "[-:&*!'{}\\[\\]$ \n\té1]{0,4}",
    ) {
        let text = [&CCCL[..start], &junk, &CCCL[(start + cut).min(CCCL.len())..]].concat();
        let found = policy::parse(text.as_bytes()).map_or_else(|e| e.errors, |v| v.warnings);
        for diagnostic in found {
            let line = text.split('\n').nth(diagnostic.line as usize - 1).unwrap_or_default();
            prop_assert_eq!(diagnostic.source_line, line);
        }
    }
}

#[test]
fn exclude_takes_cells_out_and_a_name_with_values_gets_none_appended() {
    let keys = "name: Build ${{ matrix.os }} ${{ matrix.v }}
matrix: { os: [linux, windows], v: [1.10, 2], exclude: [{ os: windows, v: 1.10 }] }";
    let names = only_check(&with_keys(keys)).check_run_names();
    assert_eq!(names, ["Build linux 1.10", "Build linux 2", "Build windows 2"]);
}
