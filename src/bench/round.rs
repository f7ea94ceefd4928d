//! One process run of one side: the unit of evidence.

use std::{
    cmp::Reverse,
    collections::{BTreeSet, HashSet},
};

use itertools::Itertools as _;

use super::{BenchReport, Measurement, MissingValue, label, label::without_number};
use crate::{accounting::IgnoredFiles, model::MachineName};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct BenchRound {
    pub(crate) reports: Vec<BenchReport>,
    pub(crate) machine: Option<MachineName>,
    pub(crate) ignored: IgnoredFiles,
    /// The series that the run was asked for. Empty if it was to measure all.
    pub(crate) asked: BTreeSet<String>,
}

/// A run of the base and the run of the head that was made next to it.
#[derive(Debug, Clone, PartialEq)]
pub struct RoundPair {
    pub base: BenchRound,
    pub head: BenchRound,
}

impl RoundPair {
    /// A rerun of some of a workflow's jobs keeps the files of the others, which are no new evidence.
    /// Returns whether any result is left.
    pub fn drop_repeats_of(&mut self, earlier: &[RoundPair]) -> bool {
        let mut repeated = HashSet::new();
        for pair in earlier {
            let on_base = self.base.repeats_of(&pair.base);
            repeated.extend(self.head.repeats_of(&pair.head).intersection(&on_base).cloned());
        }
        for report in self.base.reports.iter_mut().chain(&mut self.head.reports) {
            report.series.retain(|series| !repeated.contains(&series.name));
        }
        self.head.reports.iter().any(|report| report.size() > 0)
    }
}

impl BenchRound {
    /// The names whose values are all as in an earlier round.
    fn repeats_of(&self, earlier: &Self) -> HashSet<String> {
        let values = |round: &'_ Self| {
            let all = round.reports.iter().flat_map(|report| &report.series);
            all.map(|series| (series.name.clone(), series.value)).into_group_map()
        };
        let before = values(earlier);
        let same =
            values(self).into_iter().filter(|(name, values)| before.get(name) == Some(values));
        same.map(|(name, _)| name).collect()
    }

    pub fn with_machine(self, machine: MachineName) -> Self {
        Self { machine: Some(machine), ..self }
    }

    pub fn asked_for(self, asked: BTreeSet<String>) -> Self {
        Self { asked, ..self }
    }

    pub fn is_whole(&self) -> bool {
        self.asked.is_empty()
    }

    /// Whether the run had to give this series, under the name that its file has for it.
    pub(super) fn had_to_measure(&self, name: &str) -> bool {
        self.is_whole() || self.asked.contains(name) || self.asked.contains(without_number(name))
    }

    pub fn machine(&self) -> Option<&MachineName> {
        self.machine.as_ref()
    }

    /// Every series, with a finite value and a name of its own: a name that several files use
    /// becomes `file: name`.
    pub fn series(&self) -> impl Iterator<Item = Measurement> {
        let shared = self.shared_names();
        let labels = label::files(&[self.paths()]).remove(0);
        let mut all = Vec::new();
        for (report, label) in self.reports.iter().zip(labels) {
            all.extend(report.series.iter().map(|series| Measurement {
                name: label::qualify(&series.name, &label, &shared).into_owned(),
                ..series.clone()
            }));
        }
        all.into_iter()
    }

    /// The benchmarks that failed, were skipped or could not be read.
    pub fn gaps(&self) -> impl Iterator<Item = &MissingValue> {
        self.reports.iter().flat_map(|report| &report.gaps)
    }

    /// The first gap of the most serious kind.
    pub fn worst_gap(&self) -> Option<&MissingValue> {
        self.gaps().min_by_key(|gap| Reverse(gap.kind))
    }

    /// What the files say of the machine that they were made on.
    pub fn stated_machine(&self) -> Option<&str> {
        self.reports.iter().find_map(|report| report.machine.as_deref())
    }

    pub(super) fn paths(&self) -> Vec<&str> {
        self.reports.iter().map(|report| report.path.as_str()).collect()
    }

    /// The names that more than one file uses.
    pub(super) fn shared_names(&self) -> HashSet<&str> {
        if self.reports.len() < 2 {
            return HashSet::new();
        }
        self.reports.iter().flat_map(|report| report.names().unique()).duplicates().collect()
    }
}

impl FromIterator<Measurement> for BenchRound {
    fn from_iter<I: IntoIterator<Item = Measurement>>(series: I) -> Self {
        let mut report = BenchReport::default();
        series.into_iter().for_each(|series| report.push(series));
        Self { reports: vec![report.finish("")], ..Self::default() }
    }
}
