//! The phases of one workload.

use super::{
    frame::{ChartFrame, escape},
    steps::{StepLinkFn, StepMarks},
};
use crate::{
    history::{BenchHistory, HistoryColumn, phase_of, trend::HistoryTrend, workload_of},
    render::{bench::value, markdown::thousands},
};

/// The style sheet has this many colours.
const MAX_PHASES: usize = 8;

/// The chart and its legend. Timers nest, so they are drawn over one another from zero, not stacked.
/// `None` for a workload with fewer than two timers in one unit.
pub fn phases(
    history: &BenchHistory,
    workload: &str,
    trend: &HistoryTrend,
    step_link: StepLinkFn<'_>,
) -> Option<String> {
    let all: Vec<_> =
        history.current_columns().filter(|it| it.heading.workload() == workload).collect();
    let phases = drawn_among(all.clone());
    let [first, _, ..] = phases[..] else { return None };
    let unit = &first.heading.unit;
    let included = phases.iter().flat_map(|phase| phase.values.iter().zip(&history.points));
    let included = included.filter(|(_, point)| point.excluded.is_none()).map(|(value, _)| *value);
    let frame = ChartFrame::new(&history.points, included.chain([0.0]));

    let changes = trend.changes.iter().filter(|change| workload_of(&change.series) == workload);
    let steps = StepMarks::new(&history.points, changes);
    let mut body = steps.lines(&frame, step_link);
    let mut legend = String::new();
    for (index, phase) in phases.iter().enumerate() {
        let name = escape(phase_of(&phase.heading.name));
        let level = escape(&value(latest(phase), unit));
        let line = frame.line(&phase.values);
        body += &format!(r#"<g class="c-{index}"><title>{name}</title>{line}</g>"#);
        legend += &format!(r#"<li class="c-{index}"><bdi>{name}</bdi> <span>{level}</span></li>"#);
    }
    if phases.len() < all.len() {
        let rest = thousands(all.len() - phases.len());
        legend += &format!(r#"<li class="c-rest">and {rest} more series, not drawn</li>"#);
    }
    body += &steps.notes(&frame);
    let chart = frame.svg(&format!("Phases of {workload}"), unit, &body);
    Some(format!(r#"{chart}<ul class="legend">{legend}</ul>"#))
}

/// The judged phases and then the largest, in one unit, which is time if there is one. Largest first.
fn drawn_among(mut phases: Vec<&HistoryColumn>) -> Vec<&HistoryColumn> {
    phases.sort_by(|one, other| {
        let judged = other.heading.judged.cmp(&one.heading.judged);
        judged.then(latest(other).total_cmp(&latest(one)))
    });
    let timed = phases.iter().find(|phase| phase.heading.unit.as_str() == "s");
    let unit = timed.or(phases.first()).map(|phase| &phase.heading.unit);
    let mut drawn: Vec<&HistoryColumn> = Vec::new();
    for phase in phases.iter().filter(|phase| Some(&phase.heading.unit) == unit) {
        // A timer that only wraps another would hide its line.
        let is_hidden =
            drawn.iter().any(|other| (latest(other) - latest(phase)).abs() < latest(other) * 1e-3);
        if drawn.len() < MAX_PHASES && (phase.heading.judged || !is_hidden) {
            drawn.push(phase);
        }
    }
    drawn.sort_by(|one, other| latest(other).total_cmp(&latest(one)));
    drawn
}

fn latest(phase: &HistoryColumn) -> f64 {
    phase.latest().map_or(0.0, |(_, value)| value)
}
