//! The static report on a results folder. Its pages need no script, and no file but each other.

use askama::Template;
use indexmap::IndexMap;
use itertools::Itertools as _;

use super::{step as step_words, words};
use crate::{
    history::{
        BenchHistory,
        trend::{
            FolderTrack, FolderTrends, HistoryStep, LevelChange, LevelChangeStatus, PhaseChange,
            PhaseWindow, PointRef, SeriesTrend,
        },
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
    /// The points that the charts open on.
    usual: BenchHistory,
    /// `None` if those are all.
    whole: Option<BenchHistory>,
    series: Vec<&'a SeriesTrend>,
}

#[derive(Template)]
#[template(path = "site_step.html")]
struct StepPage<'a> {
    pages: TrackPages<'a>,
    step: HistoryStep<'a>,
    from: &'a PointRef,
    to: &'a PointRef,
    workloads: Vec<(&'a str, Vec<PhaseChange>)>,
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
    let others = tracks.into_iter().flat_map(|pages| {
        let workloads = pages.workloads().into_iter();
        let workloads = workloads.map(move |(name, series)| pages.workload_page(name, series));
        workloads
            .chain(pages.track.trend.steps().into_iter().map(move |step| pages.step_page(step)))
    });
    [("index.html".into(), index)].into_iter().chain(others)
}

impl<'a> TrackPages<'a> {
    fn workload_page(self, workload: &'a str, series: Vec<&'a SeriesTrend>) -> (String, String) {
        let whole = self.track.history.excerpt(workload, 0);
        let start = chart::usual_start(&whole, self.changes_in(workload));
        let usual = whole.excerpt(workload, start);
        let whole = (start > 0).then_some(whole);
        (
            self.file(workload),
            WorkloadPage { pages: self, workload, usual, whole, series }.to_string(),
        )
    }

    fn step_page(self, step: HistoryStep<'a>) -> (String, String) {
        let FolderTrack { history, trend, .. } = self.track;
        let windows =
            step.workload_leads().into_iter().map(|it| PhaseWindow::new(history, trend, it));
        let workloads = windows.map(|it| (it.workload(), it.phases(history)));
        let workloads = workloads.filter(|(_, phases)| phases.len() > 1).collect();
        let (from, to) = step.ends(history);
        let file = self.step_file(step.lead());
        (file, StepPage { pages: self, step, from, to, workloads }.to_string())
    }

    fn step_file(&self, change: &LevelChange) -> String {
        let key = (&self.track.machine, &self.track.series, &change.first.label, change.gradual);
        format!("step-{}.html", &Digest::of(&key).as_str()[..10])
    }

    /// Newest first.
    fn changes_in(&self, workload: &str) -> Vec<&'a LevelChange> {
        let changes = self.newest_first().into_iter();
        changes.filter(|change| workload_of(&change.series) == workload).collect()
    }

    fn phases_chart(&self, history: &BenchHistory, workload: &str) -> Option<String> {
        chart::phases(history, workload, &self.track.trend, &|change| self.step_file(change))
    }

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

    fn chart(&self, history: &BenchHistory, series: &str) -> String {
        let Some(column) = history.column(series) else { return String::new() };
        let step_link = |change: &LevelChange| self.step_file(change);
        chart::series(history, column, &self.track.trend, self.repo_url, &step_link)
    }

    fn sensitivity(&self, name: &str) -> String {
        let series = self.track.trend.series.iter().find(|series| series.name == name);
        match series.and_then(|series| series.detectable) {
            Some(least) => format!("Smallest detectable change: {}", bench::size(least)),
            None => "Too little history to judge".into(),
        }
    }
}

impl StepPage<'_> {
    fn commits_url(&self) -> Option<String> {
        words::url_between(self.from, self.to, self.pages.repo_url?)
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
        _ if change.accepted.is_some() || change.is_closed() => "muted",
        LevelChangeStatus::Regressed | LevelChangeStatus::Drifted => "fail",
        LevelChangeStatus::Changed | LevelChangeStatus::Unconfirmed => "unknown",
        LevelChangeStatus::Improved => "pass",
    }
}
