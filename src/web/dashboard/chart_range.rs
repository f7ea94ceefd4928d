//! How much of a history a page's chart shows.

use super::request::PageRequest;
use crate::{
    history::{BenchHistory, trend::LevelChange},
    render::{history::chart, markdown::thousands},
};

/// The shortest range that is offered.
const FEW_POINTS: usize = 20;

pub struct ChartRange {
    /// The index of the first point that is drawn.
    pub start: usize,
    /// Empty if there is only one.
    pub choices: Vec<RangeChoice>,
}

pub struct RangeChoice {
    pub label: String,
    pub link: String,
    pub is_current: bool,
}

impl ChartRange {
    /// `?range=` is `all`, or a number of points.
    pub fn of<'a>(
        request: &PageRequest,
        history: &BenchHistory,
        changes: impl IntoIterator<Item = &'a LevelChange>,
    ) -> Self {
        let points = history.points.len();
        let usual = chart::usual_start(history, changes);
        let start_of = |range: &str| match range.parse::<usize>() {
            Ok(last) if last > 0 => points.saturating_sub(last),
            _ if range == "all" => 0,
            _ => usual,
        };
        let start = start_of(request.param("range"));
        let few = FEW_POINTS.to_string();
        let mut choices = Vec::new();
        for range in [few.as_str(), "", "all"] {
            let from = start_of(range);
            let is_offered = match range {
                "" => true,
                "all" => usual > 0,
                _ => from > usual,
            };
            if is_offered {
                let part = if from == 0 { "All" } else { "Last" };
                choices.push(RangeChoice {
                    label: format!("{part} {} points", thousands(points - from)),
                    link: request.link(&[("range", range)]),
                    is_current: from == start,
                });
            }
        }
        if choices.len() == 1 && start == usual {
            choices.clear();
        }
        Self { start, choices }
    }
}
