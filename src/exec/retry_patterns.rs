//! The names of some tests, as a pattern in each tool's own syntax.

use itertools::Itertools as _;

/// A regular expression that matches no test's name.
const NOTHING: &str = "^$";

/// A Python expression with no `'` in it, so that `LIT_OPTS` can quote it.
pub fn for_lit(names: &[String]) -> String {
    let names = names.iter().filter(|name| name.contains(" :: "));
    let tests = names.clone().map(|name| lit_literal(name));
    // lit filters a GoogleTest program by its parts, `PROGRAM/3/10`, and reports `PROGRAM/Suite/Name`.
    // A typed or parameterised test has up to two more slashes.
    let programs =
        names.flat_map(|name| name.rmatch_indices('/').skip(1).take(3).map(|(at, _)| &name[..at]));
    let programs = programs.unique().map(|program| lit_literal(program) + r"/\d+/\d+");
    any_of(tests.chain(programs))
}

/// lit's JUnit writes `_` for a dot in a folder, and `-` for one in a suite.
fn lit_literal(name: &str) -> String {
    let spell = |c: char| match c {
        '_' | '-' | '\'' => ".".into(),
        _ => literal(c),
    };
    name.chars().map(spell).collect()
}

/// CMake's expressions work on bytes. What stands for an address in a name matches anything.
pub fn for_ctest(names: &[String]) -> String {
    let spell = |c: char| if c.is_ascii() { literal(c) } else { c.into() };
    any_of(names.iter().map(|name| match name.split_once("ADDRESS") {
        Some((start, _)) => start.chars().map(spell).collect::<String>() + ".*",
        None => name.chars().map(spell).collect(),
    }))
}

/// GoogleTest has no escapes, so `?` stands for each byte that may mean something to it.
pub fn for_gtest(names: &[String]) -> String {
    let spell = |byte: u8| match byte {
        b'_' | b'.' | b'/' => char::from(byte),
        _ if byte.is_ascii_alphanumeric() => char::from(byte),
        _ => '?',
    };
    names.iter().map(|name| name.bytes().map(spell).collect::<String>()).join(":")
}

fn any_of(mut alternatives: impl Iterator<Item = String>) -> String {
    match alternatives.join("|") {
        all if all.is_empty() => NOTHING.into(),
        all => format!("^({all})$"),
    }
}

fn literal(c: char) -> String {
    if r"\.+*?()|[]{}^$".contains(c) {
        return format!(r"\{c}");
    }
    if c == ' ' || c.is_ascii_graphic() { c.into() } else { ".".into() }
}
