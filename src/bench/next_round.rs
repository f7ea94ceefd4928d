//! Whether there is to be another round, and which series it must measure.

use std::collections::{BTreeSet, HashSet};

use itertools::Itertools as _;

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
    let spent: usize = measured.iter().map(MeasuredSeries::rounds_paid_for).sum();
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
    let would_go_wrong = pairs.iter().any(has_missed_a_series) || renames_its_files(pairs);
    if is_early || is_all || cannot_be_listed || would_go_wrong {
        return Some(Vec::new());
    }
    Some(names.into_iter().map(Into::into).collect())
}

/// Whether a side left out a series that it was asked for, as a faulty filter does.
fn has_missed_a_series(pair: &RoundPair) -> bool {
    [&pair.base, &pair.head].into_iter().filter(|side| !side.is_whole()).any(|side| {
        let series = side.reports.iter().flat_map(|report| &report.series);
        let found: HashSet<&str> = series.map(|it| it.name.as_str()).collect();
        side.asked.iter().any(|name| !found.contains(name.as_str()))
    })
}

/// Where only their files tell series apart, a round that lacks some files must name the rest as before.
fn renames_its_files(pairs: &[RoundPair]) -> bool {
    let whole = || pairs.iter().filter(|pair| pair.head.is_whole());
    whole().any(|pair| !pair.head.shared_names().is_empty())
        && !whole().map(|pair| (pair.base.paths(), pair.head.paths())).all_equal()
}
