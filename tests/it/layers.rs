//! The layers of `docs/architecture.md`, read from its table and held against the source.

use std::{collections::BTreeMap, sync::LazyLock};

use regex::Regex;

use crate::support::{files_below, project, read};

/// Rows up to this one have no I/O and no clock.
const LAST_PURE_ROW: usize = 11;

static IMPURE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"\b(fs|net|process|env|tokio|sqlx|git2|octocrab|rand|tracing)::|\b(Timestamp|Instant|SystemTime|ZonedDateTime)::now|\be?println!",
    )
    .unwrap()
});

fn rows() -> BTreeMap<String, usize> {
    let page = include_str!("../../docs/architecture.md");
    let (row, name) =
        (Regex::new(r"(?m)^\| (\d+) \| ([^|]+) \|").unwrap(), Regex::new(r"\w+").unwrap());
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
        let (mut nesting, mut starts_a_path) = (0, true);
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
    let code: String = source.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
    let depth = file.trim_end_matches("/mod.rs").split('/').count();
    let upward = imports(&code, depth)
        .into_iter()
        .filter(|name| name != module && rows.get(name).is_none_or(|imported| *imported >= row));
    let impure = (row <= LAST_PURE_ROW).then(|| IMPURE.find(&code)).flatten();
    let impure = impure.map(|found| found.as_str().to_owned());
    let is_conditional =
        module != "platform" && ["cfg(", "cfg!("].iter().any(|it| code.contains(it));
    let conditional = is_conditional.then(|| "cfg".into());
    upward.chain(impure).chain(conditional).map(|name| format!("{file} uses {name}")).collect()
}

#[test]
fn a_module_imports_only_from_earlier_rows_and_the_core_is_pure() {
    let (rows, src) = (rows(), project("src"));
    let mut found = Vec::new();
    for path in files_below(&src) {
        let file = path.strip_prefix(&src).unwrap().to_str().unwrap();
        if file.ends_with(".rs") && !["lib.rs", "main.rs"].contains(&file) {
            found.extend(violations(&rows, file, &read(&path)));
        }
    }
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
        ("platform.rs", "#[cfg(unix)] fn f() {}", None),
        ("misc.rs", "", Some("misc.rs is in no layer")),
    ] {
        assert_eq!(violations(&rows(), file, source), Vec::from_iter(expected), "{source}");
    }
}
