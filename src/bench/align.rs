//! Follows each series through the rounds of both sides.

use std::{
    borrow::Cow,
    collections::{HashMap, HashSet},
};

use indexmap::IndexMap;

use super::{
    BenchRound, BetterDirection, Measurement, MissingValue, MissingValueKind, RoundPair,
    SideMismatch, direction_of, is_included, label,
};
use crate::model::BenchRules;

/// One side's measurements of a series, each with its round.
#[derive(Debug, Default)]
pub struct SideValues<'a> {
    pub values: Vec<(usize, &'a Measurement)>,
    /// The most serious gap in any round.
    pub gap: Option<&'a MissingValue>,
}

#[derive(Debug, Default)]
pub struct AlignedSeries<'a> {
    pub name: Cow<'a, str>,
    pub base: SideValues<'a>,
    pub head: SideValues<'a>,
}

/// A series' two values in one round.
#[derive(Debug, Clone, Copy)]
pub struct RoundValues<'a> {
    pub round: usize,
    pub base: &'a Measurement,
    pub head: &'a Measurement,
}

pub fn align(pairs: &[RoundPair]) -> Vec<AlignedSeries<'_>> {
    let rounds: Vec<&BenchRound> = pairs.iter().flat_map(|pair| [&pair.base, &pair.head]).collect();
    let shared: HashSet<&str> = rounds.iter().flat_map(|round| round.shared_names()).collect();
    let mut sides = IndexMap::<Cow<str>, [SideValues; 2]>::new();
    for (index, (round, labels)) in rounds.iter().zip(file_labels(&rounds)).enumerate() {
        let number = index / 2;
        let side = index % 2;
        for (report, label) in round.reports.iter().zip(&labels) {
            for measurement in &report.series {
                let name = label::qualify(&measurement.name, label, &shared);
                sides.entry(name).or_default()[side].values.push((number, measurement));
            }
            for gap in &report.gaps {
                if gap.kind == MissingValueKind::Skipped && !round.had_to_measure(&gap.name) {
                    continue;
                }
                let name = label::qualify(&gap.name, label, &shared);
                let worst = &mut sides.entry(name).or_default()[side].gap;
                if worst.is_none_or(|known| known.kind < gap.kind) {
                    *worst = Some(gap);
                }
            }
        }
    }
    let suite = sides.into_iter().map(|(name, [base, head])| AlignedSeries { name, base, head });
    let mut suite: Vec<_> = suite.collect();
    if !rounds.iter().all(|round| round.is_whole()) {
        let ran_all: Vec<bool> = pairs.iter().map(has_head_ignored_the_request).collect();
        for series in &mut suite {
            series.drop_unasked_halves(pairs, &ran_all);
        }
        suite.retain(|series| series.first_values().next().is_some() || series.gap().is_some());
    }
    spread_faults(suite)
}

/// A head that has measured most of what the base has, beyond the request, has lost the rest.
fn has_head_ignored_the_request(pair: &RoundPair) -> bool {
    let unasked = |side: &BenchRound| {
        let series = side.reports.iter().flat_map(|report| &report.series);
        series.filter(|series| !side.had_to_measure(&series.name)).count()
    };
    2 * unasked(&pair.head) > unasked(&pair.base)
}

/// A round that measures only some series may lack files, so its files get the labels of a whole round's.
fn file_labels(rounds: &[&BenchRound]) -> Vec<Vec<String>> {
    let whole: Vec<_> =
        rounds.iter().filter(|round| round.is_whole()).map(|it| it.paths()).collect();
    let labels = label::files(&whole);
    let by_path: HashMap<&str, &String> =
        whole.iter().flatten().copied().zip(labels.iter().flatten()).collect();
    let mut of_whole_rounds = labels.iter();
    let labels_of = |round: &&BenchRound| {
        if round.is_whole() {
            return of_whole_rounds.next().cloned().unwrap_or_default();
        }
        let label =
            |path| by_path.get(path).map_or_else(|| String::from(path), ToString::to_string);
        round.paths().into_iter().map(label).collect()
    };
    rounds.iter().map(labels_of).collect()
}

