//! From a change set to a decision and its wording, without a repository.

use proofgate::internals::{
    gate,
    gate::{GateDecision, GateTrigger},
    model::{Branch, ChangeSet, ChangedPaths, CheckId, RunAllReason},
    render,
    store::records::{decode, encode},
};

use super::repo::{absent, complete};
use crate::policy::valid;

pub const POLICY: &str = "
version: 1
on:
  pull_request: { branches: [main, 'release/**'] }
  push: { branches: [main] }
runners: { hosted: { labels: [ubuntu-latest] } }
flags: { vendored: ['external/llvm/**'] }
checks:
  build: { runner: hosted, run: make, paths: ['mlir/**', 'external/**', '!external/llvm/**'] }
  lint: { runner: hosted, run: make, paths-ignore: ['docs/**', 'external/**'] }
  title: { runner: hosted, run: make }
  nightly: { runner: hosted, run: make, required: false, on: { manual: {} } }
";

fn pull_to(target: &str) -> GateTrigger {
    GateTrigger::PullRequest { target: Some(Branch::new(target)) }
}

fn push_to(branch: &str) -> GateTrigger {
    GateTrigger::Push { branch: Some(Branch::new(branch)) }
}

fn decide(policy: &str, trigger: &GateTrigger, paths: ChangedPaths) -> GateDecision {
    let change =
        ChangeSet { against: absent('a'), base: Some(absent('b')), head: absent('c'), paths };
    gate::decide(&valid(policy), trigger, &change)
}

/// Each check as `run`, `skip`, or `-` if it is not even reported.
#[track_caller]
fn check(trigger: &GateTrigger, paths: ChangedPaths, expected: &str) -> GateDecision {
    let decision = decide(POLICY, trigger, paths);
    let states = decision.checks.values().map(|scope| match (scope.is_reported(), scope.runs()) {
        (_, true) => "run",
        (true, false) => "skip",
        (false, false) => "-",
    });
    assert_eq!(states.collect::<Vec<_>>().join(" "), expected);
    decision
}

#[test]
fn one_file_in_scope_is_enough() {
    let main = pull_to("main");
    check(&main, complete(&["docs/a"]), "skip skip run -");
    check(&main, complete(&["docs/a", "tools/a"]), "skip run run -");
    check(&main, complete(&["external/llvm/a", "external/z"]), "run skip run -");
}

#[test]
fn the_event_and_the_branch_come_before_the_paths() {
    for (trigger, expected, covered) in [
        (pull_to("release/7/rc"), "run run run -", true),
        (pull_to("topic"), "skip skip skip -", false),
        (GateTrigger::PullRequest { target: None }, "run run run -", true),
        (push_to("main"), "run run run -", true),
        (push_to("release/7"), "- - - -", false),
        (GateTrigger::Push { branch: None }, "run run run -", true),
    ] {
        check(&trigger, complete(&["mlir/a"]), expected);
        check(&trigger, ChangedPaths::Doubtful(RunAllReason::ForcePush), expected);
        assert_eq!(gate::covers(&valid(POLICY), &trigger), covered);
    }
}

#[test]
fn flags_and_the_policy_follow_the_paths() {
    for (path, vendored, touches_policy) in [
        ("a", false, false),
        ("external/llvm/a", true, false),
        (".github/proofgate.yml", false, true),
    ] {
        let decision = decide(POLICY, &pull_to("main"), complete(&[path]));
        assert_eq!(
            (decision.flags["vendored"], decision.touches_policy),
            (vendored, touches_policy)
        );
    }
}

#[test]
fn every_doubt_runs_every_check_and_says_why() {
    let doubts = [
        RunAllReason::NewBranch,
        RunAllReason::ForcePush,
        RunAllReason::UnrelatedHistories,
        RunAllReason::EmptyDiff,
        RunAllReason::MovedOnTarget { path: "docs/a".into(), changed_files: 2 },
        RunAllReason::TooLarge,
        RunAllReason::Unreadable { cause: "the fetch took too long".into() },
    ];
    let cases = doubts.map(ChangedPaths::Doubtful).into_iter().chain([complete(&[])]);
    let reasons = cases.map(|paths| {
        let decision = check(&pull_to("main"), paths, "run run run -");
        assert!(decision.flags["vendored"] && decision.touches_policy);
        let reason = render::gate::reason(&decision, &CheckId::new("build"));
        format!("{:?}: {reason}", decision.changed_files)
    });
    insta::assert_snapshot!(reasons.collect::<Vec<_>>().join("\n"));
}

