//! Rounds in which the GPU ran the two sides at different clocks.
//!
//! Time is the measure, since a kernel that waits for memory does not follow the clock. Cycles only
//! tell whether the clock could explain a change, or hide one.

use super::{align::RoundValues, comparison::ClockNote, measurement::GpuClock, stats};

/// Clocks that differ by less than this share of the threshold are alike.
const ALIKE: f64 = 0.5;

/// What the clocks leave of a series' rounds.
pub struct ClockedRounds<'a> {
    /// The rounds to judge. Never empty.
    pub rounds: Vec<RoundValues<'a>>,
    /// Set if the clocks differed in half of the rounds or more, so that it may be the change's doing.
    /// All rounds are then judged, and this is their change in cycles.
    pub change_in_cycles: Option<f64>,
    pub note: Option<ClockNote>,
}

/// `paired` is not empty.
pub fn sort_out(paired: Vec<RoundValues<'_>>, threshold: f64) -> ClockedRounds<'_> {
    let is_unlike = |both: &RoundValues| {
        clocks_of(both)
            .is_some_and(|[base, head]| (head.hertz / base.hertz).ln().abs() > ALIKE * threshold)
    };
    let is_throttled =
        |both: &RoundValues| clocks_of(both).iter().flatten().any(|clock| clock.is_throttled);
    let odd: Vec<_> = paired.iter().filter(|both| is_unlike(both) || is_throttled(both)).collect();
    if odd.is_empty() {
        return ClockedRounds { rounds: paired, change_in_cycles: None, note: None };
    }

    let clock =
        |side: usize| stats::mean(odd.iter().filter_map(|both| Some(clocks_of(both)?[side].hertz)));
    let unlike_rounds = paired.iter().filter(|both| is_unlike(both)).count();
    let note = ClockNote {
        rounds: odd.len(),
        base_hertz: clock(0),
        head_hertz: clock(1),
        is_throttled: paired.iter().any(is_throttled),
        change_in_cycles: change_in_cycles(odd.iter().copied()),
    };
    if 2 * unlike_rounds >= paired.len() {
        let change_in_cycles = Some(change_in_cycles(paired.iter()).unwrap_or(0.0));
        return ClockedRounds { rounds: paired, change_in_cycles, note: Some(note) };
    }
    let alike = paired.iter().copied().filter(|both| !is_unlike(both));
    ClockedRounds { rounds: alike.collect(), change_in_cycles: None, note: Some(note) }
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
