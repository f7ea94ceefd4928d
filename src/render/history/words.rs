//! The phrases that every report on a trend shares.

use crate::{
    history::{
        folder::{UNSTATED, UnreadablePath},
        trend::{
            FolderTrends, HistoryTrend, LevelChange, LevelChangeStatus, MIN_POINTS,
            PointAssessment, PointRef, SeriesTrend, TrendCoverage,
        },
    },
    model::MachineName,
    render::{
        bench,
        bench::{percent, value},
        history::chart::extent,
        markdown::{clip, count, thousands},
    },
};

pub fn status(change: &LevelChange) -> &'static str {
    match change.status {
        _ if change.accepted.is_some() => "accepted",
        LevelChangeStatus::Regressed => "regressed",
        LevelChangeStatus::Changed => "changed",
        LevelChangeStatus::Drifted => "drifted",
        LevelChangeStatus::Unconfirmed => "unconfirmed",
        LevelChangeStatus::Improved => "improved",
    }
}

/// `+11.2%`
pub fn size(change: &LevelChange) -> String {
    change.change.map_or("from 0".into(), percent)
}

pub fn latest(series: &SeriesTrend) -> String {
    value(series.latest, &series.unit)
}

/// How far a series has lately moved.
pub fn movement(series: &SeriesTrend) -> String {
    series.change.map_or("–".into(), percent)
}

/// `106.4 ms → 118.0 ms`
pub fn levels(change: &LevelChange) -> String {
    format!("{} → {}", value(change.before, &change.unit), value(change.after, &change.unit))
}

/// The commits that may have caused the change: `86609ec5c..8ac9e49a5`.
pub fn range(change: &LevelChange) -> String {
    range_between(&change.previous, change.last_suspect())
}

pub fn range_between(from: &PointRef, to: &PointRef) -> String {
    let name = |point: &PointRef| {
        point.commit.as_ref().map_or(point.label.clone(), |it| it.short().into())
    };
    let from = name(from);
    let to = name(to);
    if from == to { format!("{to} (the same commit)") } else { format!("{from}..{to}") }
}

/// The link to a change's commits on GitHub, given the repository's page.
pub fn range_url(change: &LevelChange, repo_url: &str) -> Option<String> {
    url_between(&change.previous, change.last_suspect(), repo_url)
}

pub fn url_between(from: &PointRef, to: &PointRef, repo_url: &str) -> Option<String> {
    let from = from.commit.as_ref()?;
    let to = to.commit.as_ref()?;
    Some(if from == to {
        format!("{repo_url}/commit/{to}")
    } else {
        format!("{repo_url}/compare/{from}...{to}")
    })
}

/// `regressed +11.2% (106.4 ms → 118.0 ms) in 86609ec5c..8ac9e49a5`
pub fn sentence(change: &LevelChange) -> String {
    format!("{} {} ({}) in {}", status(change), size(change), levels(change), range(change))
}

/// Where a history stands, in one line.
pub fn standing(trend: &HistoryTrend) -> String {
    match (trend.open_regressions().len(), shortfall(&trend.coverage())) {
        (0, Some(shortfall)) => shortfall,
        (0, None) => "No open regression".into(),
        (open, _) => count(open, "open regression"),
    }
}

/// `3 open regressions, 4 no longer open, 12 improvements`
pub fn tally<'a>(changes: impl Iterator<Item = &'a LevelChange> + Clone) -> String {
    let number = |holds: fn(&LevelChange) -> bool| changes.clone().filter(|it| holds(it)).count();
    let mut parts = vec![count(number(|it| it.open), "open regression")];
    let closed = number(LevelChange::is_closed);
    let accepted = number(|it| it.accepted.is_some());
    for (n, what) in [(closed, "no longer open"), (accepted, "accepted")] {
        if n > 0 {
            parts.push(format!("{} {what}", thousands(n)));
        }
    }
    let improved = number(|it| it.status == LevelChangeStatus::Improved);
    if improved > 0 {
        parts.push(count(improved, "improvement"));
    }
    parts.join(", ")
}

