//! The results of one file, as a format's reader collects them.

use std::collections::{BTreeMap, HashMap};

use super::{Measurement, MissingValue, MissingValueKind};
use crate::model::Digest;

/// The most series in a round: far above any real suite, and few enough to store ten rounds.
pub const MAX_SERIES: usize = 200_000;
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

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct BenchReport {
    pub path: String,
    /// What the file says of the machine that it was made on.
    pub machine: Option<String>,
    pub series: Vec<Measurement>,
    pub gaps: Vec<MissingValue>,
    /// For each name that several series had, how many did.
    pub namesakes: BTreeMap<String, usize>,
}

impl BenchReport {
    /// Adds the measurement, or a gap if its value is not a number.
    pub fn push(&mut self, measurement: Measurement) {
        let name = bounded(&measurement.name);
        if !measurement.value.is_finite() {
            let kind = MissingValueKind::Unreadable;
            let cause = "its value is not a number".into();
            self.push_gap(MissingValue { name, kind, cause, judged: measurement.judged });
        } else if self.size() <= MAX_SERIES {
            self.series.push(Measurement { name, ..measurement });
        }
    }

    pub fn failed(&mut self, name: impl AsRef<str>, cause: &str) {
        self.gap(name.as_ref(), MissingValueKind::Failed, cause);
    }

    pub fn skipped(&mut self, name: impl AsRef<str>, cause: &str) {
        self.gap(name.as_ref(), MissingValueKind::Skipped, cause);
    }

    pub fn unreadable(&mut self, name: impl AsRef<str>, cause: &str) {
        self.gap(name.as_ref(), MissingValueKind::Unreadable, cause);
    }

    fn gap(&mut self, name: &str, kind: MissingValueKind, cause: &str) {
        let cause = cause.trim();
        let cause = cause[..cause.floor_char_boundary(MAX_CAUSE_BYTES)].into();
        self.push_gap(MissingValue { name: bounded(name), kind, cause, judged: true });
    }

    fn push_gap(&mut self, gap: MissingValue) {
        if self.size() <= MAX_SERIES {
            self.gaps.push(gap);
        }
    }

    /// A report stops growing just past [`MAX_SERIES`], which is enough to refuse its round.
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
        // A reader that splits a file into several reports has put each part's name in `path`.
        let path = if self.path.is_empty() { path.into() } else { format!("{path}/{}", self.path) };
        Self { path, namesakes, ..self }
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        let gaps = self.gaps.iter().map(|gap| gap.name.as_str());
        self.series.iter().map(|series| series.name.as_str()).chain(gaps)
    }
}
