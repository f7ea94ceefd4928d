//! Follows each series through the rounds of both sides.

use std::{
    borrow::Cow,
    collections::{HashMap, HashSet},
};

use indexmap::IndexMap;

use super::{
    BenchRound, BetterDirection, Measurement, MissingValue, MissingValueKind, RoundPair,
    SideMismatch, label, series,
};
use crate::model::BenchRules;

/// What one side has of a series, by round.
#[derive(Debug, Default)]
pub struct SideValues<'a> {
    pub values: Vec<(usize, &'a Measurement)>,
    /// The gravest of its gaps.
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

pub fn tracks(pairs: &[RoundPair]) -> Vec<AlignedSeries<'_>> {
    let rounds: Vec<&BenchRound> = pairs.iter().flat_map(|pair| [&pair.base, &pair.head]).collect();
    let shared: HashSet<&str> = rounds.iter().flat_map(|round| round.shared_names()).collect();
    let mut trails = IndexMap::<Cow<str>, [SideValues; 2]>::new();
    for (index, (round, labels)) in rounds.iter().zip(label::files(&rounds)).enumerate() {
        let (number, side) = (index / 2, index % 2);
        for (report, label) in round.reports.iter().zip(&labels) {
            for series in &report.series {
                let name = label::qualify(&series.name, label, &shared);
                trails.entry(name).or_default()[side].values.push((number, series));
            }
            for gap in &report.gaps {
                let name = label::qualify(&gap.name, label, &shared);
                let gravest = &mut trails.entry(name).or_default()[side].gap;
                *gravest = gravest.filter(|known| known.kind >= gap.kind).or(Some(gap));
            }
        }
    }
    let tracks = trails.into_iter().map(|(name, [base, head])| AlignedSeries { name, base, head });
    spread_faults(tracks.collect())
}

/// A tool may report a fault for a whole workload or package. The series of it that the head
/// lacks have then failed, and were not removed.
fn spread_faults(mut tracks: Vec<AlignedSeries>) -> Vec<AlignedSeries> {
    let faults: HashMap<String, &MissingValue> = (tracks.iter())
        .filter(|track| track.samples().next().is_none())
        .filter_map(|track| Some((track.name.to_string(), track.head.fault()?)))
        .collect();
    let mut spread = HashSet::new();
    for track in &mut tracks {
        if track.head.gap.is_some() || track.head.values.len() >= track.base.values.len() {
            continue;
        }
        let mut wholes = track.name.rmatch_indices(['|', '/', '.', '-']);
        if let Some((whole, gap)) =
            wholes.find_map(|(at, _)| faults.get_key_value(&track.name[..at]))
        {
            track.head.gap = Some(gap);
            spread.insert(whole.as_str());
        }
    }
    tracks.retain(|track| !spread.contains(&*track.name));
    tracks
}

impl<'a> SideValues<'a> {
    /// A gap that nobody chose.
    pub fn fault(&self) -> Option<&'a MissingValue> {
        self.gap.filter(|gap| gap.kind != MissingValueKind::Skipped)
    }
}

impl<'a> AlignedSeries<'a> {
    /// The rounds in which both sides have a value.
    pub fn matches(&self) -> impl Iterator<Item = RoundValues<'a>> {
        self.base.values.iter().filter_map(|&(round, base)| {
            let at = self.head.values.binary_search_by_key(&round, |&(round, _)| round).ok()?;
            Some(RoundValues { round, base, head: self.head.values[at].1 })
        })
    }

    pub fn gap(&self) -> Option<&'a MissingValue> {
        self.head.gap.or(self.base.gap)
    }

    pub fn is_judged_by(&self, rules: &BenchRules) -> bool {
        let judged = match self.samples().next() {
            Some(series) => series.judged,
            None => self.gap().is_some_and(|gap| gap.judged),
        };
        series::is_included(&self.name, judged, rules)
    }

    pub fn direction_by(&self, rules: &BenchRules) -> Option<BetterDirection> {
        series::direction(&self.name, self.samples().find_map(|series| series.direction), rules)
    }

    /// The base's first series and the head's. The base leads, so that a change cannot alter how
    /// it is judged.
    pub fn samples(&self) -> impl Iterator<Item = &'a Measurement> {
        [&self.base, &self.head].into_iter().filter_map(|trail| Some(trail.values.first()?.1))
    }
}

impl RoundValues<'_> {
    /// Why the two values say nothing about the change, if so.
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
