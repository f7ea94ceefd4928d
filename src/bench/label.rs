//! Short names for result files, which stay the same when a side keeps its files elsewhere or
//! calls them otherwise.

use std::{borrow::Cow, collections::HashSet};

use super::BenchRound;

/// The series' name, led by its file's label if other files use the name too.
pub fn qualify<'a>(name: &'a str, label: &str, shared: &HashSet<&str>) -> Cow<'a, str> {
    match shared.contains(name) {
        true => format!("{label}: {name}").into(),
        false => name.into(),
    }
}

/// A label for each file of each round: the end of its path if that finds its like in every
/// round (`base/T.json`, `test/T.json`), else what sets it apart from the rest of its round
/// (`T_ref.json`, `T_cmp.json`).
pub fn files(rounds: &[&BenchRound]) -> Vec<Vec<String>> {
    let paths: Vec<Vec<&str>> = rounds
        .iter()
        .map(|round| round.reports.iter().map(|report| report.path.as_str()).collect())
        .collect();
    let depth = paths.iter().map(|paths| distinct_depth(paths)).max().unwrap_or(1);
    let tails: Vec<Vec<String>> =
        paths.iter().map(|paths| paths.iter().map(|path| tail(path, depth)).collect()).collect();
    let cores: Vec<Vec<String>> = paths.iter().map(|paths| cores(paths)).collect();
    if in_every_round(&cores) > in_every_round(&tails) { cores } else { tails }
}

/// How many trailing parts it takes to tell the paths apart.
fn distinct_depth(paths: &[&str]) -> usize {
    let mut reversed: Vec<Vec<&str>> =
        paths.iter().map(|path| path.rsplit('/').collect()).collect();
    reversed.sort();
    let shared = reversed.windows(2).map(|two| common_length(two[0].iter(), two[1].iter()));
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
        .map(|path| words(path).filter(|word| !common.contains(word)).collect::<Vec<_>>().join("."))
        .collect();
    match cores.iter().collect::<HashSet<_>>().len() == paths.len() {
        true => cores,
        false => paths.iter().map(|&path| path.into()).collect(),
    }
}

fn in_every_round(labels: &[Vec<String>]) -> usize {
    let sets = labels.iter().map(|labels| labels.iter().collect::<HashSet<_>>());
    sets.reduce(|common, next| &common & &next).map_or(0, |common| common.len())
}

fn common_length<T: PartialEq>(a: impl Iterator<Item = T>, b: impl Iterator<Item = T>) -> usize {
    a.zip(b).take_while(|(a, b)| a == b).count()
}
