//! The marks of steps and drifts on a chart.

use itertools::Itertools as _;

use super::frame::{BOTTOM, ChartFrame, TOP, escape};
use crate::{
    history::{
        HistoryPoint,
        trend::{LevelChange, LevelChangeStatus, PointRef},
    },
    render::history,
};

/// Gives the address that a step's mark leads to.
pub type StepLinkFn<'a> = &'a dyn Fn(&LevelChange) -> String;

/// The share of a phone's chart that a step's size needs, in percent.
const NOTE_WIDTH: f64 = 20.0;
const NOTE_HEIGHT: f64 = 15.0;
/// Sizes that would run into each other are stacked, up to so many.
const NOTE_ROWS: usize = 6;

/// A change and the indices of its points. Only a drift has more than one.
struct StepMark<'a> {
    first: usize,
    last: usize,
    change: &'a LevelChange,
}

/// From left to right. Of several changes at one place, the most serious stands for all, and then
/// the one that moves furthest.
pub(super) struct StepMarks<'a>(Vec<StepMark<'a>>);

impl<'a> StepMarks<'a> {
    pub fn new(points: &[HistoryPoint], changes: impl Iterator<Item = &'a LevelChange>) -> Self {
        let index_of = |point: &PointRef| points.iter().position(|it| it.id == point.id);
        let marks = changes.filter_map(|change| {
            let last = index_of(change.last_suspect())?;
            // A drift may have begun before the chart does.
            Some(StepMark { first: index_of(&change.first).unwrap_or(0), last, change })
        });
        let order = |it: &StepMark<'_>| (it.last, !it.change.open, it.change.status);
        let size = |it: &StepMark<'_>| (it.change.after - it.change.before).abs();
        let marks = marks.sorted_by(|one, other| {
            order(one).cmp(&order(other)).then(size(other).total_cmp(&size(one)))
        });
        Self(marks.unique_by(|it| (it.first, it.change.gradual)).collect())
    }

    /// A band for each drift, and over those a line for each step.
    pub fn lines(&self, frame: &ChartFrame<'_>, link: StepLinkFn<'_>) -> String {
        let shape = |&StepMark { first, last, change }: &StepMark<'_>| {
            let href = escape(&link(change));
            let colour = colour(change);
            let title = escape(&format!("{} {}", change.series, history::sentence(change)));
            let x = frame.x(first);
            if change.gradual {
                let width = frame.x(last) - x;
                let height = BOTTOM - TOP;
                return format!(
                    r#"<a href="{href}"><rect class="c-drift {colour}" x="{x:.2}%" width="{width:.2}%" y="{TOP}" height="{height}"><title>{title}</title></rect></a>"#
                );
            }
            format!(
                r#"<a href="{href}"><line class="c-step {colour}" x1="{x:.2}%" x2="{x:.2}%" y1="{TOP}" y2="{BOTTOM}"><title>{title}</title></line></a>"#
            )
        };
        self.0.iter().sorted_by_key(|mark| !mark.change.gradual).map(shape).collect()
    }

    /// Each change's size, on the side of the chart that its series leaves free.
    pub fn notes(&self, frame: &ChartFrame<'_>) -> String {
        let mut notes = String::new();
        let mut top_rows = [f64::MIN; NOTE_ROWS];
        let mut bottom_rows = top_rows;
        for &StepMark { last, change, .. } in &self.0 {
            let (rows, edge, step) = if frame.y(change.before) < TOP.midpoint(BOTTOM) {
                (&mut bottom_rows, BOTTOM - 8.0, -NOTE_HEIGHT)
            } else {
                (&mut top_rows, TOP + 16.0, NOTE_HEIGHT)
            };
            // Near the axis, the size stands to the right of its mark.
            let x = frame.x(last);
            let (left, anchor, gap) =
                if x < 0.75 * NOTE_WIDTH { (x, "start", 5) } else { (x - NOTE_WIDTH, "end", -5) };
            let Some(row) = rows.iter().position(|&free_from| free_from <= left) else { continue };
            rows[row] = left + NOTE_WIDTH;
            notes += &format!(
                r#"<text class="c-note {}" x="{x:.2}%" dx="{gap}" y="{}" text-anchor="{anchor}">{}</text>"#,
                colour(change),
                edge + step * row as f64,
                history::size(change),
            );
        }
        notes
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
