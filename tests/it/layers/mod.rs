//! Rules for the shape of the source, each with a table that shows that it can fail.

mod cycles;
mod modules;
mod rows;
mod type_names;

use crate::support::{files_below, project, read};

/// Each file's path below `src`, with its text. The crate roots and the exports for tests are left out.
fn sources() -> Vec<(String, String)> {
    let src = project("src");
    let mut sources = Vec::new();
    for path in files_below(&src) {
        let file = path.strip_prefix(&src).unwrap().to_str().unwrap();
        if file.ends_with(".rs") && !["lib.rs", "main.rs", "internals.rs"].contains(&file) {
            sources.push((file.into(), read(&path)));
        }
    }
    sources
}
