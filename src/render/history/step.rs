//! The phrases about a step and its phases, which the dashboard and the static site share.

use jiff::civil::Date;

use super::words;
use crate::{
    bench::MeasureUnit,
    history::trend::{HistoryStep, LevelChange, PhaseChange, PointRef},
    render::{
        bench::{percent, value},
        markdown::thousands,
    },
};

/// How the phases' figures come about.
pub const PHASES_NOTE: &str = "Largest difference first. A phase can contain others, so they do \
    not add up. Each has the median of up to 5 points before, and of those that confirm the \
    change. A series is judged by more points, so its figure above can differ.";

/// The day in a night's label, or else the label.
pub fn day(point: &PointRef) -> &str {
    point.label.get(..10).filter(|day| day.parse::<Date>().is_ok()).unwrap_or(&point.label)
}

/// `on 2026-07-16`, `at v1.2`, or for a drift `from 2026-07-16 to 2026-08-01`.
pub fn when(change: &LevelChange) -> String {
    let first = day(&change.first);
    if change.gradual {
        return format!("from {first} to {}", day(&change.confirmed));
    }
    let is_day = first.parse::<Date>().is_ok();
    format!("{} {first}", if is_day { "on" } else { "at" })
}

/// `Step on 2026-07-16`
pub fn title(step: &HistoryStep<'_>) -> String {
    let lead = step.lead();
    if lead.gradual {
        return format!("Drift from {}", day(&lead.first));
    }
    format!("Step {}", when(lead))
}

/// `link|parse regressed +48.7%, and 2 more series moved`
pub fn summary(step: &HistoryStep<'_>) -> String {
    let lead = step.lead();
    let mut line = format!("{} {} {}", lead.series, words::status(lead), words::size(lead));
    if lead.is_closed() {
        line += " (no longer open)";
    }
    match step.changes().len() - 1 {
        0 => line,
        more => format!("{line}, and {} more series moved", thousands(more)),
    }
}

/// `106.4 ms → 118.0 ms`
pub fn phase_levels(phase: &PhaseChange) -> String {
    let level = |level: Option<f64>| level.map_or("–".into(), |it| value(it, &phase.unit));
    format!("{} → {}", level(phase.before), level(phase.after))
}

/// `+11.60 ms`
pub fn phase_difference(phase: &PhaseChange) -> String {
    signed(phase.difference(), &phase.unit)
}

pub fn phase_size(phase: &PhaseChange) -> String {
    match (phase.before, phase.after) {
        (None, _) => "new".into(),
        (_, None) => "gone".into(),
        _ if phase.difference() == 0.0 => percent(0.0),
        _ => phase.change().map_or("from 0".into(), percent),
    }
}

fn signed(difference: f64, unit: &MeasureUnit) -> String {
    if difference == 0.0 {
        return "0".into();
    }
    format!("{}{}", if difference > 0.0 { "+" } else { "" }, value(difference, unit))
}
