//! Finds the file in the repository that a test's name stands for.

use std::collections::BTreeMap;

use bstr::{BString, ByteSlice as _};
use itertools::Itertools as _;

/// Understands lit's and pytest's names. A name that fits several files equally well gets none.
pub fn find_sources(
    names: impl IntoIterator<Item = impl AsRef<str>>,
    repo_paths: &[BString],
) -> BTreeMap<String, String> {
    let paths = repo_paths.iter().filter_map(|path| path.to_str().ok());
    let by_file_name = paths.into_group_map_by(|&path| file_name(path));
    let find =
        |suite: &str, tail: &str| best_match(by_file_name.get(file_name(tail))?, suite, tail);
    let source = |name: &str| match name.split_once(" :: ") {
        Some((suite, path)) => find(suite, path),
        None => module_paths(name.split_once("::")?.0).find_map(|path| find("", &path)),
    };
    let sources = names.into_iter().filter_map(|name| {
        source(name.as_ref()).map(|path| (name.as_ref().to_owned(), path.to_owned()))
    });
    sources.collect()
}

fn file_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

/// `a.b.C` is a class in `a/b.py`, unless there is an `a/b/C.py`.
fn module_paths(class: &str) -> impl Iterator<Item = String> {
    const MAX_NESTED_CLASSES: usize = 8;
    std::iter::successors(Some(class), |rest| Some(rest.rsplit_once('.')?.0))
        .take(MAX_NESTED_CLASSES)
        .map(|module| format!("{}.py", module.replace('.', "/")))
}

fn best_match<'a>(paths: &[&'a str], suite: &str, tail: &str) -> Option<&'a str> {
    let rank = |path: &'a str| {
        let root = path.strip_suffix(tail).filter(|it| it.is_empty() || it.ends_with('/'))?;
        let is_test_root = matches!(file_name(root.trim_end_matches('/')), "" | "test" | "tests");
        let names_suite = root.split('/').any(|folder| folder.eq_ignore_ascii_case(suite));
        Some(((is_test_root, names_suite), path))
    };
    let best = paths.iter().copied().filter_map(rank).max_set_by_key(|&(rank, _)| rank);
    let [(_, path)] = best[..] else { return None };
    Some(path)
}
