//! The short wording that both dashboards use.

use jiff::{SignedDuration, Timestamp};
use serde::Serialize;

use crate::{
    bench::trend::{Change, SeriesTrend, Status, TOO_NOISY, Trend},
    plan::{Mark, Overview, RunnerQueue, SAVINGS_DAYS, Savings, TestState},
    render::{
        markdown::{count, thousands},
        trend,
    },
};

/// What a status means for its reader, worst first. A page gives each a colour and a shape.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tone {
    Bad,
    Warn,
    Busy,
    Good,
    Plain,
}

impl Tone {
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
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(transparent)]
pub struct Badge<'a> {
    #[serde(skip)]
    pub tone: Tone,
    pub words: &'a str,
}

impl<'a> Badge<'a> {
    pub fn new(tone: Tone, words: &'a str) -> Self {
        Self { tone, words }
    }
}

pub fn test_state(state: TestState) -> Badge<'static> {
    match state {
        TestState::Failing => Badge::new(Tone::Bad, "failing"),
        TestState::Flaky => Badge::new(Tone::Warn, "flaky"),
        TestState::NoLongerFailing => Badge::new(Tone::Good, "no longer failing"),
    }
}

pub fn mark_tone(mark: &Mark) -> Tone {
    match mark {
        Mark::Clear => Tone::Plain,
        Mark::Flaked => Tone::Warn,
        Mark::Failed => Tone::Bad,
    }
}

pub fn change_badge(change: &Change) -> Badge<'static> {
    let tone = match change.status {
        Status::Regressed | Status::Drifted if change.open => Tone::Bad,
        Status::Changed | Status::Unconfirmed if change.accepted.is_none() => Tone::Warn,
        Status::Improved => Tone::Good,
        _ => Tone::Plain,
    };
    Badge::new(tone, trend::status(change))
}

/// `pending` is its worst change that is open or not yet confirmed.
pub fn series_badge(series: &SeriesTrend, pending: Option<&Change>) -> Badge<'static> {
    let plain = |words| Badge::new(Tone::Plain, words);
    match (pending, series.detectable) {
        (Some(change), _) => change_badge(change),
        _ if !series.judged => plain("detail"),
        _ if !series.current => plain("no longer measured"),
        (_, None) => plain("too little history"),
        (_, Some(least)) if least > TOO_NOISY => plain("too noisy"),
        _ => Badge::new(Tone::Good, "no regression"),
    }
}

/// Of how far it has lately moved. A move within its noise is plain.
pub fn movement_tone(series: &SeriesTrend) -> Tone {
    match series.has_worsened() {
        Some(true) => Tone::Bad,
        Some(false) => Tone::Good,
        None => Tone::Plain,
    }
}

pub fn trend_tone(trend: &Trend) -> Tone {
    match trend.changes.iter().any(|change| change.open) {
        true => Tone::Bad,
        false if trend.coverage().compared == 0 => Tone::Warn,
        false => Tone::Good,
    }
}

/// The checks whose history cannot be judged, each with the cause.
pub fn shortfalls(overview: &Overview) -> impl Iterator<Item = (&str, String)> {
    overview
        .tracks
        .iter()
        .filter_map(|track| Some((&*track.name, trend::shortfall(&track.trend.coverage())?)))
}

/// One plain line. It says "no regression" only of histories that could show one.
pub fn regressions(overview: &Overview) -> (Tone, String) {
    match (overview.open_regressions().len(), shortfalls(overview).count(), overview.tracks.len()) {
        (_, _, 0) => (Tone::Plain, "No benchmark history".into()),
        (0, 0, _) => (Tone::Good, "No open regression".into()),
        (0, unjudged, all) if unjudged == all => {
            (Tone::Warn, "Benchmarks cannot be judged yet".into())
        }
        (0, ..) => (Tone::Warn, "No open regression in what can be judged".into()),
        (open, ..) => (Tone::Bad, count(open, "open regression")),
    }
}

pub fn runner(queue: &RunnerQueue) -> &str {
    queue.runner.as_ref().map_or("own workflows", |runner| runner.as_str())
}

pub fn savings(Savings { spared, started }: Savings) -> String {
    match spared + started {
        0 => format!("No change was gated in the last {SAVINGS_DAYS} days."),
        all => format!(
            "The gate spared {} of {} in the last {SAVINGS_DAYS} days ({}%).",
            thousands(spared),
            count(all, "job"),
            spared * 100 / all,
        ),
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
