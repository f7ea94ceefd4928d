//! Charts as inline SVG. They are styled only by classes, so they work under a strict content
//! security policy, and every name in them is escaped.

mod frame;
mod phases;
mod series;

pub use phases::phases;
pub use series::series;

use crate::render::markdown::one_line;

/// The charts' CSS, light and dark. A chart has a least width, so put it in a box that scrolls.
pub const STYLE: &str = include_str!("style.css");

pub fn sparkline(values: &[f64]) -> String {
    const WIDTH: f64 = 120.0;
    const HEIGHT: f64 = 24.0;
    const MARGIN: f64 = 3.0;
    let (low, high) = extent(values.iter().copied());
    let spot = |(at, value): (usize, &f64)| {
        let across = (at + 1) as f64 / values.len() as f64;
        let up = (value - low) / (high - low);
        (across * (WIDTH - MARGIN), HEIGHT - MARGIN - up * (HEIGHT - 2.0 * MARGIN))
    };
    let spots = || values.iter().enumerate().map(spot);
    let path: String = spots().map(|(x, y)| format!("{x:.0},{y:.1} ")).collect();
    let end = spots().next_back().map_or_else(String::new, |(x, y)| {
        format!(r#"<circle class="c-dot" cx="{x:.0}" cy="{y:.1}" r="2"/>"#)
    });
    format!(
        r#"<svg class="spark" width="{WIDTH}" height="{HEIGHT}" viewBox="0 0 {WIDTH} {HEIGHT}" aria-hidden="true"><polyline class="c-line" points="{path}"/>{end}</svg>"#
    )
}

/// The lowest and highest value, at least a tenth of their size apart so that noise looks small.
pub(super) fn extent(values: impl Iterator<Item = f64>) -> (f64, f64) {
    let widen = |(low, high): (f64, f64), value: f64| (low.min(value), high.max(value));
    let (low, high) = values.fold((f64::INFINITY, f64::NEG_INFINITY), widen);
    let size = low.abs().max(high.abs());
    if !size.is_normal() {
        return (0.0, 1.0);
    }
    let margin = (0.1 * size - (high - low)).max(0.0) / 2.0;
    (low - margin, high + margin)
}

fn escape(text: &str) -> String {
    quick_xml::escape::escape(one_line(text)).into_owned()
}
