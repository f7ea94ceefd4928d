//! Rounds in which the GPU ran the two sides at different clocks.
//!
//! Time is the measure, since a kernel that waits for memory does not follow the clock. Cycles only
//! tell whether the clock could explain a change, or hide one.

use super::{align::RoundValues, comparison::ClockNote, measurement::GpuClock, stats};

/// Clocks that differ by less than this share of the threshold are alike.
const ALIKE: f64 = 0.5;

/// A round whose change is this many times that of its clocks counts all the same.
const BEYOND_THE_CLOCK: f64 = 4.0;

/// What the clocks leave of a series' rounds.
pub struct ClockedRounds<'a> {
    /// The rounds to judge. Never empty.
    pub rounds: Vec<RoundValues<'a>>,
    /// The clocks differed in half of the rounds or more, so it may be the change's doing. All rounds
    /// are then judged, in time and in cycles.
    pub are_unlike: bool,
    pub note: Option<ClockNote>,
}

/// `paired` is not empty.
pub fn sort_out(paired: Vec<RoundValues<'_>>, threshold: f64) -> ClockedRounds<'_> {
    let is_unlike = |both: &RoundValues| clock_effect(both).abs() > ALIKE * threshold;
    let is_throttled =
        |both: &RoundValues| clocks_of(both).iter().flatten().any(|clock| clock.is_throttled);
    let odd: Vec<_> = paired.iter().filter(|both| is_unlike(both) || is_throttled(both)).collect();
    let oddest = odd.iter().max_by(|a, b| clock_effect(a).abs().total_cmp(&clock_effect(b).abs()));
    let Some([base, head]) = oddest.and_then(|both| clocks_of(both)) else {
        return ClockedRounds { rounds: paired, are_unlike: false, note: None };
    };

    let unlike_rounds = paired.iter().filter(|both| is_unlike(both)).count();
    let note = ClockNote {
        rounds: odd.len(),
        base_hertz: base.hertz,
        head_hertz: head.hertz,
        is_throttled: paired.iter().any(is_throttled),
        change_in_cycles: change_in_cycles(odd.iter().copied()),
    };
    if 2 * unlike_rounds >= paired.len() {
        return ClockedRounds { rounds: paired, are_unlike: true, note: Some(note) };
    }
    let counts = |both: &RoundValues| {
        let effect = (both.head.value / both.base.value).ln();
        !is_unlike(both) || effect.abs() > BEYOND_THE_CLOCK * clock_effect(both).abs()
    };
    let rounds = paired.iter().copied().filter(counts).collect();
    ClockedRounds { rounds, are_unlike: false, note: Some(note) }
}

/// The logarithm of the head's clock over the base's, or zero.
pub fn clock_effect(both: &RoundValues<'_>) -> f64 {
    clocks_of(both).map_or(0.0, |[base, head]| (head.hertz / base.hertz).ln())
}

fn clocks_of(both: &RoundValues<'_>) -> Option<[GpuClock; 2]> {
    Some([both.base.clock?, both.head.clock?])
}

fn change_in_cycles<'a>(rounds: impl Iterator<Item = &'a RoundValues<'a>>) -> Option<f64> {
    let effect = |both: &RoundValues| {
        let [base, head] = clocks_of(both)?;
        Some((both.head.value / both.base.value * head.hertz / base.hertz).ln())
    };
    stats::finite(stats::mean(rounds.filter_map(effect)).exp_m1())
}
