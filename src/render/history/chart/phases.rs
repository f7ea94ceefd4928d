//! The phases of one workload.

use super::{
    frame::{BOTTOM, ChartFrame, HEIGHT, LEFT, RIGHT, escape},
    steps::{StepLinkFn, StepMarks},
};
use crate::{
    history::{BenchHistory, HistoryColumn, trend::HistoryTrend, workload_of},
    render::{bench::value, markdown::clip},
};

/// The style sheet has this many colours.
const MAX_PHASES: usize = 8;
const LEGEND_COLUMNS: usize = 2;
const LEGEND_ROW: f64 = 24.0;

/// Timers nest, so they are drawn over one another from zero, not stacked. `None` for a workload
/// with fewer than two timers in one unit.
pub fn phases(
    history: &BenchHistory,
    workload: &str,
    trend: &HistoryTrend,
    step_link: StepLinkFn<'_>,
) -> Option<String> {
    let latest = |column: &HistoryColumn| column.latest().map_or(0.0, |(_, value)| value);
    let mut phases: Vec<_> =
        history.current_columns().filter(|it| it.heading.workload() == workload).collect();
    phases.sort_by(|one, other| {
        let judged = other.heading.judged.cmp(&one.heading.judged);
        judged.then(latest(other).total_cmp(&latest(one)))
    });
    let timed = phases.iter().find(|phase| phase.heading.unit.as_str() == "s");
    let unit = &timed.or(phases.first())?.heading.unit;
    phases.retain(|phase| phase.heading.unit == *unit);
    // A timer that only wraps another would hide its line.
    let mut drawn: Vec<f64> = Vec::new();
    phases.retain(|phase| {
        let is_hidden = drawn.iter().any(|other| (other - latest(phase)).abs() < other * 1e-3);
        let keep = drawn.len() < MAX_PHASES && (phase.heading.judged || !is_hidden);
        if keep {
            drawn.push(latest(phase));
        }
        keep
    });
    phases.sort_by(|one, other| latest(other).total_cmp(&latest(one)));
    if phases.len() < 2 {
        return None;
    }
    let included = phases.iter().flat_map(|phase| phase.values.iter().zip(&history.points));
    let included = included.filter(|(_, point)| point.excluded.is_none()).map(|(value, _)| *value);
    let frame = ChartFrame::new(&history.points, included.chain([0.0]));
    let draw = |(index, phase): (usize, &&HistoryColumn)| {
        let name = phase.heading.name.rsplit('|').next().unwrap_or_default();
        let label = escape(&format!("{}: {}", clip(name, 44), value(latest(phase), unit)));
        let x = LEFT + (index % LEGEND_COLUMNS) as f64 * (RIGHT - LEFT) / LEGEND_COLUMNS as f64;
        let y = HEIGHT + 14.0 + (index / LEGEND_COLUMNS) as f64 * LEGEND_ROW;
        format!(
            r#"<g class="c-{index}"><title>{label}</title>{}<circle class="c-dot" cx="{x}" cy="{}" r="5"/><text x="{}" y="{y}">{label}</text></g>"#,
            area(&frame, phase),
            y - 4.0,
            x + 12.0,
        )
    };
    let changes = trend.changes.iter().filter(|change| workload_of(&change.series) == workload);
    let steps = StepMarks::new(&history.points, changes);
    let mut body: String = phases.iter().enumerate().map(draw).collect();
    body += &steps.lines(&frame, step_link);
    body += &steps.notes(&frame);
    let legend = phases.len().div_ceil(LEGEND_COLUMNS) as f64 * LEGEND_ROW;
    Some(frame.svg(&format!("Phases of {workload}"), unit, legend + 4.0, &body))
}

fn area(frame: &ChartFrame<'_>, phase: &HistoryColumn) -> String {
    let first = phase.values.iter().position(|value| !value.is_nan()).unwrap_or(0);
    let last = phase.latest().map_or(0, |(index, _)| index);
    let path = frame.path(&phase.values);
    let left = frame.x(first);
    let right = frame.x(last);
    format!(
        r#"<polygon class="c-area" points="{left:.1},{BOTTOM} {path}{right:.1},{BOTTOM}"/><polyline class="c-line" points="{path}"/>"#
    )
}
