//! Merging one file as git would.

use git2::MergeFileInput;

/// `None` if the two edits conflict.
pub fn merge_text(ancestor: &[u8], ours: &[u8], theirs: &[u8]) -> Option<Vec<u8>> {
    let [ancestor, ours, theirs] = [ancestor, ours, theirs].map(|content| {
        let mut input = MergeFileInput::new();
        input.content(content);
        input
    });
    let merged = git2::merge_file(&ancestor, &ours, &theirs, None).ok()?;
    merged.is_automergeable().then(|| merged.content().to_vec())
}
