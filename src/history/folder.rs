//! Reading a results folder as Slang keeps it: `daily/LABEL` and `releases/TAG`, each with a
//! `results.json`, and with or without `meta.json`, `index.json` and `runner.json`.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use jiff::{Timestamp, civil::Date, tz::TimeZone};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::Value;

use super::{HistoryPoint, MaintainerNote, PointKind, UndoneDecision};
use crate::{
    bench::{BenchRound, read_round},
    model::{FileError, JobFiles, MachineName, ReportFile, json},
};

pub const RESULTS: &str = "results.json";
pub const META: &str = "meta.json";
pub const INDEX: &str = "index.json";
pub const RUNNER: &str = "runner.json";
pub const TRACKING: &str = "tracking/tracking.json";

/// The machine of points that name none.
pub const UNSTATED: &str = "unstated";

/// `meta.json`. Slang's tools know all but `excluded`, `accepted` and `undone`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct PointMeta {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub date: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub runner: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub corpus_sha: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub commit_time: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub excluded: Option<MaintainerNote>,
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub accepted: IndexMap<String, MaintainerNote>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub undone: Vec<UndoneDecision>,
    #[serde(flatten)]
    pub rest: IndexMap<String, Value>,
}

/// A row of `index.json`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ReleaseIndexEntry {
    pub tag: String,
    #[serde(default)]
    pub date: Option<String>,
    #[serde(flatten)]
    pub rest: IndexMap<String, Value>,
}

#[derive(Debug, Clone)]
pub struct FolderPoint {
    /// `daily/LABEL` or `releases/TAG`.
    pub path: String,
    pub point: HistoryPoint,
    pub date: Option<Date>,
    pub machine: MachineName,
    pub series: String,
    pub meta: PointMeta,
    pub release: Option<ReleaseIndexEntry>,
    /// Why the point's `meta.json` cannot be read.
    meta_error: Option<String>,
}

/// A point or a file that could not be read. The rest is used without it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct UnreadablePath {
    pub path: String,
    pub cause: String,
}

#[derive(Debug, Clone)]
pub struct FolderListing {
    /// The points, oldest first.
    pub entries: Vec<FolderPoint>,
    pub index: Vec<ReleaseIndexEntry>,
    pub broken: Vec<UnreadablePath>,
}

impl PointKind {
    pub fn folder(self) -> &'static str {
        match self {
            Self::Daily => "daily",
            Self::Release => "releases",
        }
    }
}

impl FolderListing {
    /// Reads everything but the results themselves.
    pub fn of(files: &dyn JobFiles) -> Self {
        let names: BTreeSet<String> = files.names().into_iter().collect();
        let mut broken = Vec::new();
        let index: Vec<ReleaseIndexEntry> = read_or_default(files, &names, INDEX, &mut broken);
        let runner: Value = read_or_default(files, &names, RUNNER, &mut broken);
        let folders: IndexMap<_, _> = names.iter().filter_map(|name| point_folder(name)).collect();
        let entry = |(path, (kind, label)): (&str, (PointKind, &str))| {
            let mut errors = Vec::new();
            let meta = read_or_default(files, &names, &format!("{path}/{META}"), &mut errors);
            let release = index.iter().find(|it| kind == PointKind::Release && it.tag == label);
            let meta_error = errors.pop().map(|error| format!("{META}: {}", error.cause));
            FolderPoint {
                path: path.into(),
                meta_error,
                ..FolderPoint::new(kind, label, meta, release.cloned())
            }
        };
        let mut entries: Vec<FolderPoint> = folders.into_iter().map(entry).collect();
        entries.sort_by_cached_key(|FolderPoint { date, point, .. }| {
            (*date, point.time, point.kind == PointKind::Daily, natural_key(&point.label))
        });
        fill_in(&mut entries, runner["fingerprint"].as_str());
        Self { entries, index, broken }
    }

    /// Reports the points that only the tracking file lists. They cannot be imported, as that file
    /// lacks their sizes and primary timers.
    pub fn only_tracked(&self, files: &dyn JobFiles) -> Option<UnreadablePath> {
        #[derive(Default, Deserialize)]
        struct Tracking {
            points: Vec<Tracked>,
        }
        #[derive(Deserialize)]
        struct Tracked {
            label: String,
        }
        let names = files.names().into_iter().collect();
        let mut broken = Vec::new();
        let Tracking { points } = read_or_default(files, &names, TRACKING, &mut broken);
        let is_lost = |label: &String| self.entries.iter().all(|it| it.point.label != *label);
        let lost: Vec<_> = points.into_iter().map(|point| point.label).filter(is_lost).collect();
        if lost.is_empty() {
            return broken.pop();
        }
        let cause = format!("these points have no {RESULTS}: {}", lost.join(", "));
        Some(UnreadablePath { path: TRACKING.into(), cause })
    }
}

impl FolderPoint {
    fn new(
        kind: PointKind,
        label: &str,
        meta: PointMeta,
        release: Option<ReleaseIndexEntry>,
    ) -> Self {
        let commit = meta.commit.as_ref().and_then(|commit| commit.parse().ok());
        let time = meta.commit_time.as_ref().and_then(|time| time.parse::<Timestamp>().ok());
        let point = meta.with_its_decisions(HistoryPoint::new(label, kind, commit, time));
        let stated = meta.date.as_ref().or(release.as_ref().and_then(|it| it.date.as_ref()));
        let date = stated.and_then(|date| date.get(..10)?.parse().ok()).or(point.date());
        let machine = MachineName::new(UNSTATED);
        Self {
            path: String::new(),
            point,
            date,
            machine,
            series: String::new(),
            meta,
            release,
            meta_error: None,
        }
    }

