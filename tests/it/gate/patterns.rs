use proofgate::internals::model::{Pattern, PatternFilter, Patterns};

use crate::support;

#[track_caller]
fn check(patterns: &[&str], matching: &[&str], others: &[&str]) {
    let parsed = Patterns::parse(patterns).unwrap();
    for name in matching {
        assert!(parsed.matches(name.as_bytes()), "{patterns:?} should match {name:?}");
    }
    for name in others {
        assert!(!parsed.matches(name.as_bytes()), "{patterns:?} should not match {name:?}");
    }
}

#[test]
fn a_pattern_covers_the_whole_path() {
    check(&["lib"], &["lib"], &["lib/a.c", "x/lib", "libs", "Lib"]);
    check(&["a.c"], &["a.c"], &["abc", "a.c\n"]);
}

#[test]
fn one_star_stays_in_its_folder() {
    check(&["lib/*.td"], &["lib/Ops.td", "lib/.td"], &["lib/IR/Ops.td", "lib/Ops.tdx"]);
    check(&["*"], &[".clang-tidy", "tab\tand\nnewline"], &["lib/a"]);
    check(&["ab*ba"], &["abba", "ab-ba"], &["aba"]);
}

#[test]
fn two_stars_cross_folders() {
    check(&["lib/**"], &["lib/a", "lib/IR/b\nc"], &["lib", "library/a"]);
    check(&["**.cu"], &["k.cu", "a/b/k.cu"], &["k.cuh"]);
    check(&["**/BUILD"], &["BUILD", "a/b/BUILD"], &["REBUILD", "a/REBUILD"]);
    check(&["a/**/**/z"], &["a/z", "a/b/c/z"], &["az", "a/bz"]);
    check(&["a**/z"], &["a/z", "ab/c/z"], &["az"]);
}

#[test]
fn question_mark_and_plus_repeat_the_character_before() {
    check(&["*.cuh?"], &["k.cu", "k.cuh"], &["k.cux", "k.cuhh"]);
    check(&["café?"], &["caf", "café"], &["cafe"]);
    check(&["gfx[0-9]+"], &["gfx9", "gfx1100"], &["gfx", "gfx90a"]);
    check(&["c++/**"], &["c/a", "cc/a"], &["c++/a"]);
    check(&["ab+?c", "xy?+z"], &["ac", "abbc", "xz", "xyyz"], &["ab+c"]);
}

#[test]
fn other_characters_are_themselves() {
    check(&[r"c\+\+/**"], &["c++/a"], &["cc/a"]);
    check(&[r"\!a", r"\*", r"\[id]"], &["!a", "*", "[id]"], &["a", "i"]);
    check(&["{a,b}.(c|h)$^"], &["{a,b}.(c|h)$^"], &["a.c"]);
}

#[test]
fn the_last_pattern_that_covers_a_path_decides() {
    let patterns = ["vendor/**", "!vendor/llvm/**", "vendor/llvm/PIN"];
    check(&patterns, &["vendor/a", "vendor/llvm/PIN"], &["vendor/llvm/a", "src/a"]);
    check(&["!a"], &[], &["a", "b"]);
}

#[test]
fn names_need_not_be_text() {
    let patterns = Patterns::parse(&["lib/*.c"]).unwrap();
    assert!(patterns.matches(b"lib/caf\xe9.c"));
    assert!(PatternFilter::Everything.admits(b"\xff"));
    assert!(!PatternFilter::Except(patterns).admits(b"lib/\xff.c"));
}

#[test]
fn a_malformed_pattern_names_its_fault() {
    let faults = ["", "!", "?a", "*+", "a[b", "[]", "[!a]", "[z-a]", "[A-z]", r"a\"]
        .map(|source| format!("{source:5} {}", source.parse::<Pattern>().unwrap_err()));
    insta::assert_snapshot!(faults.join("\n"));
}

#[test]
#[ignore = "needs ../shared"]
fn githubs_own_examples_hold() {
    let table = std::fs::read_to_string(support::shared("github/path-patterns.tsv")).unwrap();
    let rows: Vec<Vec<&str>> = table.lines().skip(1).map(|row| row.split('\t').collect()).collect();
    assert!(rows.len() > 100);
    for row in rows {
        let patterns: Patterns = serde_json::from_str(row[0]).unwrap();
        assert_eq!(patterns.matches(row[1].as_bytes()), row[2] == "match", "{row:?}");
    }
}
