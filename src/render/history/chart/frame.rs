//! What every chart has: its scales, its grid, and the marks of releases.

use itertools::Itertools as _;

use crate::{
    bench::MeasureUnit,
    history::{HistoryPoint, PointKind},
    render::{
        bench::value,
        markdown::{clip, one_line},
    },
};

/// In pixels. A chart is as wide as its box, so places along it are percentages, and its text is
/// the same size on any screen.
const HEIGHT: f64 = 280.0;
pub const TOP: f64 = 26.0;
pub const BOTTOM: f64 = HEIGHT - 26.0;

/// The share of the width that a label along the top or the bottom needs, in percent.
const LABEL_WIDTH: f64 = 12.0;

/// Points are evenly spaced: a year of releases must not squeeze a month of nights.
pub struct ChartFrame<'a> {
    points: &'a [HistoryPoint],
    low: f64,
    high: f64,
    tick: f64,
}

impl<'a> ChartFrame<'a> {
    pub fn new(points: &'a [HistoryPoint], values: impl Iterator<Item = f64>) -> Self {
        let (low, high) = extent(values);
        let rough = (high - low) / 4.0;
        let power = 10f64.powf(rough.log10().floor());
        let ticks = [1.0, 2.0, 5.0].map(|digit| digit * power);
        let tick = ticks.into_iter().find(|tick| *tick >= rough).unwrap_or(10.0 * power);
        Self { points, low: (low / tick).floor() * tick, high: (high / tick).ceil() * tick, tick }
    }

    /// In percent of the width.
    pub fn x(&self, index: usize) -> f64 {
        100.0 * (index as f64 + 0.5) / self.points.len() as f64
    }

    /// A value off the scale sits on its edge.
    pub fn y(&self, value: f64) -> f64 {
        BOTTOM - (BOTTOM - TOP) * ((value - self.low) / (self.high - self.low)).clamp(0.0, 1.0)
    }

    /// The line through the values that count. It has an image of its own, which is stretched to
    /// the width, as a polyline takes no percentages.
    pub fn line(&self, values: &[f64]) -> String {
        let drawn = |&(index, value): &(usize, &f64)| {
            !value.is_nan() && self.points[index].excluded.is_none()
        };
        let spot = |(index, &value)| format!("{:.2},{:.1} ", self.x(index), self.y(value));
        let path: String = values.iter().enumerate().filter(drawn).map(spot).collect();
        format!(
            r#"<svg viewBox="0 0 100 {HEIGHT}" preserveAspectRatio="none"><polyline class="c-line" points="{path}"/></svg>"#
        )
    }

    /// The whole image.
    pub fn svg(&self, label: &str, unit: &MeasureUnit, body: &str) -> String {
        format!(
            r#"<svg class="chart" height="{HEIGHT}" role="group" aria-label="{}">{}{}{}{body}</svg>"#,
            escape(label),
            self.grid(unit),
            self.dates(),
            self.releases(),
        )
    }

    fn grid(&self, unit: &MeasureUnit) -> String {
        let line = |step: usize| {
            let level = self.low + step as f64 * self.tick;
            let text = if level == 0.0 { "0".into() } else { value(level, unit) };
            let y = self.y(level);
            let text = escape(&clip(&text, 14));
            format!(
                r#"<line class="c-grid" x2="100%" y1="{y:.1}" y2="{y:.1}"/><text x="-6" y="{:.1}" text-anchor="end">{text}</text>"#,
                y + 4.0
            )
        };
        (0..=(((self.high - self.low) / self.tick).round() as usize).min(8)).map(line).collect()
    }

    fn dates(&self) -> String {
        let dated =
            self.points.iter().enumerate().filter_map(|(at, point)| Some((at, point.date()?)));
        let dated = dated.dedup_by(|one, next| one.1 == next.1);
        let text = |(index, (x, date))| {
            let class = label_class(index);
            format!(
                r#"<text{class} x="{x:.2}%" y="{}" text-anchor="middle">{date}</text>"#,
                BOTTOM + 18.0
            )
        };
        self.spaced(dated).enumerate().map(text).collect()
    }

    fn releases(&self) -> String {
        let releases =
            || self.points.iter().enumerate().filter(|it| it.1.kind == PointKind::Release);
        let lines = releases().map(|(index, _)| {
            let x = self.x(index);
            format!(
                r#"<line class="c-release" x1="{x:.2}%" x2="{x:.2}%" y1="{TOP}" y2="{BOTTOM}"/>"#
            )
        });
        let names = self.spaced(releases()).enumerate().map(|(index, (x, point))| {
            let class = label_class(index);
            let name = escape(&clip(&point.label, 14));
            format!(
                r#"<text{class} x="{x:.2}%" y="{}" text-anchor="middle">{name}</text>"#,
                TOP - 10.0
            )
        });
        lines.chain(names).collect()
    }

    /// The labels that do not run into the one before, each with its `x`.
    fn spaced<T>(
        &self,
        labels: impl Iterator<Item = (usize, T)>,
    ) -> impl Iterator<Item = (f64, T)> {
        let mut free_from = f64::MIN;
        labels.map(|(index, label)| (self.x(index), label)).filter(move |&(x, _)| {
            let fits = x >= free_from;
            if fits {
                free_from = x + LABEL_WIDTH;
            }
            fits
        })
    }
}

/// A narrow page shows only every third label of an axis.
fn label_class(index: usize) -> &'static str {
    if index.is_multiple_of(3) { "" } else { r#" class="c-spare""# }
}

/// The lowest and highest value, at least a tenth of their size apart so that noise looks small.
pub fn extent(values: impl Iterator<Item = f64>) -> (f64, f64) {
    let widen = |(low, high): (f64, f64), value: f64| (low.min(value), high.max(value));
    let (low, high) = values.fold((f64::INFINITY, f64::NEG_INFINITY), widen);
    let size = low.abs().max(high.abs());
    if !size.is_normal() {
        return (0.0, 1.0);
    }
    let margin = (0.1 * size - (high - low)).max(0.0) / 2.0;
    (low - margin, high + margin)
}

pub fn escape(text: &str) -> String {
    quick_xml::escape::escape(one_line(text)).into_owned()
}
