//! What a comparison found.

use super::{BetterDirection, MeasureUnit, MissingValue};
use crate::{
    accounting::IgnoredFiles,
    model::{BenchRules, Ratio, Verdict},
};

/// The fewest rounds from which noise between runs is estimated.
pub const FIRST_ROUNDS: u32 = 3;

/// Rounds that measure only the likely slowdowns are cheap, so they may go on this many times as long.
const LONGEST_FOLLOW_UP: u32 = 3;

/// The most rounds of any kind.
pub fn most_rounds(rules: &BenchRules) -> u32 {
    rules.max_rounds.max(1) * LONGEST_FOLLOW_UP
}

#[derive(Debug, Clone, PartialEq)]
pub struct BenchComparison {
    pub(crate) verdict: Verdict,
    pub(crate) wants_more_rounds: bool,
    pub rounds: u32,
    pub threshold: Ratio,
    /// The geometric mean of the compared series' changes. Positive is worse, for rates too.
    pub geomean: Option<f64>,
    /// The smallest change of the median series that would have kept the check from passing.
    pub detectable: Option<f64>,
    /// A row for each series, the worst first.
    pub benchmarks: Vec<SeriesComparison>,
    /// Why the verdict is no pass, where no row's status says so.
    pub doubt: Option<NoiseDoubt>,
    /// Whether the policy lets benchmarks be removed.
    pub allows_removed: bool,
    /// The patterns of `include` that should match a series, and match none.
    pub unmatched_includes: Vec<String>,
    pub ignored: IgnoredFiles,
    /// The series that the next round must measure, as their files name them. Empty if that is all
    /// of them, or if no round is wanted.
    pub open_series: Vec<String>,
}

/// Why noise keeps a run from passing.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum NoiseDoubt {
    NothingCleared,
    /// This series looks worse, and nothing shows that to be noise.
    Suspect {
        name: String,
    },
}

impl BenchComparison {
    pub fn verdict(&self) -> Verdict {
        self.verdict
    }

    /// Whether another round could change the verdict or name another slowdown, and the rules allow one.
    pub fn wants_more_rounds(&self) -> bool {
        self.wants_more_rounds
    }

    pub fn has_regression(&self) -> bool {
        self.count(SeriesStatus::Regressed) > 0
    }

    /// Whether there is a regression, and nothing that is broken or cannot be compared.
    pub fn is_only_slower(&self) -> bool {
        let is_broken =
            |row: &SeriesComparison| !row.status.is_compared() && !row.status.verdict().is_green();
        self.has_regression()
            && !self.benchmarks.iter().any(is_broken)
            && self.unmatched_includes.is_empty()
    }

    /// Whether removed benchmarks keep the check from passing.
    pub fn is_held_by_removal(&self) -> bool {
        !self.allows_removed && self.count(SeriesStatus::Removed) > 0
    }

    /// Whether the check would pass if the policy let benchmarks be removed.
    pub fn only_lacks_benchmarks(&self) -> bool {
        self.is_held_by_removal()
            && self.compared() > 0
            && self.doubt.is_none()
            && self.unmatched_includes.is_empty()
            && self.benchmarks.iter().all(|row| row.status.verdict().is_green())
    }

    /// Whether the result is worth telling the author.
    pub fn is_noteworthy(&self) -> bool {
        self.verdict != Verdict::Pass
            || self.count(SeriesStatus::Improved) + self.count(SeriesStatus::Removed) > 0
    }

    pub fn rows(&self, status: SeriesStatus) -> impl Iterator<Item = &SeriesComparison> {
        self.benchmarks.iter().filter(move |row| row.status == status)
    }

    pub fn count(&self, status: SeriesStatus) -> usize {
        self.rows(status).count()
    }

    /// How many series have values of both sides that could be compared.
    pub fn compared(&self) -> usize {
        self.benchmarks.iter().filter(|row| row.status.is_compared()).count()
    }
}

/// One series. Every number in it is finite.
#[derive(Debug, Clone, PartialEq)]
pub struct SeriesComparison {
    pub name: String,
    pub status: SeriesStatus,
    pub unit: MeasureUnit,
    pub direction: Option<BetterDirection>,
    pub base: Option<f64>,
    pub head: Option<f64>,
    /// `head / base − 1`; none for a change from zero.
    pub change: Option<f64>,
    /// The 95% confidence interval of the change.
    pub interval: Option<(f64, f64)>,
    /// The rounds in which both sides have a value.
    pub rounds: usize,
    pub gap: Option<MissingValue>,
    pub mismatch: Option<SideMismatch>,
    pub clock: Option<ClockNote>,
    /// The base's and the head's value in each of those rounds. Only a report's first rows have them.
    pub values: Vec<(f64, f64)>,
}

/// The rounds in which the GPU ran the sides at different clocks, or was throttled.
#[derive(Debug, Clone, PartialEq)]
pub struct ClockNote {
    pub rounds: usize,
    /// In the round whose clocks differed most.
    pub base_hertz: f64,
    pub head_hertz: f64,
    pub is_throttled: bool,
    pub change_in_cycles: Option<f64>,
}

impl SeriesComparison {
    /// The size of the change; positive is worse.
    pub(super) fn worsening(&self) -> f64 {
        let from_zero = || Some((self.head? - self.base?).signum() * f64::INFINITY);
        let change = self.change.or_else(from_zero).unwrap_or(0.0);
        self.direction.map_or(change.abs(), |direction| direction.sign() * change)
    }
}

/// The two sides' devices, machines, workload sizes or units, where they differ.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SideMismatch {
    pub base: String,
    pub head: String,
    /// The head's unit, if it differs from the row's.
    pub head_unit: Option<MeasureUnit>,
}

/// Ordered as a report lists them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum SeriesStatus {
    Regressed,
    /// The benchmark ran on the base and fails on the head.
    Failed,
    /// The head looks worse, in too few rounds to say.
    Unconfirmed,
    /// The value moved, and nothing tells which way is better.
    Changed,
    /// The base has a value, and the head's cannot be read.
    Unreadable,
    NotComparable,
    /// Several benchmarks have this name, and nothing tells which is which.
    Ambiguous,
    Improved,
    /// Too noisy to say.
    Inconclusive,
    Same,
    Added,
    /// The base has a value and the head has none, in some round or in all.
    Removed,
    /// Neither side has a value, or it is a detail that could not be read.
    NotMeasured,
}

impl SeriesStatus {
    /// The verdict of the row alone. Noise and removals are weighed for the run as a whole.
    pub fn verdict(self) -> Verdict {
        match self {
            Self::Regressed | Self::Failed => Verdict::Fail,
            Self::Unconfirmed
            | Self::Changed
            | Self::Unreadable
            | Self::NotComparable
            | Self::Ambiguous => Verdict::Unknown,
            Self::Improved
            | Self::Inconclusive
            | Self::Same
            | Self::Added
            | Self::Removed
            | Self::NotMeasured => Verdict::Pass,
        }
    }

    pub fn is_compared(self) -> bool {
        use SeriesStatus::*;
        matches!(self, Regressed | Unconfirmed | Changed | Improved | Inconclusive | Same)
    }
}
