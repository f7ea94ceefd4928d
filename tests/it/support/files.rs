//! The project's own files, and those that a test writes.

use std::{
    fs,
    path::{Path, PathBuf},
};

/// A path in the checkout.
pub fn project(path: impl AsRef<Path>) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// A path in the reference material that lies beside the checkout. Only ignored tests use it.
pub fn shared(path: &str) -> PathBuf {
    let path = project("../shared").join(path);
    assert!(path.exists(), "this test needs {}", path.display());
    path
}

/// A text file, with Unix line ends. A relative path is one in the checkout.
pub fn read(path: impl AsRef<Path>) -> String {
    fs::read_to_string(project(path)).unwrap().replace("\r\n", "\n")
}

/// A page's fenced blocks in one language.
pub fn blocks(page: impl AsRef<Path>, language: &str) -> Vec<String> {
    let (text, opening) = (read(page), format!("{language}\n"));
    text.split("```").filter_map(|part| part.strip_prefix(&opening)).map(Into::into).collect()
}

/// Writes the files, and the folders on the way to them.
pub fn write(folder: &Path, files: &[(&str, &str)]) {
    for (name, text) in files {
        let path = folder.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
}

/// At any depth, in the order of their names.
pub fn files_below(folder: &Path) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter();
    entries.map(|entry| entry.unwrap().into_path()).filter(|path| path.is_file()).collect()
}

/// As PowerShell saves it, with a byte order mark.
pub fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}
