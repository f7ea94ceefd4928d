//! The short wording that both dashboards use.

use jiff::{SignedDuration, Timestamp};

use crate::{
    bisect::{Bisection, SearchVerdict},
    history::{
        FailureOnset, TestHistory, TestMark, TestState,
        trend::{HistoryTrend, LevelChange, LevelChangeStatus, SeriesTrend, TOO_NOISY},
    },
    overview::{JobSavings, RepoOverview, RunnerQueue, SAVINGS_DAYS},
    render::{
        history,
        markdown::{count, thousands},
    },
};

/// What a status means for its reader, worst first. A page gives each a colour and a shape.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum StatusTone {
    Bad,
    Warn,
    Busy,
    Good,
    Plain,
}

impl StatusTone {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Bad => "bad",
            Self::Warn => "warn",
            Self::Busy => "busy",
            Self::Good => "good",
            Self::Plain => "plain",
        }
    }
}

/// A status in a word or two.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct StatusBadge<'a> {
    pub tone: StatusTone,
    pub words: &'a str,
}

impl<'a> StatusBadge<'a> {
    pub fn new(tone: StatusTone, words: &'a str) -> Self {
        Self { tone, words }
    }
}

pub fn test_state(state: TestState) -> StatusBadge<'static> {
    match state {
        TestState::Failing => StatusBadge::new(StatusTone::Bad, "failing"),
        TestState::Flaky => StatusBadge::new(StatusTone::Warn, "flaky"),
        TestState::NoLongerFailing => StatusBadge::new(StatusTone::Good, "no longer failing"),
    }
}

/// What goes before [`TestHistory::commit`].
pub fn test_lead(test: &TestHistory<'_>) -> &'static str {
    match test.onset {
        Some(FailureOnset::Culprit(_)) => "broken by",
        Some(FailureOnset::Seen) => "since",
        Some(FailureOnset::BeforeHistory) => "in every kept run, back to",
        None => "last at",
    }
}

pub fn mark_badge(mark: TestMark) -> StatusBadge<'static> {
    let words = match mark {
        TestMark::Clear => "did not fail",
        TestMark::Flaked => "flaked",
        TestMark::Failed => "failed",
    };
    StatusBadge::new(mark_tone(&mark), words)
}

pub fn search_badge(bisection: &Bisection) -> StatusBadge<'static> {
    match bisection.verdict() {
        None => StatusBadge::new(StatusTone::Busy, "searching"),
        Some(SearchVerdict::Culprit) => StatusBadge::new(StatusTone::Bad, "culprit"),
        Some(SearchVerdict::Range) => StatusBadge::new(StatusTone::Warn, "range"),
        Some(SearchVerdict::None) => StatusBadge::new(StatusTone::Plain, "no culprit"),
        Some(SearchVerdict::Unknown) => StatusBadge::new(StatusTone::Warn, "unknown"),
    }
}

pub fn mark_tone(mark: &TestMark) -> StatusTone {
    match mark {
        TestMark::Clear => StatusTone::Plain,
        TestMark::Flaked => StatusTone::Warn,
        TestMark::Failed => StatusTone::Bad,
    }
}

pub fn change_badge(change: &LevelChange) -> StatusBadge<'static> {
    let tone = match change.status {
        LevelChangeStatus::Regressed | LevelChangeStatus::Drifted if change.open => StatusTone::Bad,
        LevelChangeStatus::Changed | LevelChangeStatus::Unconfirmed
            if change.accepted.is_none() =>
        {
            StatusTone::Warn
        }
        LevelChangeStatus::Improved => StatusTone::Good,
        _ => StatusTone::Plain,
    };
    StatusBadge::new(tone, history::status(change))
}

/// `pending` is its worst change that is open or not yet confirmed.
pub fn series_badge(series: &SeriesTrend, pending: Option<&LevelChange>) -> StatusBadge<'static> {
    let plain = |words| StatusBadge::new(StatusTone::Plain, words);
    match (pending, series.detectable) {
        (Some(change), _) => change_badge(change),
        _ if !series.judged => plain("detail"),
        _ if !series.current => plain("no longer measured"),
        (_, None) => plain("too little history"),
        (_, Some(least)) if least > TOO_NOISY => plain("too noisy"),
        _ => StatusBadge::new(StatusTone::Good, "no regression"),
    }
}

