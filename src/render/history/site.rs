//! The static report on a results folder. Its pages need no script, and no file but each other.

use askama::Template;
use indexmap::IndexMap;
use itertools::Itertools as _;

use super::words;
use crate::{
    history::{
        HistoryColumn,
        trend::{FolderTrack, FolderTrends, LevelChange, LevelChangeStatus, SeriesTrend},
        workload_of,
    },
    model::Digest,
    render::{bench, history::chart},
};

const STYLE: &str = include_str!("templates/site.css");
const TOP_MOVERS: usize = 10;

#[derive(Template)]
#[template(path = "site_index.html")]
struct IndexPage<'a> {
    trends: &'a FolderTrends,
    tracks: Vec<TrackPages<'a>>,
}

#[derive(Template)]
#[template(path = "site_workload.html")]
struct WorkloadPage<'a> {
    pages: TrackPages<'a>,
    workload: &'a str,
    phases: Option<String>,
    columns: Vec<&'a HistoryColumn>,
}

/// The pages of one track.
#[derive(Clone, Copy)]
struct TrackPages<'a> {
    track: &'a FolderTrack,
    repo_url: Option<&'a str>,
}

/// Each file's name and text, made one at a time. Commits link to `repo_url`, if there is one.
pub fn site<'a>(
    trends: &'a FolderTrends,
    repo_url: Option<&'a str>,
) -> impl Iterator<Item = (String, String)> + 'a {
    let tracks: Vec<_> = trends.tracks.iter().map(|track| TrackPages { track, repo_url }).collect();
    let index = IndexPage { trends, tracks: tracks.clone() }.to_string();
    let workloads = tracks.into_iter().flat_map(|pages| {
        let mut by_workload = IndexMap::<_, Vec<_>>::new();
        for column in pages.track.history.current_columns() {
            by_workload.entry(column.heading.workload()).or_default().push(column);
        }
        let listed = pages.workloads();
        by_workload.retain(|workload, _| listed.contains_key(workload));
        by_workload.into_iter().map(move |(workload, mut columns)| {
            let judged = &listed[workload];
            columns.retain(|column| judged.iter().any(|it| it.name == column.heading.name));
            let phases = chart::phases(&pages.track.history, workload);
            (pages.file(workload), WorkloadPage { pages, workload, phases, columns }.to_string())
        })
    });
    [("index.html".into(), index)].into_iter().chain(workloads)
}

impl<'a> TrackPages<'a> {
    fn setting(&self) -> String {
        words::setting(&self.track.machine, &self.track.series)
    }

    /// Each workload's judged series, the largest first.
    fn workloads(&self) -> IndexMap<&'a str, Vec<&'a SeriesTrend>> {
        let mut workloads = IndexMap::<_, Vec<_>>::new();
        for series in self.track.trend.series.iter().filter(|series| series.judged) {
            workloads.entry(workload_of(&series.name)).or_default().push(series);
        }
        for series in workloads.values_mut() {
            series.sort_by(|one, other| other.latest.total_cmp(&one.latest));
        }
        workloads.sort_keys();
        workloads
    }

    /// The file name of a workload's page. A digest keeps apart names that differ only in case or punctuation.
    fn file(&self, workload: &str) -> String {
        let words = workload.split(|c: char| !c.is_ascii_alphanumeric());
        let mut slug = words.filter(|word| !word.is_empty()).join("-");
        slug.truncate(60);
        let digest = Digest::of(&(&self.track.machine, &self.track.series, workload));
        format!("w-{slug}-{}.html", &digest.as_str()[..10])
    }

    fn link(&self, series: &str) -> String {
        format!("{}#{}", self.file(workload_of(series)), anchor(series))
    }

    fn range_url(&self, change: &LevelChange) -> Option<String> {
        words::range_url(change, self.repo_url?)
    }

    fn newest_first(&self) -> Vec<&'a LevelChange> {
        self.track.trend.changes.iter().rev().collect()
    }

    fn changes_of(&self, series: &str) -> Vec<&'a LevelChange> {
        self.newest_first().into_iter().filter(|change| change.series == series).collect()
    }

    fn chart(&self, column: &HistoryColumn) -> String {
        chart::series(&self.track.history, column, &self.track.trend, self.repo_url)
    }

    fn sensitivity(&self, name: &str) -> String {
        let series = self.track.trend.series.iter().find(|series| series.name == name);
        match series.and_then(|series| series.detectable) {
            Some(least) => format!("Smallest detectable change: {}", bench::size(least)),
            None => "Too little history to judge".into(),
        }
    }
}

fn anchor(series: &str) -> String {
    format!("s{}", &Digest::of(&series).as_str()[..10])
}

fn movement_tone(series: &SeriesTrend) -> &'static str {
    match series.has_worsened() {
        Some(true) => "fail",
        Some(false) => "pass",
        None => "muted",
    }
}

fn tone(change: &LevelChange) -> &'static str {
    match change.status {
        _ if change.accepted.is_some() => "muted",
        LevelChangeStatus::Regressed | LevelChangeStatus::Drifted => "fail",
        LevelChangeStatus::Changed | LevelChangeStatus::Unconfirmed => "unknown",
        LevelChangeStatus::Improved => "pass",
    }
}
