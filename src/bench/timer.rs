//! Coarse timers. One can repeat itself in every round, and still be off by almost a tick.

use super::{stats, unit::MeasureUnit};

/// A time with more digits than this is as fine as any threshold.
const MAX_DIGITS: i32 = 4;

/// The tick of Windows' CPU times.
const WINDOWS_TICK: f64 = 1.0 / 64.0;

/// The step of a time's last digit, in seconds: 1 ms for `120 ms`, and 10 ms for `0.12 s`.
pub fn tick_of(value: f64, unit: &str) -> Option<f64> {
    let (one, normal) = MeasureUnit::normalise(1.0, unit);
    if normal.as_str() != "s" {
        return None;
    }
    let mut steps = (0..=12).map(|decimals| 10f64.powi(-decimals));
    let step = steps.find(|&step| is_multiple(value, step))?;
    (value.abs() / step < 10f64.powi(MAX_DIGITS)).then_some(step * one)
}

/// A tick that the digits do not show, such as 10 ms in times that are given in milliseconds.
/// `steps` are the changes of one side from a round to the next, and `times` all values of the suite.
pub fn tick_of_suite(steps: impl Iterator<Item = f64>, times: &[f64]) -> Option<f64> {
    let smallest = steps.map(f64::abs).filter(|step| *step > 0.0).fold(f64::NAN, f64::min);
    let is_tick = |tick: &f64| times.iter().all(|time| is_multiple(*time, *tick));
    let from_steps = stats::finite(smallest).filter(is_tick);
    // Halves and quarters of a second are multiples of it too, and come from no such timer.
    let is_on_windows = is_tick(&WINDOWS_TICK) && !is_tick(&(8.0 * WINDOWS_TICK));
    from_steps.or(is_on_windows.then_some(WINDOWS_TICK))
}

fn is_multiple(value: f64, step: f64) -> bool {
    let ticks = value.abs() / step;
    (ticks - ticks.round()).abs() <= 1e-9 * ticks
}
