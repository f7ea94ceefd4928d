//! One series in a comparison: each side's value in each round.

use super::frame::escape;
use crate::{bench::SeriesComparison, render::bench::value};

const WIDTH: f64 = 132.0;
const HEIGHT: f64 = 36.0;
const MARGIN: f64 = 4.0;

/// The base's rounds are hollow and the head's are filled. Empty for a row without values.
pub fn rounds(row: &SeriesComparison) -> String {
    if row.values.is_empty() {
        return String::new();
    }
    let (low, high) =
        super::frame::extent(row.values.iter().flat_map(|&(base, head)| [base, head]));
    let spot = |round: usize, level: f64| {
        let across = (round as f64 + 0.5) / row.values.len() as f64;
        let up = (level - low) / (high - low);
        (MARGIN + across * (WIDTH - 2.0 * MARGIN), HEIGHT - MARGIN - up * (HEIGHT - 2.0 * MARGIN))
    };
    let mut dots = String::new();
    for (round, &(base, head)) in row.values.iter().enumerate() {
        for (side, class, level) in [("base", "c-hollow", base), ("head", "c-dot", head)] {
            let (x, y) = spot(round, level);
            let title =
                escape(&format!("Round {}, {side}: {}", round + 1, value(level, &row.unit)));
            dots += &format!(
                r#"<circle class="{class}" cx="{x:.1}" cy="{y:.1}" r="2.5"><title>{title}</title></circle>"#
            );
        }
    }
    format!(
        r#"<svg class="spark" width="{WIDTH}" height="{HEIGHT}" viewBox="0 0 {WIDTH} {HEIGHT}" role="img" aria-label="The base and the head in each round">{dots}</svg>"#
    )
}