/// A tool may report a fault for a whole workload or package. The series of it that the head
/// lacks have then failed, and were not removed.
fn spread_faults(mut suite: Vec<AlignedSeries>) -> Vec<AlignedSeries> {
    let faults: HashMap<String, &MissingValue> = (suite.iter())
        .filter(|series| series.first_values().next().is_none())
        .filter_map(|series| Some((series.name.to_string(), series.head.fault()?)))
        .collect();
    let mut spread = HashSet::new();
    for series in &mut suite {
        if series.head.gap.is_some() || series.head.values.len() >= series.base.values.len() {
            continue;
        }
        let mut separators = series.name.rmatch_indices(['|', '/', '.', '-']);
        if let Some((parent, gap)) =
            separators.find_map(|(at, _)| faults.get_key_value(&series.name[..at]))
        {
            series.head.gap = Some(gap);
            // A series that is not judged would keep the fault from view.
            if series.first_values().any(|first| first.judged) {
                spread.insert(parent.as_str());
            }
        }
    }
    suite.retain(|series| !spread.contains(&*series.name));
    suite
}

impl<'a> SideValues<'a> {
    /// The gap, unless the benchmark was skipped on purpose.
    pub fn fault(&self) -> Option<&'a MissingValue> {
        self.gap.filter(|gap| gap.kind != MissingValueKind::Skipped)
    }
}

impl<'a> AlignedSeries<'a> {
    /// The rounds in which both sides have a value.
    pub fn paired(&self) -> impl Iterator<Item = RoundValues<'a>> {
        self.base.values.iter().filter_map(|&(round, base)| {
            let at = self.head.values.binary_search_by_key(&round, |&(round, _)| round).ok()?;
            Some(RoundValues { round, base, head: self.head.values[at].1 })
        })
    }

    /// One side's script may ignore the request and measure more than the other's. That is no loss.
    fn drop_unasked_halves(&mut self, pairs: &[RoundPair], head_ran_all: &[bool]) {
        let paired: Vec<usize> = self.paired().map(|both| both.round).collect();
        for (side, is_base) in [(&mut self.base, true), (&mut self.head, false)] {
            side.values.retain(|(round, value)| {
                paired.contains(round)
                    || pairs[*round].head.had_to_measure(&value.name)
                    || (is_base && head_ran_all[*round])
            });
        }
    }

    pub fn has_value_in(&self, round: usize) -> bool {
        self.head.values.binary_search_by_key(&round, |&(round, _)| round).is_ok()
    }

    /// What its file calls it, which is what a tool's filter knows.
    pub fn name_in_file(&self) -> &str {
        self.first_values().next().map_or(&self.name, |first| label::without_number(&first.name))
    }

    pub fn gap(&self) -> Option<&'a MissingValue> {
        self.head.gap.or(self.base.gap)
    }

    pub fn is_judged_by(&self, rules: &BenchRules) -> bool {
        let judged = match self.first_values().next() {
            Some(first) => first.judged,
            None => self.gap().is_some_and(|gap| gap.judged),
        };
        is_included(&self.name, judged, rules)
    }

    pub fn direction_by(&self, rules: &BenchRules) -> Option<BetterDirection> {
        direction_of(&self.name, self.first_values().find_map(|first| first.direction), rules)
    }

    /// Each side's first measurement. The base leads, so that a change cannot alter how
    /// it is judged.
    pub fn first_values(&self) -> impl Iterator<Item = &'a Measurement> {
        [&self.base, &self.head].into_iter().filter_map(|side| Some(side.values.first()?.1))
    }
}

impl RoundValues<'_> {
    /// How the sides were measured differently, which makes their values incomparable.
    pub fn mismatch(&self, pairs: &[RoundPair]) -> Option<SideMismatch> {
        let RoundPair { base, head } = &pairs[self.round];
        let machines = base.machine().zip(head.machine()).map(|(b, h)| (b.as_str(), h.as_str()));
        let setups = self.base.setup.as_deref().zip(self.head.setup.as_deref());
        let units = Some((self.base.unit.as_str(), self.head.unit.as_str()));
        let stated = base.stated_machine().zip(head.stated_machine());
        let mut both = [setups, machines, stated, units].into_iter().flatten();
        let (base, head) = both.find(|(base, head)| base != head)?;
        let head_unit = (self.base.unit != self.head.unit).then(|| self.head.unit.clone());
        Some(SideMismatch { base: base.into(), head: head.into(), head_unit })
    }
}
