use insta::assert_snapshot;
use proofgate::internals::{
    model::GitHubProduct,
    policy::{Diagnostic, workflow_warnings},
};

use super::{table, valid, with_workflow};

const SOUND: &str = "\
run-name: Suite ${{ inputs.id }}
on: { workflow_dispatch: { inputs: { id: { required: true }, head: } } }
cache-mode: read
jobs:
  j:
    runs-on: x
";

/// A case is `OLD => NEW`, or keys to add to the job.
fn warnings(check_keys: &str, case: &str) -> Vec<Diagnostic> {
    let workflow = match case.split_once(" => ") {
        Some((old, new)) => SOUND.replace(old, new),
        None => format!("{SOUND}    {}\n", case.replace('\n', "\n    ")),
    };
    workflow_warnings(
        &valid(&with_workflow(check_keys)),
        "w.yml",
        workflow.as_bytes(),
        GitHubProduct::Cloud,
    )
}

const UNSAFE: [&str; 7] = [
    "env: { KEY: '${{ secrets.KEY }}' }",
    "env: { ALL: '${{ toJSON(secrets) }}' }",
    "secrets: inherit",
    "permissions: { id-token: write }",
    "permissions: write-all",
    "cache-mode: write",
    "cache-mode: read => name: x",
];

#[test]
fn what_breaks_under_dispatch_gets_a_warning() {
    let cases = [
        "workflow_dispatch => workflow_call",
        "{ workflow_dispatch: { inputs: { id: { required: true }, head: } } } => [push, workflow_dispatch]",
        "head: => haed:",
        "head: => head: , gpu: { required: true }",
        "run-name => name",
        "inputs.id => inputs.head",
        "concurrency: ci-${{ github.ref }}",
        "concurrency: { group: perf, cancel-in-progress: false }",
        "if: github.event_name == 'pull_request'",
        "steps:\n- run: git diff ${{ github.event.pull_request.base.sha }}",
        "steps: [",
    ];
    assert_snapshot!(table(&cases, |case| warnings("", case)));
}

#[test]
fn what_a_pull_requests_code_could_abuse_gets_a_warning() {
    assert_snapshot!(table(&UNSAFE, |case| warnings("", case)));
    for case in UNSAFE {
        assert_eq!(warnings("on: push", case), [], "no pull request's code runs: {case}");
    }
}

#[test]
fn a_sound_workflow_gets_none() {
    let cases = [
        "",
        "head: => head: , gpu: { required: true, default: a }",
        "concurrency: ci-${{ github.ref }}-${{ inputs.head }}",
        "concurrency: ${{ github.head_ref || github.run_id }}",
        "if: github.event_name != 'workflow_dispatch'",
        "env: { SHA: '${{ inputs.head || github.event.pull_request.head.sha }}' }",
        "env: { TOKEN: '${{ secrets.GITHUB_TOKEN }}' } # not ${{ secrets.KEY }}",
        "steps: [{ run: cat secrets.txt }]",
        "permissions: { id-token: none, contents: read }",
    ];
    for case in cases {
        assert_eq!(warnings("", case), [], "{case}");
    }
    assert_eq!(
        workflow_warnings(
            &valid(&with_workflow("")),
            "other.yml",
            b"on: push",
            GitHubProduct::Cloud
        ),
        []
    );
}
