//! Finding, deleting and saving a check's declared reports.

use std::{
    collections::BTreeMap,
    fs, io,
    path::{Path, PathBuf},
    time::SystemTime,
};

use itertools::Itertools as _;
use walkdir::{DirEntry, WalkDir};

use super::{secrets::SecretMasker, tree::await_next_second};
use crate::{
    accounting::selects,
    files::slashed,
    model::{MAX_REPORT_BYTES, Pattern, Patterns},
};

/// The limit for one run. Ten rounds of two sides stay within an artifact's limit on entries.
const MAX_REPORTS: usize = 9_000;

pub struct DeclaredReports {
    patterns: Patterns,
    tree: PathBuf,
    /// Our own output, which may lie inside the tree.
    out: PathBuf,
    /// When each report of the run's earlier scripts was written. `None` before the first script.
    earlier: Option<BTreeMap<String, SystemTime>>,
}

impl DeclaredReports {
    pub fn new(patterns: Patterns, tree: &Path, out: &Path) -> Self {
        Self { patterns, tree: tree.into(), out: out.into(), earlier: None }
    }

    /// Deletes the reports before the first script, so that no earlier run, cache or committed file
    /// can speak for this run. A later script may read them, and answers only for what it writes.
    pub fn prepare(&mut self) -> io::Result<()> {
        let mut earlier = BTreeMap::new();
        for (name, path) in self.find()? {
            if self.earlier.is_none() {
                fs::remove_file(path).map_err(naming_report(&name))?;
            } else {
                earlier.insert(name, path.metadata()?.modified()?);
            }
        }
        if !earlier.is_empty() {
            await_next_second();
        }
        self.earlier = Some(earlier);
        Ok(())
    }

    /// Copies the reports below `folder`, and gives their names there.
    pub fn save(&self, folder: &Path, secrets: &SecretMasker) -> io::Result<Vec<String>> {
        let mut found = self.find()?;
        found.retain(|name, path| {
            let before = self.earlier.as_ref().and_then(|earlier| earlier.get(name));
            before.is_none_or(|before| {
                path.metadata().and_then(|it| it.modified()).ok() != Some(*before)
            })
        });
        if found.len() > MAX_REPORTS {
            return Err(io::Error::other(format!("the run left more than {MAX_REPORTS} reports")));
        }
        for (name, path) in &found {
            copy(path, &folder.join(name), secrets).map_err(naming_report(name))?;
        }
        Ok(found.into_keys().collect())
    }

    /// The reports' paths, by the name that they are saved under.
    fn find(&self) -> io::Result<BTreeMap<String, PathBuf>> {
        let mut found = BTreeMap::new();
        for pattern in self.patterns.0.iter().filter(|pattern| !pattern.is_negated()) {
            self.search(pattern, &mut found)?;
        }
        // NVBench puts the samples of `FILE.json` in `FILE.json-bin`.
        let mut samples = BTreeMap::new();
        for (name, path) in found.iter().filter(|(name, _)| name.ends_with(".json")) {
            for file in fs::read_dir(path.with_extension("json-bin")).into_iter().flatten() {
                let file = file?;
                let name = format!("{name}-bin/{}", file.file_name().to_string_lossy());
                samples.insert(portable_name(&name), file.path());
            }
        }
        found.append(&mut samples);
        Ok(found)
    }

    fn search(&self, pattern: &Pattern, found: &mut BTreeMap<String, PathBuf>) -> io::Result<()> {
        let (literal, max_depth) = search_area(pattern.as_str());
        let start = self.tree.join(literal);
        if !start.exists() {
            return Ok(());
        }
        let name_of = |entry: &DirEntry| {
            let below = entry.path().strip_prefix(&start).map(slashed).unwrap_or_default();
            let is_joined = below.is_empty() || literal.is_empty() || literal.ends_with('/');
            if is_joined { format!("{literal}{below}") } else { format!("{literal}/{below}") }
        };
        let may_hold_reports = |entry: &DirEntry| {
            let is_folder = entry.file_type().is_dir();
            if entry.file_name() == ".git" || (is_folder && self.is_our_output(entry)) {
                return false;
            }
            !is_folder
                || entry.depth() < max_depth
                || selects(&self.patterns, &(name_of(entry) + "/"))
        };
        for entry in WalkDir::new(&start).into_iter().filter_entry(may_hold_reports) {
            let entry = entry?;
            let name = name_of(&entry);
            if selects(&self.patterns, &name) && entry.path().is_file() {
                found.insert(portable_name(&name), entry.into_path());
            }
        }
        Ok(())
    }

    fn is_our_output(&self, folder: &DirEntry) -> bool {
        self.out.file_name() == Some(folder.file_name())
            && folder.path().canonicalize().is_ok_and(|path| path == self.out)
    }
}

/// Where a pattern can match: below its literal start, and at most this many levels down. A build
/// tree can hold millions of files.
pub fn search_area(pattern: &str) -> (&str, usize) {
    let Some(wildcard) = pattern.find(['*', '?', '+', '[', '\\']) else { return (pattern, 0) };
    let (literal, rest) =
        pattern.split_at(pattern[..wildcard].rfind('/').map_or(0, |slash| slash + 1));
    (literal, if rest.contains("**") { usize::MAX } else { rest.split_terminator('/').count() })
}

/// A name that stays below its folder, and that an artifact can carry.
fn portable_name(name: &str) -> String {
    let escape = |c: char| {
        let is_forbidden = c.is_control() || r#""*:<>?\|"#.contains(c);
        if is_forbidden { format!("%{:02X}", u32::from(c)) } else { c.into() }
    };
    let spell = |part: &str| match part {
        ".." => "__".to_owned(),
        _ => part.chars().map(escape).collect(),
    };
    name.split('/').filter(|part| !matches!(*part, "" | ".")).map(spell).join("/")
}

fn copy(from: &Path, to: &Path, secrets: &SecretMasker) -> io::Result<()> {
    if from.metadata()?.len() > MAX_REPORT_BYTES {
        return Err(io::Error::other(format!(
            "larger than the limit of {} MiB",
            MAX_REPORT_BYTES >> 20
        )));
    }
    to.parent().map(fs::create_dir_all).transpose()?;
    secrets.copy_masked(from, to)
}

fn naming_report(name: &str) -> impl FnOnce(io::Error) -> io::Error {
    move |error| io::Error::new(error.kind(), format!("the report {name}: {error}"))
}