/// What one point has shown, in one line.
pub fn headline(assessment: &PointAssessment) -> String {
    use LevelChangeStatus::*;
    let tally = |status, one: &str, many: &str| {
        let mut all = assessment.changes.iter().filter(|change| change.status == status);
        let first = all.next()?;
        let name = clip(&first.series, 100);
        let size = size(first);
        Some(match all.count() {
            0 => format!("{one}: {name} {size}"),
            more => format!("{} {many}, up to {size} in {name}", thousands(more + 1)),
        })
    };
    if let Some(line) = tally(Regressed, "Regression", "regressions") {
        return line;
    }
    if !assessment.newly_failed.is_empty() {
        return format!("{} failed to run", count(assessment.newly_failed.len(), "benchmark"));
    }
    tally(Changed, "Changed, for better or worse", "series changed")
        .or_else(|| shortfall(&assessment.coverage))
        .or_else(|| tally(Unconfirmed, "Not yet confirmed", "series look worse, not yet confirmed"))
        .or_else(|| tally(Drifted, "Slow drift", "series have drifted"))
        .unwrap_or_else(|| passing_headline(assessment))
}

fn passing_headline(assessment: &PointAssessment) -> String {
    let mut line =
        format!("No new regression in {} series", thousands(assessment.coverage.compared));
    let improved = assessment.count(LevelChangeStatus::Improved);
    for (n, what) in [(improved, "improved"), (assessment.still_open, "still open")] {
        if n > 0 {
            line += &format!("; {} {what}", thousands(n));
        }
    }
    line
}

/// Why no series can be judged, if none can.
pub fn shortfall(coverage: &TrendCoverage) -> Option<String> {
    Some(match *coverage {
        TrendCoverage { compared: 1.., .. } => return None,
        TrendCoverage { detectable: Some(least), .. } => {
            format!("Too noisy to judge: only a change of {} would show", bench::size(least))
        }
        TrendCoverage { points: points @ ..MIN_POINTS, .. } => {
            format!("Too little history to judge: {points} of {MIN_POINTS} points")
        }
        TrendCoverage { too_young: 0, .. } => "Nothing to judge: no series is included".into(),
        _ => format!("Too little history to judge: no series has {MIN_POINTS} points"),
    })
}

/// How much the history can tell, in a few sentences.
pub fn coverage(coverage: &TrendCoverage) -> String {
    let TrendCoverage { points, compared, too_young, too_noisy, detectable } = *coverage;
    let mut text =
        format!("{} series judged over {}.", thousands(compared), count(points, "point"));
    if let Some(least) = detectable {
        text += &format!(" The smallest detectable change is typically {}.", bench::size(least));
    }
    if too_young > 0 {
        text +=
            &format!(" Too little history (under {MIN_POINTS} points): {}.", thousands(too_young));
    }
    if too_noisy > 0 {
        text += &format!(" Too noisy or too small to judge: {}.", thousands(too_noisy));
    }
    text
}

/// `▁▁▂▁▇█▇`
pub fn sparkline(values: &[f64]) -> String {
    const BARS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
    let (low, high) = extent(values.iter().copied());
    let bar = |value: &f64| BARS[(((value - low) / (high - low) * 8.0) as usize).min(7)];
    values.iter().map(bar).collect()
}

/// What a folder's newest point has shown, in one line.
pub fn survey_headline(trends: &FolderTrends) -> String {
    match &trends.unreadable {
        Some(newest) => format!("The newest point, {}, cannot be read", newest.path),
        None => headline(&trends.assessment),
    }
}

pub fn left_out(UnreadablePath { path, cause }: &UnreadablePath) -> String {
    format!("Left out {path}: {cause}")
}

/// `Linux-x86_64, series 446562493bed`
pub fn setting(machine: &MachineName, series: &str) -> String {
    let machine =
        if machine.as_str() == UNSTATED { "an unnamed machine" } else { machine.as_str() };
    match series {
        "" => machine.into(),
        series => format!("{machine}, series {}", clip(series, 43)),
    }
}
