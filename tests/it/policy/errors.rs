use insta::assert_snapshot;
use proofgate::internals::{policy::parse, render::diagnostics};

use super::{errors, lines, table, with_keys, with_top, with_workflow};

#[test]
fn a_file_that_is_no_policy_is_named_for_what_it_is() {
    let cases = [
        "",
        "# only a comment",
        "- version: 1",
        "checks: {}",
        "version: 2\nfuture: {}",
        "version: 1",
        "version: 1\nchecks:",
        "version: 1\nchecks: {}",
        "version: 1\njobs: {}",
        "version:\u{a0}1\nchecks: {}",
        "```yaml\nversion: 1\n```",
        "version: 1\nversion: 1",
        "version: 1\n---\nversion: 1",
        "version: 1\nchecks:\n\ta: {}",
        "version: 1\n<<<<<<< HEAD\nchecks: {}\n=======\n",
        "version: 1\nchecks: { a: { run: 'open }",
        "version: 1\nchecks:\n  a:\n    run: x\n   runner: y",
        "version: 1\nchecks:\n  a:\n\u{a0}\u{a0}\u{a0}\u{a0}run: x",
    ];
    assert_snapshot!(table(&cases, |case| errors(case)));
}

#[test]
fn a_slip_in_yaml_gets_a_hint() {
    let cases = [
        "pahts: [a]",
        "paths_ignore: [a]",
        "runs-on: x",
        "timeout-minutes: 5",
        "run: again",
        "paths: [*.md]",
        "paths:\n  - **/*.md",
        "paths:\n  - !docs/**",
        "paths: [a, !docs/**]",
        "paths:",
        "paths: { a: b }",
        "paths: [[a]]",
        "env: { A: ${{ pr }} }",
        "env: { A: }",
        "build: echo a: b",
        "build: [a, b]",
        "required: maybe",
        "forks: aprove",
        "shell: zsh",
        "tests:",
        "tests: { reports: a, retries: -1 }",
        "on: { push: { paths: [a] } }",
        "on: { workflow_dispatch: }",
        "on: { schedule: '0 6 * * *' }",
        "container: { options: x }",
        "matrix: { include: [{ os: a }] }",
    ];
    assert_snapshot!(table(&cases, |case| errors(with_keys(case))));
}

#[test]
fn a_check_that_cannot_work_is_refused() {
    let cases = [
        "build: make ${{ inputs.build-type }}",
        "build: echo ${{ github.sha }}",
        "build: ' '",
        "env: { A: '${{ head.shaa }}' }",
        "env: { A: '${{ inputs.gpu }}' }",
        "env: { A: '${{ pr || 0 }}' }",
        "env: { A: '${{ secrets.KEY }}' }",
        "env: { A: '${{ pr' }",
        "env: { A: '${{ matrix.b }}' }\nmatrix: [{ a: 1, b: 2 }, { a: 3 }]",
        "env: { proofgate_side: x, A-B: y }",
        "on: command",
        "on: { manual: , schedule: [{ cron: '0 6 * * *' }] }",
        "on: {}",
        "on: [pull-request]",
        "on: [push, merge_group, schedule]",
        "on: { push: , schedule: [{ cron: '0 6 * *' }, { cron: '0 0 6 * * *' }] }",
        "on: { push: , schedule: [{ cron: '61 * * * *' }, { cron: '0 0 30 2 *' }] }",
        "on: { push: { branches: a, branches-ignore: b } }",
        "paths: []",
        "paths: ['a[', '+a', '${{ pr }}']",
        "needs: a",
        "needs: [b]",
        "name: Proofgate",
        "name: proofgate dashboard",
        "name: x [push]",
        "name: x ${{ pr }}",
        "name: ''",
        "matrix: { os: [a, a] }",
        "matrix: { os: [] }",
        "matrix: []",
        "matrix: { a-b: 1, A_B: 2, 'c d': 3 }",
        "inputs: { policy: }",
        "inputs: { a-b: , a_b: }",
        "inputs: { gpu: { default: c, options: [a, b] } }",
        "inputs: { gpu: { options: [a, b] } }",
        "inputs: { n: { default: 1x, pattern: '\\d+' } }",
        "inputs: { n: { pattern: 'a)|(b' } }",
        "inputs: { n: { pattern: '\\w{1,999}' } }",
        "timeout: 90",
        "timeout: 6d",
        "submodules: all",
        "container:",
        "job-workflow: ../x.yml",
        "tests: {}",
        "tests: { reports: [../a, /a, 'C:\\a', a/../../b, .git/config] }",
        "tests: { reports: [., '**', $HOME/a] }",
        "tests: { head-reports: a }",
        "tests: { reports: a, retries: 11, fail-on: silenced-failing }",
        "tests: { reports: a }\nbenchmark: { reports: a }",
        "benchmark: { reports: a, threshold: 0.02, min-delta: ms, max-rounds: 0 }",
    ];
    assert_snapshot!(table(&cases, |case| errors(with_keys(case))));
}

