//! Coarse timers. One can repeat itself in every round, and still be off by almost a tick.

use itertools::Itertools as _;

use super::{stats, unit::MeasureUnit};

/// A time with more digits than this is as fine as any threshold.
const MAX_DIGITS: i32 = 4;

/// The tick of Windows' CPU times.
const WINDOWS_TICK: f64 = 1.0 / 64.0;

/// Ticks that timers are known to have, each with how far its printed times may be from a multiple.
const KNOWN_TICKS: [(f64, f64); 3] = [(WINDOWS_TICK, 1e-3), (0.015_600_1, 1e-3), (0.01, 1e-9)];

/// With fewer different times, all of them could be multiples of a known tick by chance.
const FEWEST_TIMES: usize = 5;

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
    let has_moved = smallest.is_finite();
    from_steps.or(is_on_windows.then_some(WINDOWS_TICK)).or_else(|| known_tick(times, has_moved))
}

fn known_tick(times: &[f64], has_moved: bool) -> Option<f64> {
    let different = times.iter().map(|time| time.to_bits()).unique().take(FEWEST_TIMES).count();
    if different + usize::from(has_moved) < FEWEST_TIMES {
        return None;
    }
    let fits = |&(tick, slack): &(f64, f64)| {
        let is_near = |time: &f64| (time - (time / tick).round().max(1.0) * tick).abs() < slack;
        times.iter().filter(|time| **time != 0.0).all(is_near)
    };
    KNOWN_TICKS.into_iter().find(fits).map(|(tick, slack)| tick + slack)
}

fn is_multiple(value: f64, step: f64) -> bool {
    let ticks = value.abs() / step;
    (ticks - ticks.round()).abs() <= 1e-9 * ticks
}