#[test]
fn the_evidence_shows_commits_patterns_files_and_a_command() {
    let mut paths: Vec<_> = (0..3100).map(|n| format!("external/llvm/{n}.cpp").into()).collect();
    paths.push("tools/`@team`|\t.py".into());
    let trigger = pull_to("release/$(it's)");
    let decision = decide(POLICY, &trigger, ChangedPaths::Complete(paths));
    let evidence = |id| render::gate::evidence(&decision, &CheckId::new(id), &trigger);
    insta::assert_snapshot!(["build", "lint"].map(evidence).join("\n---\n\n"));
    let words = shell_words::split(&render::gate::repeat(&decision, &trigger)).unwrap();
    assert_eq!(words.last().unwrap(), "release/$(it's)");
}

#[test]
fn a_decision_and_its_evidence_stay_small_whatever_the_names() {
    for filler in ["`", "|", "\u{1}", "\u{1F980}", "'"] {
        let long = filler.repeat(250);
        let patterns: Vec<_> =
            (0..30).map(|n| serde_json::json!(format!("{long}{n}/**")).to_string()).collect();
        let policy = POLICY.replace("'mlir/**'", &patterns.join(", "));
        let paths = (0..500).map(|n| format!("{long}0/{n}{long}").into()).collect();
        let trigger = GateTrigger::Push { branch: None };
        let decision = decide(&policy, &trigger, ChangedPaths::Complete(paths));
        let with_branch = push_to(&filler.repeat(255));
        let evidence = render::gate::evidence(&decision, &CheckId::new("build"), &with_branch);
        assert!(evidence.contains("500 of 500") && evidence.len() < 6000, "{}", evidence.len());
        let stored = encode(&decision);
        assert!(stored.len() < 40_000, "{}", stored.len());
        assert_eq!(decode::<GateDecision>(&stored).unwrap(), decision);
    }
}

#[test]
fn a_long_error_is_not_stored_whole() {
    let doubt = ChangedPaths::Doubtful(RunAllReason::Unreadable { cause: "remote: ".repeat(8000) });
    let decision = decide(POLICY, &pull_to("main"), doubt);
    assert!(encode(&decision).len() < 1000);
}

#[test]
fn a_list_with_a_trap_runs_its_check_and_says_why() {
    for (filter, changed, cause) in [
        ("paths: ['lib/*.{c,h}']", "lib/a.c", "braces are plain characters"),
        ("paths: ['api/c++/**']", "api/c++/a.h", "`+` repeats"),
        ("paths: ['docs/**', './lib/**']", "lib/a.c", "no path starts with"),
        ("paths: ['lib/']", "lib/a.c", "a folder alone"),
        ("paths: [lib]", "lib/a.c", "a folder alone"),
        ("paths: ['**/kernels']", "libs/x/kernels/k.cu", "a folder alone"),
        ("paths-ignore: ['**', '!lib/*.{c,h}']", "lib/a.c", "braces are plain characters"),
        ("on: { pull_request: { branches: [refs/heads/main] } }", "a", "without `refs/heads/`"),
    ] {
        let policy = POLICY.replace("title: {", &format!("title: {{ {filter},"));
        let decision = decide(&policy, &pull_to("main"), complete(&[changed]));
        let reason = render::gate::reason(&decision, &CheckId::new("title"));
        assert!(decision.checks["title"].runs() && reason.contains(cause), "{filter}: {reason}");
    }
    let policy = POLICY.replace("vendored: ['external/llvm/**']", "vendored: ['*.{c,h}']");
    assert!(decide(&policy, &pull_to("main"), complete(&["a.c"])).flags["vendored"]);
}
