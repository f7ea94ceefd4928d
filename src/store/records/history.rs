//! Benchmark histories and their trends.

use indexmap::IndexMap;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_with::serde_as;

use super::benchmarks::BetterDirectionRecord;
use crate::{
    bench::{BetterDirection, MeasureUnit},
    history::{
        HistoryPoint, MaintainerNote, PointKind, SeriesInfo, UndoneDecision,
        folder::{ImportedFiles, PointMeta, ReleaseIndexEntry},
        trend::{
            HistoryTrend, LevelChange, LevelChangeStatus, PointAssessment, PointRef, SeriesTrend,
            TrendCoverage,
        },
    },
    model::{Login, PointId, Sha},
};

#[serde_as]
#[derive(Serialize, Deserialize)]
#[serde(remote = "HistoryPoint")]
pub struct HistoryPointRecord {
    id: PointId,
    label: String,
    #[serde_as(as = "PointKindRecord")]
    kind: PointKind,
    commit: Option<Sha>,
    time: Option<Timestamp>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    failed: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[serde_as(as = "Option<MaintainerNoteRecord>")]
    excluded: Option<MaintainerNote>,
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    #[serde_as(as = "IndexMap<_, MaintainerNoteRecord>")]
    accepted: IndexMap<String, MaintainerNote>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[serde_as(as = "Vec<UndoneDecisionRecord>")]
    undone: Vec<UndoneDecision>,
}

#[serde_as]
#[derive(Serialize, Deserialize)]
#[serde(remote = "UndoneDecision")]
pub struct UndoneDecisionRecord {
    series: Vec<String>,
    #[serde_as(as = "MaintainerNoteRecord")]
    made: MaintainerNote,
    #[serde_as(as = "MaintainerNoteRecord")]
    undone: MaintainerNote,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "PointKind", rename_all = "snake_case")]
pub enum PointKindRecord {
    Daily,
    Release,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "MaintainerNote")]
pub struct MaintainerNoteRecord {
    by: Login,
    reason: String,
    at: Timestamp,
}

#[serde_as]
#[derive(Serialize, Deserialize)]
#[serde(remote = "SeriesInfo")]
pub struct SeriesInfoRecord {
    name: String,
    unit: MeasureUnit,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    setup: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[serde_as(as = "Option<BetterDirectionRecord>")]
    direction: Option<BetterDirection>,
    judged: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "ImportedFiles")]
pub struct ImportedFilesRecord {
    results: String,
    meta: PointMeta,
    release: Option<ReleaseIndexEntry>,
}

#[serde_as]
#[derive(Serialize, Deserialize)]
#[serde(remote = "HistoryTrend", default = "HistoryTrend::default")]
pub struct HistoryTrendRecord {
    points: usize,
    #[serde_as(as = "Option<PointRefRecord>")]
    newest: Option<PointRef>,
    #[serde_as(as = "Vec<SeriesTrendRecord>")]
    series: Vec<SeriesTrend>,
    #[serde_as(as = "Vec<LevelChangeRecord>")]
    changes: Vec<LevelChange>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "PointRef")]
pub struct PointRefRecord {
    id: PointId,
    label: String,
    commit: Option<Sha>,
}

#[serde_as]
#[derive(Serialize, Deserialize)]
#[serde(remote = "SeriesTrend")]
pub struct SeriesTrendRecord {
    name: String,
    unit: MeasureUnit,
    #[serde_as(as = "Option<BetterDirectionRecord>")]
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
#[derive(Serialize, Deserialize)]
#[serde(remote = "LevelChange")]
pub struct LevelChangeRecord {
    series: String,
    #[serde_as(as = "LevelChangeStatusRecord")]
    status: LevelChangeStatus,
    gradual: bool,
    change: Option<f64>,
    before: f64,
    after: f64,
    unit: MeasureUnit,
    #[serde_as(as = "PointRefRecord")]
    previous: PointRef,
    #[serde_as(as = "PointRefRecord")]
    first: PointRef,
    #[serde_as(as = "PointRefRecord")]
    confirmed: PointRef,
    open: bool,
    #[serde_as(as = "Option<MaintainerNoteRecord>")]
    accepted: Option<MaintainerNote>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "LevelChangeStatus", rename_all = "snake_case")]
pub enum LevelChangeStatusRecord {
    Regressed,
    Changed,
    Drifted,
    Unconfirmed,
    Improved,
}

#[serde_as]
#[derive(Serialize, Deserialize)]
#[serde(remote = "PointAssessment")]
pub struct PointAssessmentRecord {
    #[serde_as(as = "TrendCoverageRecord")]
    coverage: TrendCoverage,
    #[serde_as(as = "Vec<LevelChangeRecord>")]
    changes: Vec<LevelChange>,
    more_changes: usize,
    still_open: usize,
    newly_failed: Vec<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "TrendCoverage")]
pub struct TrendCoverageRecord {
    points: usize,
    compared: usize,
    too_young: usize,
    too_noisy: usize,
    detectable: Option<f64>,
}

records! {
    HistoryPointRecord => HistoryPoint,
    PointKindRecord => PointKind,
    MaintainerNoteRecord => MaintainerNote,
    UndoneDecisionRecord => UndoneDecision,
    SeriesInfoRecord => SeriesInfo,
    ImportedFilesRecord => ImportedFiles,
    HistoryTrendRecord => HistoryTrend,
    PointRefRecord => PointRef,
    SeriesTrendRecord => SeriesTrend,
    LevelChangeRecord => LevelChange,
    LevelChangeStatusRecord => LevelChangeStatus,
    PointAssessmentRecord => PointAssessment,
    TrendCoverageRecord => TrendCoverage,
}
