use proofgate::internals::{policy::limits::*, store::records::encode};

use super::{errors, valid, with_keys, with_top};

fn numbered(count: usize, item: impl Fn(usize) -> String) -> String {
    (0..count).map(item).collect::<Vec<_>>().join(", ")
}

fn checks(count: usize, keys: &str) -> String {
    let checks = numbered(count, |n| format!("c{n}: {{ runner: r, run: x, {keys} }}"));
    with_top(&format!("checks: {{ {checks} }}"))
}

fn axis(count: usize) -> String {
    format!("[{}]", numbered(count, |n| n.to_string()))
}

#[track_caller]
fn check(limit: usize, cause: &str, policy: impl Fn(usize) -> String) {
    valid(&policy(limit));
    refused(&policy(limit + 1), cause);
}

#[track_caller]
fn refused(policy: &str, cause: &str) {
    let found = errors(policy);
    assert!(found.len() == 1 && found[0].message.contains(cause), "{found:#?}");
}

#[test]
fn each_limit_can_be_reached_and_not_passed() {
    check(MAX_POLICY_BYTES, "larger than 512 KiB", |n| {
        let start = with_keys("") + "#";
        format!("{start}{}", "x".repeat(n - start.len()))
    });
    check(MAX_CHECKS, "at most 256 checks", |n| checks(n, ""));
    check(MAX_CELLS, "at most 256 cells", |n| with_keys(&format!("matrix: {{ a: {} }}", axis(n))));
    check(MAX_TOTAL_CELLS / 10, "cells in all", |n| {
        checks(n, &format!("matrix: {{ a: {} }}", axis(10)))
    });
    check(MAX_NAME_BYTES, "at most 200 bytes", |n| with_keys(&format!("name: {}", "x".repeat(n))));
    check(MAX_SCRIPT_BYTES - 4, "exceed 32 KiB", |n| {
        with_keys(&format!("build: {}", "x".repeat(n)))
    });
    check(MAX_PATTERNS, "at most 2000 patterns", |n| with_keys(&format!("paths: {}", axis(n))));
    check(MAX_WORKFLOW_INPUTS, "at most 25 inputs", |n| {
        let inputs = numbered(n, |n| format!("i{n}: '${{{{ head.sha }}}}'"));
        with_top(&format!(
            "checks: {{ a: {{ workflow: {{ file: w.yml, inputs: {{ {inputs} }} }} }} }}"
        ))
    });
}

#[test]
fn what_would_explode_is_refused_before_it_is_built() {
    let axes = numbered(MAX_AXES, |n| format!("a{n}: {}", axis(100)));
    refused(&with_keys(&format!("matrix: {{ {axes} }}")), "at most 256 cells");
    refused(&with_keys(&format!("paths: {}{}", "[".repeat(10_000), "]".repeat(10_000))), "nested");

    refused(&with_keys(&format!("paths: {}", "x".repeat(MAX_PATTERN_BYTES + 1))), "96 KiB in all");

    let level = |n: usize| format!("l{}: &l{0} [{}]\n", n + 1, numbered(9, |_| format!("*l{n}")));
    let laughs: String = (0..20).map(level).collect();
    refused(&format!("version: 1\nl0: &l0 x\n{laughs}"), "aliases expanded");
    let copies = numbered(1000, |_| "*big".into());
    refused(
        &with_keys(&format!("name: &big {}\npaths: [{copies}]", "x".repeat(100_000))),
        "aliases expanded",
    );
}

#[test]
fn stored_errors_stay_few_and_short() {
    let found = errors(with_keys(&format!("paths: [{}]", numbered(300, |n| format!("+{n:0900}")))));
    assert_eq!(found.len(), MAX_DIAGNOSTICS);
    assert!(encode(&found).len() < 64 * 1024);
}
