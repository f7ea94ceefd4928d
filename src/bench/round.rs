//! One process run of one side: the unit of evidence.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, HashMap, HashSet},
};

use itertools::Itertools as _;
use serde::{Deserialize, Serialize};

use super::{MAX_SERIES, Measurement, MissingValue, MissingValueKind, label};
use crate::{
    accounting::IgnoredFiles,
    model::{Digest, MachineName},
};

const MAX_CAUSE_BYTES: usize = 300;
const MAX_NAME_BYTES: usize = 1024;

/// Cuts a text that is repeated for many series. A digest keeps two long ones apart.
pub(super) fn bounded(text: &str) -> String {
    if text.len() <= MAX_NAME_BYTES {
        return text.into();
    }
    let digest = Digest::of_bytes(text.as_bytes()).to_string();
    format!("{}…{}", &text[..text.floor_char_boundary(MAX_NAME_BYTES - 20)], &digest[..16])
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct BenchRound {
    pub(crate) reports: Vec<BenchReport>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) machine: Option<MachineName>,
    #[serde(default, skip_serializing_if = "IgnoredFiles::is_empty")]
    pub(crate) ignored: IgnoredFiles,
}

/// A run of the base and the run of the head that was made next to it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RoundPair {
    pub base: BenchRound,
    pub head: BenchRound,
}

impl RoundPair {
    /// A rerun of some of a workflow's jobs keeps the files of the others, which are no new evidence.
    /// Says whether anything is left.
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

    pub fn machine(&self) -> Option<&MachineName> {
        self.machine.as_ref()
    }

    /// Every series, with a finite value and a name of its own: a name that several files use
    /// becomes `file: name`.
    pub fn series(&self) -> impl Iterator<Item = Measurement> {
        let shared = self.shared_names();
        let labels = label::files(&[self]).remove(0);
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

    /// The first of the gaps that matter most, to say why values are missing.
    pub fn worst_gap(&self) -> Option<&MissingValue> {
        self.gaps().min_by_key(|gap| Reverse(gap.kind))
    }

    /// What the files say of the machine that they were made on.
    pub fn stated_machine(&self) -> Option<&str> {
        self.reports.iter().find_map(|report| report.machine.as_deref())
    }

    /// The names that more than one file uses.
    pub(super) fn shared_names(&self) -> HashSet<&str> {
        if self.reports.len() < 2 {
            return HashSet::new();
        }
        let mut first_use = HashMap::new();
        let mut shared = HashSet::new();
        for (index, report) in self.reports.iter().enumerate() {
            shared
                .extend(report.names().filter(|&n| *first_use.entry(n).or_insert(index) != index));
        }
        shared
    }
}

impl FromIterator<Measurement> for BenchRound {
    fn from_iter<I: IntoIterator<Item = Measurement>>(series: I) -> Self {
        let mut report = BenchReport::default();
        series.into_iter().for_each(|series| report.push(series));
        Self { reports: vec![report.finish("")], ..Self::default() }
    }
}

/// What one file holds.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct BenchReport {
    pub path: String,
    /// What the file says of the machine that it was made on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub machine: Option<String>,
    pub series: Vec<Measurement>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub gaps: Vec<MissingValue>,
    /// For each name that several series had, how many did.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub namesakes: BTreeMap<String, usize>,
}

impl BenchReport {
    /// A value that is no number becomes a gap.
    pub fn push(&mut self, series: Measurement) {
        let name = bounded(&series.name);
        if !series.value.is_finite() {
            let (kind, cause) = (MissingValueKind::Unreadable, "its value is not a number".into());
            self.push_gap(MissingValue { name, kind, cause, judged: series.judged });
        } else if self.size() <= MAX_SERIES {
            self.series.push(Measurement { name, ..series });
        }
    }

    pub fn gap(&mut self, name: impl AsRef<str>, kind: MissingValueKind, cause: &str) {
        let cause = cause.trim();
        let cause = cause[..cause.floor_char_boundary(MAX_CAUSE_BYTES)].into();
        self.push_gap(MissingValue { name: bounded(name.as_ref()), kind, cause, judged: true });
    }

    fn push_gap(&mut self, gap: MissingValue) {
        if self.size() <= MAX_SERIES {
            self.gaps.push(gap);
        }
    }

    /// It stops growing just past [`MAX_SERIES`], at which its round is refused.
    pub fn size(&self) -> usize {
        self.series.len() + self.gaps.len()
    }

    /// Numbers the later uses of a name, so that none hides another.
    pub fn finish(mut self, path: &str) -> Self {
        let mut uses = HashMap::<String, usize>::new();
        for series in &mut self.series {
            let count = uses.entry(series.name.clone()).or_default();
            *count += 1;
            if *count > 1 {
                series.name = format!("{} #{count}", series.name);
            }
        }
        let namesakes = uses.into_iter().filter(|&(_, count)| count > 1).collect();
        // A reader may have named the part of the file that this is.
        let path = if self.path.is_empty() { path.into() } else { format!("{path}/{}", self.path) };
        Self { path, namesakes, ..self }
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        let gaps = self.gaps.iter().map(|gap| gap.name.as_str());
        self.series.iter().map(|series| series.name.as_str()).chain(gaps)
    }
}
