//! Reading a policy, and the commands that work on one.

mod commands;
mod errors;
mod limits;
mod shapes;
mod shipped;
mod warnings;
mod workflows;

use proofgate::internals::policy::{self, Check, Diagnostic, Policy};

const TOP: &str = "version: 1\nrunners: { r: { labels: x }, bare: }\n";

/// A policy with the runners `r` and `bare`, whose next line is line 3.
fn with_top(rest: &str) -> String {
    format!("{TOP}{rest}\n")
}

/// A policy whose check `a` runs a script, and has these keys from line 7 on.
fn with_keys(keys: &str) -> String {
    let keys = keys.replace('\n', "\n    ");
    with_top(&format!("checks:\n  a:\n    runner: r\n    run: make\n    {keys}"))
}

/// A policy whose check `a` dispatches `w.yml`, and has these keys from line 6 on.
fn with_workflow(keys: &str) -> String {
    let workflow = "{ file: w.yml, inputs: { id: '${{ id }}', head: '${{ head.sha }}' } }";
    let keys = keys.replace('\n', "\n    ");
    with_top(&format!("checks:\n  a:\n    workflow: {workflow}\n    {keys}"))
}

#[track_caller]
pub fn valid(text: &str) -> Policy {
    policy::parse(text.as_bytes()).unwrap_or_else(|invalid| panic!("{invalid:#?}")).policy
}

#[track_caller]
fn only_check(text: &str) -> Check {
    valid(text).checks["a"].clone()
}

#[track_caller]
fn errors(text: impl AsRef<[u8]>) -> Vec<Diagnostic> {
    match policy::parse(text.as_ref()) {
        Ok(_) => panic!("accepted:\n{}", String::from_utf8_lossy(text.as_ref())),
        Err(invalid) => invalid.errors,
    }
}

/// Each diagnostic with the text that it points at.
fn lines(diagnostics: &[Diagnostic]) -> String {
    let line = |d: &Diagnostic| {
        let at: String = d.source_line.chars().skip(d.column as usize - 1).take(16).collect();
        let hint = d.hint.as_ref().map_or_else(String::new, |hint| format!("\n    {hint}"));
        format!("  {}:{} «{at}» {}{hint}\n", d.line, d.column, d.message)
    };
    diagnostics.iter().map(line).collect()
}

/// For a snapshot: each case, and under it what is said of it.
fn table(cases: &[&str], find: impl Fn(&str) -> Vec<Diagnostic>) -> String {
    cases
        .iter()
        .map(|case| format!("{}\n{}", case.replace('\n', " ⏎ "), lines(&find(case))))
        .collect()
}
