//! Short names for result files, which stay the same when a side keeps its files elsewhere or
//! calls them otherwise.

use std::{borrow::Cow, collections::HashSet, iter::zip};

use itertools::Itertools as _;

/// The series' name, led by its file's label if other files use the name too.
pub fn qualify<'a>(name: &'a str, label: &str, shared: &HashSet<&str>) -> Cow<'a, str> {
    if shared.contains(name) { format!("{label}: {name}").into() } else { name.into() }
}

/// A label for each path of each round: the end of the path if that recurs in every
/// round (`base/T.json`, `test/T.json`), else what sets it apart from the rest of its round
/// (`T_ref.json`, `T_cmp.json`).
pub fn files(rounds: &[Vec<&str>]) -> Vec<Vec<String>> {
    let depth = rounds.iter().map(|paths| distinct_depth(paths)).max().unwrap_or(1);
    let tails: Vec<Vec<String>> =
        rounds.iter().map(|paths| paths.iter().map(|path| tail(path, depth)).collect()).collect();
    let cores: Vec<Vec<String>> = rounds.iter().map(|paths| cores(paths)).collect();
    if in_every_round(&cores) > in_every_round(&tails) { cores } else { tails }
}

/// How many trailing parts it takes to tell the paths apart.
fn distinct_depth(paths: &[&str]) -> usize {
    let reversed = paths.iter().map(|path| path.rsplit('/').collect_vec()).sorted();
    let shared =
        reversed.tuple_windows().map(|(a, b)| zip(a, b).take_while(|(a, b)| a == b).count());
    shared.max().unwrap_or(0) + 1
}

fn tail(path: &str, depth: usize) -> String {
    path.rmatch_indices('/').nth(depth - 1).map_or(path, |(at, _)| &path[at + 1..]).into()
}

/// The paths without the words that all of them have.
fn cores(paths: &[&str]) -> Vec<String> {
    let words = |path| str::split(path, ['/', '_', '-', '.']);
    let common = paths
        .iter()
        .map(|path| words(path).collect::<HashSet<_>>())
        .reduce(|common, next| &common & &next)
        .unwrap_or_default();
    let cores: Vec<String> = paths
        .iter()
        .map(|path| words(path).filter(|word| !common.contains(word)).join("."))
        .collect();
    if cores.iter().all_unique() { cores } else { paths.iter().map(|&path| path.into()).collect() }
}

/// How many labels all rounds have.
fn in_every_round(labels: &[Vec<String>]) -> usize {
    let sets = labels.iter().map(|labels| labels.iter().collect::<HashSet<_>>());
    sets.reduce(|common, next| &common & &next).map_or(0, |common| common.len())
}

/// The name that a file has for a series that is numbered among its namesakes.
pub fn without_number(name: &str) -> &str {
    let numbered = name.rsplit_once(" #").filter(|(_, number)| number.parse::<u32>().is_ok());
    numbered.map_or(name, |(name, _)| name)
}

/// What a tool's filter knows these series by. `None` if a name may have a file's label, which a
/// run without the other files would not give it, or cannot be listed.
pub fn names_in_files(names: &[String]) -> Option<Vec<String>> {
    let in_file = |name: &String| {
        let is_plain = !name.contains(": ") && !name.contains(['\r', '\n']);
        is_plain.then(|| without_number(name).to_owned())
    };
    names.iter().map(in_file).collect()
}
