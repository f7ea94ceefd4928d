//! Finding the file in the repository that a compiler's path stands for.

use std::path::Path;

use bstr::{BString, ByteSlice as _};
use itertools::Itertools as _;

/// `printed` is absolute, or starts from a folder that the log does not name. `paths` are the files
/// of the checkout at `root`. One that fits several of them gets none.
pub fn source_of(printed: &str, root: &Path, paths: &[BString]) -> Option<String> {
    let paths = paths.iter().filter_map(|path| path.to_str().ok());
    let is_absolute = printed.starts_with(['/', '\\']) || printed.get(1..2) == Some(":");
    let printed = normalised(printed);
    if is_absolute {
        let root = normalised(&root.to_string_lossy()) + "/";
        // Windows spells a drive in either case.
        let (start, below) = printed.split_at_checked(root.len())?;
        let is_ours = start.eq_ignore_ascii_case(&root) && paths.clone().any(|path| path == below);
        return is_ours.then(|| below.into());
    }
    if paths.clone().any(|path| path == printed) {
        return Some(printed);
    }
    let ending = format!("/{printed}");
    paths.filter(|path| path.ends_with(&ending)).exactly_one().ok().map(Into::into)
}

/// Without `.` and `..`, and with no `/` at the start.
fn normalised(path: &str) -> String {
    let mut parts = Vec::new();
    for part in path.split(['/', '\\']) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}
