//! Benchmark rounds and their comparison.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_with::serde_as;

use super::common::{IgnoredFilesRecord, VerdictRecord};
use crate::{
    accounting::IgnoredFiles,
    bench::{
        BenchComparison, BenchReport, BenchRound, BetterDirection, ClockNote, GpuClock,
        MeasureUnit, Measurement, MissingValue, MissingValueKind, NoiseDoubt, RoundPair,
        SampleNoise, SeriesComparison, SeriesStatus, SideMismatch,
    },
    model::{MachineName, Ratio, Verdict},
};

#[serde_as]
#[derive(Serialize, Deserialize)]
#[serde(remote = "BenchComparison")]
pub struct BenchComparisonRecord {
    #[serde_as(as = "VerdictRecord")]
    verdict: Verdict,
    wants_more_rounds: bool,
    rounds: u32,
    threshold: Ratio,
    geomean: Option<f64>,
    detectable: Option<f64>,
    #[serde_as(as = "Vec<SeriesComparisonRecord>")]
    benchmarks: Vec<SeriesComparison>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[serde_as(as = "Option<NoiseDoubtRecord>")]
    doubt: Option<NoiseDoubt>,
    #[serde(default)]
    allows_removed: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    unmatched_includes: Vec<String>,
    #[serde(default, flatten)]
    #[serde_as(as = "IgnoredFilesRecord")]
    ignored: IgnoredFiles,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    open_series: Vec<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "NoiseDoubt", tag = "reason", rename_all = "snake_case")]
pub enum NoiseDoubtRecord {
    NothingCleared,
    Suspect { name: String },
}

#[serde_as]
#[derive(Serialize, Deserialize)]
#[serde(remote = "SeriesComparison")]
pub struct SeriesComparisonRecord {
    name: String,
    #[serde_as(as = "SeriesStatusRecord")]
    status: SeriesStatus,
    unit: MeasureUnit,
    #[serde_as(as = "Option<BetterDirectionRecord>")]
    direction: Option<BetterDirection>,
    base: Option<f64>,
    head: Option<f64>,
    change: Option<f64>,
    interval: Option<(f64, f64)>,
    rounds: usize,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[serde_as(as = "Option<MissingValueRecord>")]
    gap: Option<MissingValue>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[serde_as(as = "Option<SideMismatchRecord>")]
    mismatch: Option<SideMismatch>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[serde_as(as = "Option<ClockNoteRecord>")]
    clock: Option<ClockNote>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    values: Vec<(f64, f64)>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "ClockNote")]
pub struct ClockNoteRecord {
    rounds: usize,
    base_hertz: f64,
    head_hertz: f64,
    is_throttled: bool,
    change_in_cycles: Option<f64>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "SideMismatch")]
pub struct SideMismatchRecord {
    base: String,
    head: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    head_unit: Option<MeasureUnit>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "SeriesStatus", rename_all = "snake_case")]
pub enum SeriesStatusRecord {
    Regressed,
    Failed,
    Unconfirmed,
    Changed,
    Unreadable,
    NotComparable,
    Ambiguous,
    Improved,
    Inconclusive,
    Same,
    Added,
    Removed,
    NotMeasured,
}

#[serde_as]
#[derive(Serialize, Deserialize)]
#[serde(remote = "RoundPair")]
pub struct RoundPairRecord {
    #[serde_as(as = "BenchRoundRecord")]
    base: BenchRound,
    #[serde_as(as = "BenchRoundRecord")]
    head: BenchRound,
}

#[serde_as]
#[derive(Serialize, Deserialize)]
#[serde(remote = "BenchRound")]
pub struct BenchRoundRecord {
    #[serde_as(as = "Vec<BenchReportRecord>")]
    reports: Vec<BenchReport>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    machine: Option<MachineName>,
    #[serde(default, skip_serializing_if = "IgnoredFiles::is_empty")]
    #[serde_as(as = "IgnoredFilesRecord")]
    ignored: IgnoredFiles,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    asked: BTreeSet<String>,
}

#[serde_as]
#[derive(Serialize, Deserialize)]
#[serde(remote = "BenchReport")]
pub struct BenchReportRecord {
    path: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    machine: Option<String>,
    #[serde_as(as = "Vec<MeasurementRecord>")]
    series: Vec<Measurement>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[serde_as(as = "Vec<MissingValueRecord>")]
    gaps: Vec<MissingValue>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    namesakes: BTreeMap<String, usize>,
}

#[serde_as]
#[derive(Serialize, Deserialize)]
#[serde(remote = "Measurement")]
pub struct MeasurementRecord {
    name: String,
    value: f64,
    unit: MeasureUnit,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[serde_as(as = "Option<BetterDirectionRecord>")]
    direction: Option<BetterDirection>,
    #[serde(default)]
    #[serde_as(as = "SampleNoiseRecord")]
    noise: SampleNoise,
    judged: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    setup: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    tick: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[serde_as(as = "Option<GpuClockRecord>")]
    clock: Option<GpuClock>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "GpuClock")]
pub struct GpuClockRecord {
    hertz: f64,
    is_throttled: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "SampleNoise", rename_all = "snake_case")]
pub enum SampleNoiseRecord {
    Unstated,
    TooFewSamples,
    Relative(f64),
    Exact,
}

#[serde_as]
#[derive(Serialize, Deserialize)]
#[serde(remote = "MissingValue")]
pub struct MissingValueRecord {
    name: String,
    #[serde_as(as = "MissingValueKindRecord")]
    kind: MissingValueKind,
    cause: String,
    judged: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "MissingValueKind", rename_all = "snake_case")]
pub enum MissingValueKindRecord {
    Skipped,
    Unreadable,
    Failed,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "BetterDirection", rename_all = "snake_case")]
pub enum BetterDirectionRecord {
    LowerIsBetter,
    HigherIsBetter,
}

records! {
    BenchComparisonRecord => BenchComparison,
    NoiseDoubtRecord => NoiseDoubt,
    SeriesComparisonRecord => SeriesComparison,
    SideMismatchRecord => SideMismatch,
    ClockNoteRecord => ClockNote,
    GpuClockRecord => GpuClock,
    SeriesStatusRecord => SeriesStatus,
    RoundPairRecord => RoundPair,
    BenchRoundRecord => BenchRound,
    BenchReportRecord => BenchReport,
    MeasurementRecord => Measurement,
    SampleNoiseRecord => SampleNoise,
    MissingValueRecord => MissingValue,
    MissingValueKindRecord => MissingValueKind,
    BetterDirectionRecord => BetterDirection,
}
