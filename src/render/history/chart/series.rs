//! One series: its points, releases and steps.

use super::frame::{BOTTOM, ChartFrame, TOP, escape};
use crate::{
    history::{
        BenchHistory, HistoryColumn, HistoryPoint, PointKind,
        trend::{HistoryTrend, LevelChange, LevelChangeStatus},
    },
    render::{bench::value, history},
};

/// Each point links to its commit under `repo_url`, if there is one.
pub fn series(
    history: &BenchHistory,
    column: &HistoryColumn,
    trend: &HistoryTrend,
    repo_url: Option<&str>,
) -> String {
    let name = &column.heading.name;
    let measured = || {
        let all = history.points.iter().zip(column.values.iter().copied()).enumerate();
        all.filter(|(_, (_, value))| !value.is_nan())
    };
    let included = measured().filter(|(_, (point, _))| point.excluded.is_none());
    let frame = ChartFrame::new(&history.points, included.map(|(_, (_, value))| value));
    let radius = (300.0 / history.points.len() as f64).clamp(1.0, 3.0);
    let dot = |(index, (point, level)): (usize, (&HistoryPoint, f64))| {
        let (class, radius) = match (&point.excluded, point.kind) {
            (Some(_), _) => ("c-hollow c-muted", 4.0),
            (None, PointKind::Release) => ("c-hollow", 3.5),
            (None, PointKind::Daily) => ("c-dot", radius),
        };
        let note =
            point.excluded.as_ref().map(|it| format!(", excluded by {}: {}", it.by, it.reason));
        let level_text = value(level, &column.heading.unit);
        let title = escape(&format!("{}: {level_text}{}", point.label, note.unwrap_or_default()));
        let x = frame.x(index);
        let y = frame.y(level);
        let dot = format!(
            r#"<circle class="{class}" cx="{x:.1}" cy="{y:.1}" r="{radius:.1}"><title>{title}</title></circle>"#
        );
        match repo_url.zip(point.commit.as_ref()) {
            // Out of the tab order: a thousand stops would trap a keyboard.
            Some((url, commit)) => {
                format!(r#"<a href="{}/commit/{commit}" tabindex="-1">{dot}</a>"#, escape(url))
            }
            None => dot,
        }
    };
    let index_of = |change: &LevelChange| {
        history.points.iter().position(|it| it.id == change.last_suspect().id)
    };
    let steps: Vec<_> = trend.changes_of(name).filter_map(|it| Some((index_of(it)?, it))).collect();
    let mut body: String =
        steps.iter().map(|&(index, change)| step(frame.x(index), change, repo_url)).collect();
    body += &format!(r#"<polyline class="c-line" points="{}"/>"#, frame.path(&column.values));
    body.extend(measured().map(dot));
    body.extend(frame.spaced(steps.into_iter(), 52.0).map(|(x, change)| note(&frame, x, change)));
    frame.svg(&format!("History of {name}"), &column.heading.unit, 0.0, &body)
}

fn step(x: f64, change: &LevelChange, repo_url: Option<&str>) -> String {
    let line = format!(
        r#"<line class="c-step {}" x1="{x:.1}" x2="{x:.1}" y1="{TOP}" y2="{BOTTOM}"><title>{}</title></line>"#,
        colour(change),
        escape(&history::sentence(change)),
    );
    match repo_url.and_then(|url| history::range_url(change, url)) {
        Some(url) => format!(r#"<a href="{}">{line}</a>"#, escape(&url)),
        None => line,
    }
}

/// The size of a step, on the side of the chart that its line leaves free.
fn note(frame: &ChartFrame<'_>, x: f64, change: &LevelChange) -> String {
    let is_high = frame.y(change.before) < TOP.midpoint(BOTTOM);
    let y = if is_high { BOTTOM - 8.0 } else { TOP + 16.0 };
    let class = colour(change);
    let size = history::size(change);
    format!(
        r#"<text class="c-note {class}" x="{:.1}" y="{y}" text-anchor="end">{size}</text>"#,
        x - 5.0
    )
}

fn colour(change: &LevelChange) -> &'static str {
    match change.status {
        _ if change.accepted.is_some() => "c-muted",
        LevelChangeStatus::Regressed | LevelChangeStatus::Drifted => "c-worse",
        LevelChangeStatus::Changed | LevelChangeStatus::Unconfirmed => "c-doubt",
        LevelChangeStatus::Improved => "c-better",
    }
}