/// Of how far it has lately moved. A move within its noise is plain.
pub fn movement_tone(series: &SeriesTrend) -> StatusTone {
    match series.has_worsened() {
        Some(true) => StatusTone::Bad,
        Some(false) => StatusTone::Good,
        None => StatusTone::Plain,
    }
}

pub fn trend_tone(trend: &HistoryTrend) -> StatusTone {
    if trend.changes.iter().any(|change| change.open) {
        return StatusTone::Bad;
    }
    if trend.coverage().compared == 0 { StatusTone::Warn } else { StatusTone::Good }
}
/// The checks whose history cannot be judged, each with the cause.
pub fn shortfalls(overview: &RepoOverview) -> impl Iterator<Item = (&str, String)> {
    overview
        .tracks
        .iter()
        .filter_map(|track| Some((&*track.name, history::shortfall(&track.trend.coverage())?)))
}

/// One plain line. It says "no regression" only of histories that could show one.
pub fn regressions(overview: &RepoOverview) -> (StatusTone, String) {
    match (overview.open_regressions().len(), shortfalls(overview).count(), overview.tracks.len()) {
        (_, _, 0) => (StatusTone::Plain, "No benchmark history".into()),
        (0, 0, _) => (StatusTone::Good, "No open regression".into()),
        (0, unjudged, all) if unjudged == all => {
            (StatusTone::Warn, "Benchmarks cannot be judged yet".into())
        }
        (0, ..) => (StatusTone::Warn, "No open regression in what can be judged".into()),
        (open, ..) => (StatusTone::Bad, count(open, "open regression")),
    }
}

pub fn runner(queue: &RunnerQueue) -> &str {
    queue.runner.as_ref().map_or("own workflows", |runner| runner.as_str())
}

pub fn savings(savings: JobSavings) -> String {
    let all = savings.not_run() + savings.started;
    if all == 0 {
        return format!("No change was gated in the last {SAVINGS_DAYS} days.");
    }
    let share = |jobs: usize, seconds: u64| match seconds {
        0 => format!("{}%", jobs * 100 / all),
        _ => format!("{}%, about {}", jobs * 100 / all, runner_time(seconds)),
    };
    let by_gate = format!(
        "The gate spared {} of {} in the last {SAVINGS_DAYS} days ({}).",
        thousands(savings.spared),
        count(all, "job"),
        share(savings.spared, savings.spared_seconds),
    );
    match savings.reused {
        0 => by_gate,
        reused => format!(
            "{by_gate} Reuse spared {} ({}).",
            thousands(reused),
            share(reused, savings.reused_seconds)
        ),
    }
}

/// `12 runner minutes`, `1,300 runner hours`.
pub fn runner_time(seconds: u64) -> String {
    match (seconds as usize + 30) / 60 {
        minutes @ ..120 => count(minutes.max(1), "runner minute"),
        minutes => count((minutes + 30) / 60, "runner hour"),
    }
}

/// `45 s`, `12 min`, `3 h 5 min`, `9 days`.
pub fn span(span: SignedDuration) -> String {
    match span.as_secs().max(0) {
        seconds @ ..60 => format!("{seconds} s"),
        seconds @ ..3600 => format!("{} min", seconds / 60),
        seconds @ ..36_000 if seconds % 3600 >= 60 => {
            format!("{} h {} min", seconds / 3600, seconds % 3600 / 60)
        }
        seconds @ ..172_800 => format!("{} h", seconds / 3600),
        seconds => format!("{} days", seconds / 86_400),
    }
}

pub fn ago(time: Timestamp, now: Timestamp) -> String {
    match now.duration_since(time) {
        passed if passed.as_secs() < 60 => "just now".into(),
        passed if passed.as_hours() < 30 * 24 => format!("{} ago", span(passed)),
        _ => time.strftime("%F").to_string(),
    }
}
