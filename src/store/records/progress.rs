//! Where the engine's recurring work has got to. Nothing else knows these types, so each is its own
//! record. All of it can be read from GitHub again.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_with::{Same, serde_as};

use super::{Stored, check_run::CheckRunStateRecord};
use crate::{
    check_run::CheckRunState,
    model::{Branch, CheckRunId, Digest, InstallationId, Sha},
    schedule::ScheduleProgress,
};

/// What GitHub shows of each check run of a commit, by name, as far as we know.
pub type PublishedCheckRuns = BTreeMap<String, PublishedCheckRun>;

#[serde_as]
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct PublishedCheckRun {
    /// `None` from the intent to create the check run until it is known to exist.
    pub id: Option<CheckRunId>,
    pub external_id: String,
    pub sent_at: Timestamp,
    #[serde_as(as = "CheckRunStateRecord")]
    pub state: CheckRunState,
    #[serde(rename = "view")]
    pub content: Digest,
    pub annotations: Option<Digest>,
    /// False from the intent to update the check run until that is answered.
    pub settled: bool,
    /// Until this one is known to exist, an older green run of its name may be the one that counts.
    pub covers_green: bool,
    /// The start of the server that last knew this to be the newest run of its name.
    #[serde(default)]
    pub start: i64,
    /// It failed after the success that a restored database remembers, and stands until a rerun.
    #[serde(default)]
    pub is_newer_failure: bool,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct AppResyncState {
    pub listed_at: Option<Timestamp>,
    /// The installations whose repositories could not be listed. Only they are tried again at once.
    pub unlisted: BTreeSet<InstallationId>,
    pub log_read_at: Option<Timestamp>,
    pub expired_at: Option<Timestamp>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct RepoResyncState {
    #[serde(rename = "swept_at")]
    pub resynced_at: Option<Timestamp>,
    /// When all open pull requests were last listed.
    pub listed_at: Option<Timestamp>,
    /// GitHub's own time of the newest update of a pull request that has been seen.
    pub updated_until: Option<Timestamp>,
    /// The heads of the merge groups in the queue.
    pub groups: BTreeSet<Sha>,
    pub branches: WatchedBranches,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct WatchedBranches {
    pub watched: BTreeMap<Branch, WatchedBranch>,
    #[serde(rename = "timetable")]
    pub schedules: ScheduleProgress,
    pub dashboard: DashboardCheckState,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct WatchedBranch {
    pub tip: Sha,
    pub policy: Option<Digest>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct DashboardCheckState {
    pub looked_at: Option<Timestamp>,
    pub shown_on: Option<Sha>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct PushedResults {
    /// For each results repository, the histories as they were when it was last pushed to.
    pub pushed: BTreeMap<String, Digest>,
}

impl Stored for PublishedCheckRuns {
    type Record = Same;
}

impl Stored for AppResyncState {
    type Record = Same;
}

impl Stored for RepoResyncState {
    type Record = Same;
}

impl Stored for PushedResults {
    type Record = Same;
}
