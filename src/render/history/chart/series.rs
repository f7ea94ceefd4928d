//! One series: its points, releases and steps.

use super::{
    frame::{ChartFrame, escape},
    steps::{StepLinkFn, StepMarks},
};
use crate::{
    history::{BenchHistory, HistoryColumn, HistoryPoint, PointKind, trend::HistoryTrend},
    render::bench::value,
};

/// Each point links to its commit under `repo_url`, if there is one.
pub fn series(
    history: &BenchHistory,
    column: &HistoryColumn,
    trend: &HistoryTrend,
    repo_url: Option<&str>,
    step_link: StepLinkFn<'_>,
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
            r#"<circle class="{class}" cx="{x:.2}%" cy="{y:.1}" r="{radius:.1}"><title>{title}</title></circle>"#
        );
        match repo_url.zip(point.commit.as_ref()) {
            // Out of the tab order: a thousand stops would trap a keyboard.
            Some((url, commit)) => {
                format!(r#"<a href="{}/commit/{commit}" tabindex="-1">{dot}</a>"#, escape(url))
            }
            None => dot,
        }
    };
    let steps = StepMarks::new(&history.points, trend.changes_of(name));
    let mut body = steps.lines(&frame, step_link);
    body += &frame.line(&column.values);
    body.extend(measured().map(dot));
    body += &steps.notes(&frame);
    frame.svg(&format!("History of {name}"), &column.heading.unit, &body)
}
