//! Whether there is to be another round, and which series it must measure.

use std::collections::{BTreeSet, HashSet};

use super::{
    comparison::{FIRST_ROUNDS, most_rounds},
    measured::{JudgedSeries, MeasuredSeries, RoundsLeft},
    round::RoundPair,
};
use crate::model::{BenchRules, Verdict};

/// Scripts join the names into one filter, and Linux limits an argument to twice this.
const MAX_LIST_BYTES: usize = 64 << 10;

/// The rules allow `max_rounds` whole rounds. What narrower rounds leave of that follows up likely slowdowns.
pub fn rounds_left(
    measured: &[MeasuredSeries<'_>],
    rounds: u32,
    rules: &BenchRules,
) -> impl Fn(&MeasuredSeries<'_>) -> RoundsLeft {
    let max_rounds = rules.max_rounds as usize;
    let spent: usize = measured.iter().map(MeasuredSeries::rounds_measured).sum();
    let has_spared =
        spent < measured.len() * max_rounds && measured.iter().any(|series| series.was_spared);
    let may_go_on = rounds < rules.max_rounds || (rounds < most_rounds(rules) && has_spared);
    move |series| match series.rounds_measured() {
        _ if !may_go_on => RoundsLeft::None,
        own if own < max_rounds => RoundsLeft::Any,
        _ => RoundsLeft::ToFollowUp,
    }
}

/// `None` if no round is wanted. An empty list asks for all series.
pub fn open_series(
    judged: &[JudgedSeries],
    measured: &[MeasuredSeries<'_>],
    pairs: &[RoundPair],
    verdict: Verdict,
) -> Option<Vec<String>> {
    let is_early = pairs.len() < FIRST_ROUNDS as usize;
    // A team's own workflow is not run again for a single round that shows nothing.
    if is_early && verdict.is_green() {
        return None;
    }
    // Once the check fails, only further slowdowns are worth the time.
    let is_open = |series: &JudgedSeries| {
        series.undecided && (verdict != Verdict::Fail || series.looks_worse)
    };
    let open = judged.iter().zip(measured).filter(|(series, _)| is_open(series));
    let names: BTreeSet<&str> = open.map(|(_, series)| series.name_in_file()).collect();
    if names.is_empty() {
        return None;
    }
    let is_all = measured.iter().all(|series| names.contains(series.name_in_file()));
    let cannot_be_listed = names.iter().any(|name| name.contains(['\r', '\n']))
        || names.iter().map(|name| name.len() + 1).sum::<usize>() > MAX_LIST_BYTES;
    if is_early || is_all || cannot_be_listed || pairs.iter().any(has_missed_a_series) {
        return Some(Vec::new());
    }
    Some(names.into_iter().map(Into::into).collect())
}

/// Whether both sides left out a series that they were asked for, as a faulty filter does.
fn has_missed_a_series(pair: &RoundPair) -> bool {
    if pair.head.is_whole() {
        return false;
    }
    let reports = pair.base.reports.iter().chain(&pair.head.reports);
    let found: HashSet<&str> =
        reports.flat_map(|report| &report.series).map(|it| it.name.as_str()).collect();
    pair.head.asked.iter().any(|name| !found.contains(name.as_str()))
}
