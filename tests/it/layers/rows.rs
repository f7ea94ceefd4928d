//! The layers of `docs/architecture.md`, read from its table and held against the source.

use std::{collections::BTreeMap, sync::LazyLock};

use itertools::Itertools as _;
use regex::Regex;

use super::sources;

/// Rows up to this one have no I/O and no clock.
const LAST_PURE_ROW: usize = 11;

/// These modules move data in and out, and leave all wording to their callers.
const WITHOUT_RENDER: [&str; 4] = ["store", "github", "git", "files"];

static IMPURE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"\b(fs|net|process|env|tokio|sqlx|git2|octocrab|reqwest|rand|tracing)::|\b(Timestamp|Instant|SystemTime|ZonedDateTime)::now|\be?println!",
    )
    .unwrap()
});

fn rows() -> BTreeMap<String, usize> {
    let page = include_str!("../../../docs/architecture.md");
    let row = Regex::new(r"(?m)^\| (\d+) \| ([^|]+) \|").unwrap();
    let name = Regex::new(r"\w+").unwrap();
    let modules = |row: regex::Captures<'_>| -> Vec<(String, usize)> {
        name.find_iter(&row[2])
            .map(|name| (name.as_str().into(), row[1].parse().unwrap()))
            .collect()
    };
    row.captures_iter(page).flat_map(modules).collect()
}

/// The top-level modules that a file names, through `crate::` or by climbing out with `super::`.
fn imports(code: &str, depth: usize) -> Vec<String> {
    static ROOT: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\bcrate::|\b(?:super::)+").unwrap());
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\w+|[{},]").unwrap());
    let reaches_root = |path: &str| path == "crate::" || path.matches("super").count() == depth;
    let mut names = Vec::new();
    for found in ROOT.find_iter(code).filter(|found| reaches_root(found.as_str())) {
        let mut nesting = 0;
        let mut starts_a_path = true;
        for token in TOKEN.find_iter(&code[found.end()..]).map(|token| token.as_str()) {
            match token {
                "{" => nesting += 1,
                "}" => nesting -= 1,
                "," => starts_a_path = nesting == 1,
                name if std::mem::take(&mut starts_a_path) => names.push(name.into()),
                _ => {}
            }
            if nesting == 0 {
                break;
            }
        }
    }
    names
}

fn violations(rows: &BTreeMap<String, usize>, file: &str, source: &str) -> Vec<String> {
    let module = file.split(['/', '.']).next().unwrap();
    let Some(&row) = rows.get(module) else { return vec![format!("{file} is in no layer")] };
    let code = source.lines().filter(|line| !line.trim_start().starts_with("//")).join("\n");
    let depth = file.trim_end_matches("/mod.rs").split('/').count();
    let is_forbidden = |name: &String| {
        let is_upward = rows.get(name).is_none_or(|imported| *imported >= row);
        (name != module && is_upward) || (name == "render" && WITHOUT_RENDER.contains(&module))
    };
    let mut used = imports(&code, depth).into_iter().filter(is_forbidden).collect_vec();
    if row <= LAST_PURE_ROW
        && let Some(impure) = IMPURE.find(&code)
    {
        used.push(impure.as_str().into());
    }
    if module != "platform" && (code.contains("cfg(") || code.contains("cfg!(")) {
        used.push("cfg".into());
    }
    used.iter().map(|name| format!("{file} uses {name}")).collect()
}

#[test]
fn a_module_imports_only_from_earlier_rows_and_the_core_is_pure() {
    let rows = rows();
    let found =
        sources().iter().flat_map(|(file, text)| violations(&rows, file, text)).collect_vec();
    assert_eq!(found, [""; 0]);
}

#[test]
fn the_check_notices_each_kind_of_violation() {
    for (file, source, expected) in [
        ("gate/a.rs", "use crate::{model::{Sha, store}, policy::Policy};", None),
        ("gate/a.rs", "use crate::{model::{Sha, Side}, plan::Job};", Some("gate/a.rs uses plan")),
        ("gate/a.rs", "fn f() { crate::judge::run() }", Some("gate/a.rs uses judge")),
        ("gate/mod.rs", "use super::render;", Some("gate/mod.rs uses render")),
        ("plan/a.rs", "let now = Timestamp::now();", Some("plan/a.rs uses Timestamp::now")),
        ("plan/a.rs", "std::fs::read(path)", Some("plan/a.rs uses fs::")),
        ("git/a.rs", "if cfg!(windows) {}", Some("git/a.rs uses cfg")),
        ("store/a.rs", "use crate::{model::Sha, render::x};", Some("store/a.rs uses render")),
        ("github/a.rs", "fn f() { crate::render::x() }", Some("github/a.rs uses render")),
        ("git/a/b.rs", "use super::super::super::render;", Some("git/a/b.rs uses render")),
        ("files/mod.rs", "use crate::render;", Some("files/mod.rs uses render")),
        ("engine/a.rs", "use crate::render;", None),
        ("platform.rs", "#[cfg(unix)] fn f() {}", None),
        ("misc.rs", "", Some("misc.rs is in no layer")),
    ] {
        assert_eq!(violations(&rows(), file, source), Vec::from_iter(expected), "{source}");
    }
}