#[test]
fn a_workflow_check_takes_only_what_a_workflow_can_use() {
    let cases = [
        "run: make",
        "env: { A: b }\ncontainer: c",
        "tests: { base-reports: a }",
        "tests: { reports: a, head-reports: b }",
        "tests: { reports: a, baseline: always, retries: 1 }",
        "benchmark: { reports: a }",
    ];
    assert_snapshot!(table(&cases, |case| errors(with_workflow(case))));
}

#[test]
fn checks_must_fit_together() {
    let cases = [
        "checks: { a: {} }",
        "checks: { a: { run: x } }",
        "checks: { a: { run: x, runner: rr } }",
        "checks: { a: { run: x, runner: bare } }",
        "checks: { 'a b': { run: x, runner: r } }",
        "checks: { proofgate: { run: x, runner: r } }",
        "checks: { a: &c { run: x, runner: r }, a: *c }",
        "checks: { a: &c { run: x, runner: r }, b: { <<: *c, name: A } }",
        "checks: { a: &c { run: x, runner: r, name: b (1) }, b: { <<: *c, name: b, matrix: { n: 1 } } }",
        "checks:\n  a: &c { run: x, runner: r, needs: c }\n  b: { <<: *c, needs: a }\n  c: { <<: *c, needs: b }",
        "checks: { a: &c { run: x, runner: r, timeout: x }, b: *c }",
        "checks: { a: { workflow: { file: w.yml, inputs: { n: '${{ pr }}' } } } }",
        "checks: { a: { on: command, required: false, workflow: { file: w.yml } } }",
        "checks: { a: { on: push, workflow: { file: w, ref: '${{ head.sha }}' } } }",
        "checks: { a: { on: push, workflow: {} } }",
        "flags: { a-b: x, a_b: y }\nchecks: { a: { run: x, runner: r } }",
        "override: anyone\nchecks: {}",
    ];
    assert_snapshot!(table(&cases, |case| errors(with_top(case))));
}

#[test]
fn a_value_of_the_wrong_shape_is_explained_without_our_type_names() {
    let check_keys = [
        "on: @",
        "on: { pull_request: @ }",
        "on: { push: @ }",
        "on: { manual: @ }",
        "on: { schedule: [@] }",
        "forks: @",
        "inputs: { i: @ }",
        "container: @",
        "workflow: @",
        "tests: @",
        "tests: { reports: a, baseline: @ }",
        "benchmark: @",
    ];
    let top_keys = ["checks: { a: @ }", "override: @\nchecks: {}"];
    let policies = check_keys.map(with_keys).into_iter().chain(top_keys.map(with_top));
    for policy in policies.chain(["version: 1\nrunners: { r: @ }\nchecks: {}".into()]) {
        for value in ["x", "1", "true", "~", "[]", "[x]", "{ x: y }", "!x y", "!!x y", "!!str x"] {
            let text = policy.replace('@', value);
            let Err(invalid) = parse(text.as_bytes()) else { continue };
            let said = lines(&invalid.errors);
            let rust_words = ["Raw", "struct ", "RepoRole", "ForkPolicy", "BaselineMode"];
            assert!(!rust_words.iter().any(|word| said.contains(word)), "{text}\n{said}");
        }
    }
}

