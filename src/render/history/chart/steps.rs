//! The marks of steps on a chart.

use itertools::Itertools as _;

use super::frame::{BOTTOM, ChartFrame, TOP, escape};
use crate::{
    history::{
        HistoryPoint,
        trend::{LevelChange, LevelChangeStatus},
    },
    render::history,
};

/// Gives the address that a step's mark leads to.
pub type StepLinkFn<'a> = &'a dyn Fn(&LevelChange) -> String;

/// The room that a step's size needs.
const NOTE_WIDTH: f64 = 52.0;

/// Changes by the index of their point. Of several at one point, the first stands for all.
pub(super) struct StepMarks<'a>(Vec<(usize, &'a LevelChange)>);

impl<'a> StepMarks<'a> {
    pub fn new(points: &[HistoryPoint], changes: impl Iterator<Item = &'a LevelChange>) -> Self {
        let placed = changes.filter_map(|change| {
            Some((points.iter().position(|it| it.id == change.last_suspect().id)?, change))
        });
        let placed = placed.sorted_by_key(|(index, change)| (*index, !change.open, change.status));
        Self(placed.dedup_by(|one, next| one.0 == next.0).collect())
    }

    pub fn lines(&self, frame: &ChartFrame<'_>, link: StepLinkFn<'_>) -> String {
        let line = |&(index, change): &(usize, &LevelChange)| {
            let x = frame.x(index);
            format!(
                r#"<a href="{}"><line class="c-step {}" x1="{x:.1}" x2="{x:.1}" y1="{TOP}" y2="{BOTTOM}"><title>{}</title></line></a>"#,
                escape(&link(change)),
                colour(change),
                escape(&format!("{} {}", change.series, history::sentence(change))),
            )
        };
        self.0.iter().map(line).collect()
    }

    /// Each step's size, on the side of the chart that its series leaves free.
    pub fn notes(&self, frame: &ChartFrame<'_>) -> String {
        let note = |(x, change): (f64, &LevelChange)| {
            let is_high = frame.y(change.before) < TOP.midpoint(BOTTOM);
            let y = if is_high { BOTTOM - 8.0 } else { TOP + 16.0 };
            format!(
                r#"<text class="c-note {}" x="{:.1}" y="{y}" text-anchor="end">{}</text>"#,
                colour(change),
                x - 5.0,
                history::size(change),
            )
        };
        frame.spaced(self.0.iter().copied(), NOTE_WIDTH).map(note).collect()
    }
}

fn colour(change: &LevelChange) -> &'static str {
    match change.status {
        _ if change.accepted.is_some() => "c-muted",
        LevelChangeStatus::Regressed | LevelChangeStatus::Drifted => "c-worse",
        LevelChangeStatus::Changed | LevelChangeStatus::Unconfirmed => "c-doubt",
        LevelChangeStatus::Improved => "c-better",
    }
}
