//! Trends in the history of a benchmark check.

use jiff::Timestamp;
use serde::Serialize;
use serde_with::serde_as;

use super::{benchmarks::BetterDirectionJson, serialize_as::serialize_as};
use crate::{
    bench::{BetterDirection, MeasureUnit},
    history::{
        MaintainerNote, PointKind,
        folder::UnreadablePath,
        trend::{
            LevelChange, LevelChangeStatus, PhaseChange, PointAssessment, PointRef, SeriesTrend,
            TrendCoverage,
        },
    },
    model::{Login, PointId, Sha},
};

#[serde_as]
#[derive(Serialize)]
#[serde(remote = "SeriesTrend")]
pub struct SeriesTrendJson {
    name: String,
    unit: MeasureUnit,
    #[serde_as(as = "Option<BetterDirectionJson>")]
    direction: Option<BetterDirection>,
    judged: bool,
    current: bool,
    points: usize,
    latest: f64,
    recent: Vec<f64>,
    change: Option<f64>,
    detectable: Option<f64>,
}

#[serde_as]
#[derive(Serialize)]
#[serde(remote = "LevelChange")]
pub struct LevelChangeJson {
    series: String,
    #[serde_as(as = "LevelChangeStatusJson")]
    status: LevelChangeStatus,
    gradual: bool,
    change: Option<f64>,
    before: f64,
    after: f64,
    unit: MeasureUnit,
    #[serde_as(as = "PointRefJson")]
    previous: PointRef,
    #[serde_as(as = "PointRefJson")]
    first: PointRef,
    #[serde_as(as = "PointRefJson")]
    confirmed: PointRef,
    open: bool,
    #[serde_as(as = "Option<MaintainerNoteJson>")]
    accepted: Option<MaintainerNote>,
}

#[derive(Serialize)]
#[serde(remote = "PhaseChange")]
pub struct PhaseChangeJson {
    series: String,
    unit: MeasureUnit,
    before: Option<f64>,
    after: Option<f64>,
    #[serde(getter = "PhaseChange::change")]
    change: Option<f64>,
}

#[derive(Serialize)]
#[serde(remote = "LevelChangeStatus", rename_all = "snake_case")]
pub enum LevelChangeStatusJson {
    Regressed,
    Changed,
    Drifted,
    Unconfirmed,
    Improved,
}

#[derive(Serialize)]
#[serde(remote = "PointRef")]
pub struct PointRefJson {
    id: PointId,
    label: String,
    commit: Option<Sha>,
}

#[derive(Serialize)]
#[serde(remote = "PointKind", rename_all = "snake_case")]
pub enum PointKindJson {
    Daily,
    Release,
}

#[derive(Serialize)]
#[serde(remote = "MaintainerNote")]
pub struct MaintainerNoteJson {
    by: Login,
    reason: String,
    at: Timestamp,
}

#[serde_as]
#[derive(Serialize)]
#[serde(remote = "PointAssessment")]
pub struct PointAssessmentJson {
    #[serde_as(as = "TrendCoverageJson")]
    coverage: TrendCoverage,
    #[serde_as(as = "Vec<LevelChangeJson>")]
    changes: Vec<LevelChange>,
    more_changes: usize,
    still_open: usize,
    newly_failed: Vec<String>,
}

#[derive(Serialize)]
#[serde(remote = "TrendCoverage")]
pub struct TrendCoverageJson {
    points: usize,
    compared: usize,
    too_young: usize,
    too_noisy: usize,
    detectable: Option<f64>,
}

#[derive(Serialize)]
#[serde(remote = "UnreadablePath")]
pub struct UnreadablePathJson {
    path: String,
    cause: String,
}

serialize_as! {
    SeriesTrend => SeriesTrendJson,
    LevelChange => LevelChangeJson,
    LevelChangeStatus => LevelChangeStatusJson,
    PhaseChange => PhaseChangeJson,
    PointRef => PointRefJson,
    PointKind => PointKindJson,
    MaintainerNote => MaintainerNoteJson,
    PointAssessment => PointAssessmentJson,
    TrendCoverage => TrendCoverageJson,
    UnreadablePath => UnreadablePathJson,
}