#[test]
fn text_in_another_encoding_is_named_as_the_cause() {
    let latin1 = errors(b"version: 1\n# caf\xe9\n");
    assert_eq!((latin1[0].line, latin1[0].column), (2, 6));
    assert_eq!(latin1[0].message, "the file is not UTF-8 text");
    let utf16_without_mark: Vec<u8> = "version: 1".bytes().flat_map(|byte| [byte, 0]).collect();
    assert_eq!(errors(utf16_without_mark)[0].message, "the file is not UTF-8 text");
}

#[test]
fn markdown_shows_the_line_and_keeps_its_text_in_a_fence() {
    let found = errors(with_keys("name: é\ntimeout: '``` @team'\nneeds: [é, b]"));
    assert_snapshot!(diagnostics::markdown(&found, 10_000));
}

#[test]
fn markdown_keeps_to_its_budget_and_counts_the_rest() {
    let found = errors(with_keys("paths: ['+a', '+b', '+c', '+d']"));
    for budget in 40..1200 {
        let text = diagnostics::markdown(&found, budget);
        let left_out = found.len() - text.matches("error:").count();
        assert!(text.len() <= budget);
        assert_eq!(text.contains(&format!("{left_out} more not shown")), left_out > 0, "{text}");
    }
}

#[test]
fn a_search_that_cannot_work_is_refused() {
    let cases = ["bisect: often", "bisect: { max-jobs: 1 }", "bisect: { jobs: 9 }"];
    insta::assert_snapshot!(table(&cases, |case| errors(with_keys(case))));
}

#[test]
fn a_checkout_or_reuse_that_cannot_work_is_refused() {
    let cases = [
        "checkout: []",
        "checkout: ['!docs/**']",
        "checkout: ['./src/**']",
        "checkout: ['src/*.{c,h}']",
        "reuse: always",
        "reuse: { max-age: 90d }",
        "reuse: { expire: 1d }",
        "reuse: true\nbenchmark: { reports: [a] }",
        "reuse: true\nenv: { PR: '${{ pr }}' }",
        "reuse: true\ncontainer: 'image:${{ head.sha }}'",
        "reuse: true\nbuild: cat $PROOFGATE_CHANGED_FILES | xargs -0 lint",
    ];
    insta::assert_snapshot!(table(&cases, |case| errors(with_keys(case))));
}

#[test]
fn a_pipeline_that_cannot_work_is_refused() {
    let cases = [
        "if: github.ref == 'main'",
        "if: {}",
        "if: { flags: [core] }",
        "if: { label: [a] }",
        "name: On ${{ pr }}",
        "name: On ${{ matrix.a }}\nmatrix: { a: [x], b: [1, 2] }",
        "matrix: { a: [x, y], exclude: [{ a: z }] }",
        "matrix: { a: [x, y], exclude: { a: x } }",
        "matrix: { a: [x], exclude: [{ a: x }] }",
        "shards: 0",
        "shards: 2\nbenchmark: { reports: [a] }",
        "outputs: [../build]",
        "outputs: ['!a']",
        "outputs: [build]\ntests: { reports: [a] }",
    ];
    let with_build = |keys: &str| {
        let build = "b: { runner: r, run: x, outputs: [out], matrix: { os: [a] } }";
        errors(with_top(&format!(
            "checks:\n  {build}\n  a: {{ runner: r, run: x, needs: [b], {keys} }}"
        )))
    };
    let with_runner = |keys: &str| {
        errors(format!(
            "version: 1\nrunners: {{ r: {keys} }}\nchecks: {{ a: {{ runner: r, run: x }} }}"
        ))
    };
    let runners = [
        "{ pool: [] }",
        "{ pool: [{ max-parallel: 1 }] }",
        "{ pool: [{ labels: [a, b] }, { labels: [b, a] }] }",
        "{ labels: a, pool: [{ labels: b }] }",
        "{ labels: a, from: { repo: a, path: ../b, pointer: c } }",
        "{ from: { repo: a/b, path: b, pointer: /c } }",
    ];
    assert_snapshot!(
        table(&cases, |case| errors(with_keys(case)))
            + &table(
                &["matrix: { os: [a, b] }", "tests: { reports: [a], base-tree: shared }"],
                with_build
            )
            + &table(&runners, with_runner)
    );
}
