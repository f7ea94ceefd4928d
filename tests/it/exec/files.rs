//! Folders and artifacts within their limits.

use std::{
    fs::File,
    io::{Cursor, Write as _},
};

use bstr::ByteSlice as _;
use proofgate::internals::{
    files::{ArtifactFiles, FolderFiles},
    model::JobFiles,
};
use zip::{ZipWriter, write::SimpleFileOptions};

use crate::support::write;

fn zip(entries: &[(&str, &str)]) -> Vec<u8> {
    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in entries {
        writer.start_file(*name, SimpleFileOptions::default()).unwrap();
        writer.write_all(text.as_bytes()).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

fn download(bytes: &[u8]) -> File {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(bytes).unwrap();
    file
}

/// An archive whose table of contents gives every entry this size.
fn claiming(size: u32, entries: &[(&str, &str)]) -> File {
    let mut bytes = zip(entries);
    for header in bytes.find_iter(b"PK\x01\x02").collect::<Vec<_>>() {
        bytes[header + 24..][..4].copy_from_slice(&size.to_le_bytes());
    }
    download(&bytes)
}

fn refusal(file: File) -> String {
    ArtifactFiles::single(file).unwrap_err().to_string()
}

#[test]
fn artifacts_are_read_by_name_and_their_paths_are_only_names() {
    let archive = zip(&[("../../escape", "1"), ("/etc/absolute", "2"), ("windows\\lit.json", "3")]);
    let downloads = vec![("run".into(), download(&archive)), ("raw.json".into(), download(b"{}"))];
    let files = ArtifactFiles::open(downloads).unwrap();

    assert_eq!(
        files.names(),
        ["raw.json", "run/../../escape", "run//etc/absolute", "run/windows/lit.json"]
    );
    for (name, bytes) in [
        ("run/../../escape", "1"),
        ("run/windows/lit.json", "3"),
        ("raw.json", "{}"),
        ("raw.json", "{}"),
    ] {
        assert_eq!(files.read(name).unwrap().bytes, bytes.as_bytes());
    }
    assert_eq!(files.read("escape").unwrap_err().cause, "is not in the artifact");
}

#[test]
fn two_entries_of_one_name_are_refused() {
    let twice = zip(&[("result.json", "fail"), ("result.jsoN", "pass")])
        .replace("result.jsoN", "result.json");
    for bytes in [twice, zip(&[("a/b", "1"), ("a\\b", "2")])] {
        assert_eq!(refusal(download(&bytes)), "the artifact: holds two entries of one name");
    }
}

#[test]
fn a_cut_or_damaged_archive_is_an_error() {
    let mut whole = zip(&[("result.json", &"result ".repeat(100))]);
    for length in 0..whole.len() {
        assert!(refusal(download(&whole[..length])).contains("is not a readable zip archive"));
    }
    whole[45] ^= 1;
    assert!(ArtifactFiles::single(download(&whole)).unwrap().read("result.json").is_err());
}

#[test]
fn sizes_past_the_limits_are_refused_without_being_read() {
    let cause = |file| ArtifactFiles::single(file).unwrap().read("a").unwrap_err().cause;
    assert_eq!(
        cause(claiming(600 << 20, &[("a", "small")])),
        "is larger than the limit of 512 MiB"
    );
    assert!(!cause(claiming(10, &[("a", &"0".repeat(1 << 20))])).is_empty());

    let large = claiming(3 << 30, &[("a", ""), ("b", ""), ("c", "")]);
    assert_eq!(refusal(large), "the artifact: expands past the limit of 8 GiB");
}

#[test]
fn too_many_entries_are_refused() {
    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    let stored = SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
    for n in 0..=200_000 {
        writer.start_file(n.to_string(), stored).unwrap();
    }
    let archive = download(&writer.finish().unwrap().into_inner());
    assert_eq!(refusal(archive), "the artifact: holds more than the limit of 200000 entries");
}

#[test]
fn nothing_leads_out_of_a_folder() {
    let root = tempfile::tempdir().unwrap();
    let folder = root.path().join("out");
    write(root.path(), &[("secret", "s"), ("out/a/report", "r")]);
    for (target, link) in [("../secret", "leak"), ("..", "up"), ("a/report", "alias")] {
        std::os::unix::fs::symlink(target, folder.join(link)).unwrap();
    }
    let files = FolderFiles::open(&folder).unwrap();

    assert_eq!(files.names(), ["a/report", "alias", "leak"]);
    assert_eq!(files.read("alias").unwrap().bytes, b"r");
    for name in ["leak", "up/secret", "../secret", root.path().join("secret").to_str().unwrap()] {
        assert_eq!(files.read(name).unwrap_err().cause, "leads outside its folder");
    }
}
