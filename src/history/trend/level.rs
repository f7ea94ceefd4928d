//! Levels and noise of a few neighbouring points. These run for every value of a history, so they
//! do not allocate.

use crate::bench::RunningMoments;

const CAPACITY: usize = 40;

/// The distance given to a move from, to or across zero: that of a factor of a thousand.
const FAR: f64 = 6.9;

/// The mean of normal noise's jumps, capped at their upper quartile, is this share of its deviation.
const CAPPED_MEAN: f64 = 0.945;

/// The change as a difference of logarithms, with the sign of `to - from`.
pub(super) fn distance(from: f64, to: f64) -> f64 {
    if from == to {
        return 0.0;
    }
    let ratio = to / from;
    let size = if ratio.is_normal() && ratio > 0.0 { ratio.ln() } else { FAR };
    size.copysign(to - from)
}

/// The median of one to [`CAPACITY`] values.
pub(super) fn median(values: &[f64]) -> f64 {
    let mut buffer = [0.0; CAPACITY];
    let copy = &mut buffer[..values.len()];
    copy.copy_from_slice(values);
    let (below, &mut upper, _) = copy.select_nth_unstable_by(values.len() / 2, f64::total_cmp);
    if values.len() % 2 == 1 {
        return upper;
    }
    below.iter().copied().fold(f64::MIN, f64::max).midpoint(upper)
}

/// The standard deviation that the jumps between points imply, whatever a few spikes add. It is
/// widened while there are few of them.
pub(super) fn noise(jumps: &[f64]) -> f64 {
    let mut buffer = [0.0; CAPACITY];
    let mut count = 0;
    for &jump in jumps.iter().filter(|jump| !jump.is_nan()) {
        buffer[count] = jump;
        count += 1;
    }
    if count == 0 {
        return 0.0;
    }
    let jumps = &mut buffer[..count];
    let cap = *jumps.select_nth_unstable_by((3 * count - 1) / 4, f64::total_cmp).1;
    let mean = jumps.iter().map(|jump| jump.min(cap)).sum::<f64>() / count as f64;
    mean / CAPPED_MEAN * (1.0 + 2.0 / count as f64)
}

/// Whether a straight line explains the values better than two levels that meet at `step`.
pub(super) fn fits_a_line_better(values: &[f64], step: usize) -> bool {
    let scatter = |values: &[f64]| {
        let mut moments = RunningMoments::default();
        values.iter().for_each(|&value| moments.add(value));
        if values.len() > 1 { moments.variance() * (values.len() - 1) as f64 } else { 0.0 }
    };
    let middle = (values.len() - 1) as f64 / 2.0;
    let offsets = || (0..values.len()).map(|at| at as f64 - middle);
    let moment: f64 = offsets().zip(values).map(|(offset, value)| offset * value).sum();
    let explained = moment.powi(2) / offsets().map(|offset| offset.powi(2)).sum::<f64>();
    scatter(values) - explained < scatter(&values[..step]) + scatter(&values[step..])
}
