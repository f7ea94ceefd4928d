//! A search for a culprit.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_with::serde_as;

use crate::{
    bench::MeasureUnit,
    bisect::{
        BisectOrder, Bisection, BisectionEnd, Culprit, CulpritSearch, Probe, ProbeOutcome,
        ProbeReadings, SearchObstacle, SearchResult, SeriesRuns, Symptom, SymptomFinding,
        TestTally,
    },
    model::{BisectionId, Branch, CheckId, CommitFacts, Login, PrNumber, Sha, SubmoduleMove},
    policy::{InputValues, MatrixCell},
};

#[serde_as]
#[derive(Serialize, Deserialize)]
#[serde(remote = "Bisection")]
pub struct BisectionRecord {
    id: BisectionId,
    #[serde_as(as = "BisectOrderRecord")]
    order: BisectOrder,
    cell_name: String,
    runs_locally: bool,
    names_left_out: usize,
    started_at: Timestamp,
    commits: Vec<Sha>,
    #[serde_as(as = "CulpritSearchRecord")]
    search: CulpritSearch,
    last_probe_at: Option<Timestamp>,
    #[serde_as(as = "Option<BisectionEndRecord>")]
    end: Option<BisectionEnd>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "BisectOrder")]
pub struct BisectOrderRecord {
    check: CheckId,
    cell: MatrixCell,
    inputs: InputValues,
    branch: Branch,
    policy_commit: Sha,
    good: Sha,
    bad: Sha,
    names: Vec<String>,
    is_scheduled: bool,
    by: Option<Login>,
}

#[serde_as]
#[derive(Serialize, Deserialize)]
#[serde(remote = "BisectionEnd")]
pub struct BisectionEndRecord {
    at: Timestamp,
    #[serde_as(as = "SearchResultRecord")]
    result: SearchResult,
    #[serde_as(as = "Vec<CulpritRecord>")]
    culprits: Vec<Culprit>,
    to_tell: Vec<PrNumber>,
    comment_sent_at: Option<Timestamp>,
}

#[serde_as]
#[derive(Serialize, Deserialize)]
#[serde(remote = "Culprit")]
pub struct CulpritRecord {
    commit: Sha,
    #[serde_as(as = "CommitFactsRecord")]
    facts: CommitFacts,
    pull: Option<PrNumber>,
}

#[serde_as]
#[derive(Serialize, Deserialize)]
#[serde(remote = "CommitFacts")]
pub struct CommitFactsRecord {
    subject: String,
    #[serde_as(as = "Vec<SubmoduleMoveRecord>")]
    moved_submodules: Vec<SubmoduleMove>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "SubmoduleMove")]
pub struct SubmoduleMoveRecord {
    path: String,
    from: Sha,
    to: Sha,
}

#[serde_as]
#[derive(Serialize, Deserialize)]
#[serde(remote = "CulpritSearch")]
pub struct CulpritSearchRecord {
    weights: Vec<f64>,
    #[serde_as(as = "Vec<SymptomRecord>")]
    symptoms: Vec<Symptom>,
    threshold: f64,
    most_runs: u32,
    max_jobs: u32,
    #[serde_as(as = "Vec<ProbeRecord>")]
    probes: Vec<Probe>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Symptom", rename_all = "snake_case")]
pub enum SymptomRecord {
    Test(String),
    Series(String),
    Build,
}

#[serde_as]
#[derive(Serialize, Deserialize)]
#[serde(remote = "Probe")]
pub struct ProbeRecord {
    place: usize,
    runs: u32,
    #[serde_as(as = "Option<ProbeOutcomeRecord>")]
    outcome: Option<ProbeOutcome>,
}

#[serde_as]
#[derive(Serialize, Deserialize)]
#[serde(remote = "ProbeOutcome", rename_all = "snake_case")]
pub enum ProbeOutcomeRecord {
    Measured(#[serde_as(as = "ProbeReadingsRecord")] ProbeReadings),
    Broken,
    Lost,
}

#[serde_as]
#[derive(Serialize, Deserialize)]
#[serde(remote = "ProbeReadings")]
pub struct ProbeReadingsRecord {
    machine: String,
    runs: u32,
    #[serde_as(as = "BTreeMap<_, TestTallyRecord>")]
    failed: BTreeMap<String, TestTally>,
    is_complete: bool,
    failures: usize,
    passed: BTreeSet<String>,
    #[serde_as(as = "BTreeMap<_, SeriesRunsRecord>")]
    series: BTreeMap<String, SeriesRuns>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "TestTally")]
pub struct TestTallyRecord {
    failed: u32,
    passed: u32,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "SeriesRuns")]
pub struct SeriesRunsRecord {
    values: Vec<f64>,
    unit: MeasureUnit,
    is_higher_better: bool,
}

#[serde_as]
#[derive(Serialize, Deserialize)]
#[serde(remote = "SearchResult")]
pub struct SearchResultRecord {
    #[serde_as(as = "Vec<SymptomFindingRecord>")]
    findings: Vec<SymptomFinding>,
    #[serde_as(as = "Option<SearchObstacleRecord>")]
    cut_short: Option<SearchObstacle>,
}

#[serde_as]
#[derive(Serialize, Deserialize)]
#[serde(remote = "SymptomFinding")]
pub struct SymptomFindingRecord {
    #[serde_as(as = "SymptomRecord")]
    symptom: Symptom,
    after: usize,
    last: usize,
    confidence: f64,
    is_blame: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "SearchObstacle", rename_all = "snake_case")]
pub enum SearchObstacleRecord {
    NoResultAt(usize),
    OutOfJobs,
    LostJobs,
    Stopped { by: Option<Login> },
    NoRange(String),
}

records! {
    BisectionRecord => Bisection,
    BisectOrderRecord => BisectOrder,
    BisectionEndRecord => BisectionEnd,
    CulpritRecord => Culprit,
    CommitFactsRecord => CommitFacts,
    SubmoduleMoveRecord => SubmoduleMove,
    CulpritSearchRecord => CulpritSearch,
    SymptomRecord => Symptom,
    ProbeRecord => Probe,
    ProbeOutcomeRecord => ProbeOutcome,
    ProbeReadingsRecord => ProbeReadings,
    TestTallyRecord => TestTally,
    SeriesRunsRecord => SeriesRuns,
    SearchResultRecord => SearchResult,
    SymptomFindingRecord => SymptomFinding,
    SearchObstacleRecord => SearchObstacle,
}
