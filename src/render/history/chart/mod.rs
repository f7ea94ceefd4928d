//! Charts as inline SVG. They are styled only by classes, so they work under a strict content
//! security policy, and every name in them is escaped.

mod frame;
mod phases;
mod range;
mod rounds;
mod series;
mod steps;

pub(super) use frame::extent;
pub use phases::phases;
pub use range::usual_start;
pub use rounds::rounds;
pub use series::series;

/// The charts' CSS, light and dark.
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
