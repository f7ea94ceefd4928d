//! Measurements, and their comparison with the base.

use serde::Serialize;
use serde_with::serde_as;

use super::{accounting::IgnoredFilesJson, serialize_as::serialize_as, verdict::VerdictJson};
use crate::{
    accounting::IgnoredFiles,
    bench::{
        BenchComparison, BetterDirection, ClockNote, GpuClock, MeasureUnit, Measurement,
        MissingValue, MissingValueKind, NoiseDoubt, SampleNoise, SeriesComparison, SeriesStatus,
        SideMismatch,
    },
    model::{Ratio, Verdict},
};

#[serde_as]
#[derive(Serialize)]
#[serde(remote = "BenchComparison")]
pub struct BenchComparisonJson {
    #[serde_as(as = "VerdictJson")]
    verdict: Verdict,
    wants_more_rounds: bool,
    rounds: u32,
    threshold: Ratio,
    geomean: Option<f64>,
    detectable: Option<f64>,
    #[serde_as(as = "Vec<SeriesComparisonJson>")]
    benchmarks: Vec<SeriesComparison>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[serde_as(as = "Option<NoiseDoubtJson>")]
    doubt: Option<NoiseDoubt>,
    allows_removed: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    unmatched_includes: Vec<String>,
    #[serde(flatten)]
    #[serde_as(as = "IgnoredFilesJson")]
    ignored: IgnoredFiles,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    open_series: Vec<String>,
}

#[derive(Serialize)]
#[serde(remote = "NoiseDoubt", tag = "reason", rename_all = "snake_case")]
pub enum NoiseDoubtJson {
    NothingCleared,
    Suspect { name: String },
}

#[serde_as]
#[derive(Serialize)]
#[serde(remote = "SeriesComparison")]
pub struct SeriesComparisonJson {
    name: String,
    #[serde_as(as = "SeriesStatusJson")]
    status: SeriesStatus,
    unit: MeasureUnit,
    #[serde_as(as = "Option<BetterDirectionJson>")]
    direction: Option<BetterDirection>,
    base: Option<f64>,
    head: Option<f64>,
    change: Option<f64>,
    interval: Option<(f64, f64)>,
    rounds: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[serde_as(as = "Option<MissingValueJson>")]
    gap: Option<MissingValue>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[serde_as(as = "Option<SideMismatchJson>")]
    mismatch: Option<SideMismatch>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[serde_as(as = "Option<ClockNoteJson>")]
    clock: Option<ClockNote>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    values: Vec<(f64, f64)>,
}

#[derive(Serialize)]
#[serde(remote = "ClockNote")]
pub struct ClockNoteJson {
    rounds: usize,
    base_hertz: f64,
    head_hertz: f64,
    is_throttled: bool,
    change_in_cycles: Option<f64>,
}

#[derive(Serialize)]
#[serde(remote = "SideMismatch")]
pub struct SideMismatchJson {
    base: String,
    head: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    head_unit: Option<MeasureUnit>,
}

#[derive(Serialize)]
#[serde(remote = "SeriesStatus", rename_all = "snake_case")]
pub enum SeriesStatusJson {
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
#[derive(Serialize)]
#[serde(remote = "Measurement")]
pub struct MeasurementJson {
    name: String,
    value: f64,
    unit: MeasureUnit,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[serde_as(as = "Option<BetterDirectionJson>")]
    direction: Option<BetterDirection>,
    #[serde_as(as = "SampleNoiseJson")]
    noise: SampleNoise,
    judged: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    setup: Option<String>,
    #[serde(skip)]
    tick: Option<f64>,
    #[serde(skip)]
    clock: Option<GpuClock>,
}

#[derive(Serialize)]
#[serde(remote = "SampleNoise", rename_all = "snake_case")]
pub enum SampleNoiseJson {
    Unstated,
    TooFewSamples,
    Relative(f64),
    Exact,
}

#[serde_as]
#[derive(Serialize)]
#[serde(remote = "MissingValue")]
pub struct MissingValueJson {
    name: String,
    #[serde_as(as = "MissingValueKindJson")]
    kind: MissingValueKind,
    cause: String,
    judged: bool,
}

#[derive(Serialize)]
#[serde(remote = "MissingValueKind", rename_all = "snake_case")]
pub enum MissingValueKindJson {
    Skipped,
    Unreadable,
    Failed,
}

#[derive(Serialize)]
#[serde(remote = "BetterDirection", rename_all = "snake_case")]
pub enum BetterDirectionJson {
    LowerIsBetter,
    HigherIsBetter,
}

serialize_as! {
    BenchComparison => BenchComparisonJson,
    NoiseDoubt => NoiseDoubtJson,
    SeriesComparison => SeriesComparisonJson,
    SideMismatch => SideMismatchJson,
    ClockNote => ClockNoteJson,
    SeriesStatus => SeriesStatusJson,
    Measurement => MeasurementJson,
    SampleNoise => SampleNoiseJson,
    MissingValue => MissingValueJson,
    MissingValueKind => MissingValueKindJson,
    BetterDirection => BetterDirectionJson,
}