    pub fn results(&self, files: &dyn JobFiles) -> Result<ReportFile, UnreadablePath> {
        let cause = |error: FileError| self.broken(format!("{RESULTS}: {}", error.cause));
        match &self.meta_error {
            Some(meta_error) => Err(self.broken(meta_error.clone())),
            None => files.read(&format!("{}/{RESULTS}", self.path)).map_err(cause),
        }
    }

    pub fn round(&self, results: &ReportFile) -> Result<BenchRound, UnreadablePath> {
        let round = read_round(&ResultsFile(results), &[RESULTS.into()], &[]);
        let round = round.map_err(|error| self.broken(error.to_string()))?;
        if round.series().next().is_some() {
            return Ok(round);
        }
        let why = round.worst_gap().map(|gap| format!("; {gap}")).unwrap_or_default();
        Err(self.broken(format!("no benchmark gave a value{why}")))
    }

    pub fn broken(&self, cause: String) -> UnreadablePath {
        UnreadablePath { path: self.path.clone(), cause }
    }
}

/// Gives a point that names no machine or corpus, such as a release, those of its neighbours.
/// Also makes the times rise with the order of the points, which their dates decide.
fn fill_in(entries: &mut [FolderPoint], runner: Option<&str>) {
    let mut machine = entries.iter().find_map(|entry| entry.meta.runner.clone());
    let mut series = entries.iter().find_map(|entry| entry.meta.corpus_sha.clone());
    let mut time = None;
    for entry in entries {
        machine = entry.meta.runner.clone().or(machine);
        series = entry.meta.corpus_sha.clone().or(series);
        let named = entry.meta.runner.as_deref().or(runner).or(machine.as_deref());
        entry.machine = MachineName::new(named.unwrap_or(UNSTATED));
        entry.series = series.clone().unwrap_or_default();
        let midnight = entry.date.and_then(|date| TimeZone::UTC.to_timestamp(date.into()).ok());
        time = time.max(entry.point.time.or(midnight));
        entry.point.time = time;
    }
}

fn point_folder(name: &str) -> Option<(&str, (PointKind, &str))> {
    let (path, file) = name.rsplit_once('/')?;
    let (folder, label) = path.split_once('/')?;
    let kind =
        [PointKind::Daily, PointKind::Release].into_iter().find(|it| it.folder() == folder)?;
    ([RESULTS, META].contains(&file) && !label.contains('/')).then_some((path, (kind, label)))
}

/// A key that sorts `v2026.9` before `v2026.10`.
fn natural_key(label: &str) -> Vec<(usize, Vec<u8>)> {
    let runs = label.as_bytes().chunk_by(|one, next| one.is_ascii_digit() == next.is_ascii_digit());
    runs.map(|run| (if run[0].is_ascii_digit() { run.len() } else { 0 }, run.into())).collect()
}

/// Reads a JSON file. A missing file gives the default; so does a bad one, which joins `broken`.
fn read_or_default<T: DeserializeOwned + Default>(
    files: &dyn JobFiles,
    names: &BTreeSet<String>,
    name: &str,
    broken: &mut Vec<UnreadablePath>,
) -> T {
    if !names.contains(name) {
        return T::default();
    }
    let file = files.read(name).map_err(|error| error.cause);
    let parsed =
        file.and_then(|file| json::from_file(&file.bytes).map_err(|error| error.to_string()));
    parsed.unwrap_or_else(|cause| {
        broken.push(UnreadablePath { path: name.into(), cause });
        T::default()
    })
}

/// One point's results, without the thousands of files around them.
struct ResultsFile<'a>(&'a ReportFile);

impl JobFiles for ResultsFile<'_> {
    fn names(&self) -> Vec<String> {
        vec![RESULTS.into()]
    }

    fn read(&self, name: &str) -> Result<ReportFile, FileError> {
        if name != RESULTS {
            return Err(FileError { name: name.into(), cause: "there is no such file".into() });
        }
        Ok(self.0.clone())
    }
}

/// The files that an imported point came with.
#[derive(Debug, Clone, PartialEq)]
pub struct ImportedFiles {
    pub results: String,
    pub meta: PointMeta,
    pub release: Option<ReleaseIndexEntry>,
}

impl PointMeta {
    /// Fills in the metadata from the point. A commit that it already names is kept.
    pub fn describing(mut self, point: &HistoryPoint, machine: &MachineName, series: &str) -> Self {
        self.rest.insert("kind".into(), point.kind.as_str().into());
        if self.commit.is_none() && point.commit.is_some() {
            self.commit = point.commit.as_ref().map(ToString::to_string);
            self.commit_time = point.time.map(|time| time.to_string());
            self.date = point.date().map(|date| date.to_string());
        }
        Self { runner: Some(machine.to_string()), corpus_sha: Some(series.into()), ..self }
    }

    /// Adds the point's decisions. One that only the folder has is kept.
    pub fn with_remarks_of(self, point: &HistoryPoint) -> Self {
        let mut merged = point.clone();
        merged.adopt_decisions(&self.with_its_decisions(point.clone()));
        let HistoryPoint { excluded, accepted, undone, .. } = merged;
        Self { excluded, accepted, undone, ..self }
    }

    fn with_its_decisions(&self, point: HistoryPoint) -> HistoryPoint {
        HistoryPoint {
            excluded: self.excluded.clone(),
            accepted: self.accepted.clone(),
            undone: self.undone.clone(),
            ..point
        }
    }
}
