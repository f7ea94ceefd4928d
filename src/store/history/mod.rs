//! Benchmark histories: their tracks, and each track's stored trend.

mod notices;
mod packed;
mod read;
mod releases;
mod write;

use jiff::Timestamp;
pub use notices::*;
use sqlx::{FromRow, any::AnyRow};
pub use write::*;

use super::{Error, Result, Store, records::encode, row::RowExt};
use crate::{
    history::{trend, trend::HistoryTrend},
    model::{BenchRules, CheckId, Digest, MachineName, RepoId, RepoName, TrackId},
};

/// What the points of one track have in common. Only they are compared with each other.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TrackKey {
    pub repo: RepoId,
    pub check: CheckId,
    /// The matrix cell's values, with `, ` between them.
    pub cell: String,
    pub machine: MachineName,
    pub series: String,
}

impl TrackKey {
    pub fn id(&self) -> TrackId {
        let Self { repo, check, cell, machine, series } = self;
        TrackId::new(&Digest::of(&(repo, check, cell, machine, series)).as_str()[..20])
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct HistoryTrack {
    pub id: TrackId,
    pub key: TrackKey,
    /// The cell's name, as its check runs show it.
    pub name: String,
    /// The rules of the track's last job.
    pub rules: BenchRules,
    /// Rises with every point and every decision.
    pub revision: i64,
    /// When it last got a point.
    pub changed_at: Timestamp,
    pub trend: HistoryTrend,
}

macro_rules! select_tracks {
    ($rest:literal) => {
        sqlx::query_as(concat!(
            "SELECT repo_id, check_id, cell, machine, series, name, rules, revision, changed_at, trend ",
            "FROM tracks WHERE repo_id = $1 ",
            $rest
        ))
    };
}

impl FromRow<'_, AnyRow> for HistoryTrack {
    fn from_row(row: &AnyRow) -> sqlx::Result<Self> {
        let key = TrackKey {
            repo: RepoId(row.number("repo_id")?),
            check: CheckId::new(row.text("check_id")?),
            cell: row.text("cell")?,
            machine: MachineName::new(row.text("machine")?),
            series: row.text("series")?,
        };
        Ok(Self {
            id: key.id(),
            key,
            name: row.text("name")?,
            rules: row.record("rules")?,
            revision: row.number("revision")?,
            changed_at: row.time("changed_at")?,
            trend: row.record("trend")?,
        })
    }
}

impl Store {
    /// Also finds a repository that the App is no longer installed on: its history can still be exported.
    pub async fn repo_id_named(&self, name: &RepoName) -> Result<Option<RepoId>> {
        let query = sqlx::query_scalar(
            "SELECT id FROM repositories WHERE lower(name) = lower($1)
             ORDER BY active DESC, id DESC LIMIT 1",
        );
        Ok(query.bind(name.as_str()).fetch_optional(&self.readers).await?.map(RepoId))
    }

    /// By check and cell, and within those the one that changed last first.
    pub async fn tracks(&self, repo: RepoId) -> Result<Vec<HistoryTrack>> {
        let query = select_tracks!("ORDER BY check_id, cell, changed_at DESC, id").bind(repo.0);
        Ok(query.fetch_all(&self.readers).await?)
    }

    pub async fn track(&self, repo: RepoId, id: &TrackId) -> Result<Option<HistoryTrack>> {
        let query = select_tracks!("AND id = $2").bind(repo.0).bind(id.as_str());
        Ok(query.fetch_optional(&self.readers).await?)
    }

    /// Judges the tracks that have changed since their trend was stored, and says if there were any.
    pub async fn refresh_trends(&self, repo: RepoId) -> Result<bool> {
        let query = select_tracks!("AND judged_revision < revision").bind(repo.0);
        let stale: Vec<HistoryTrack> = query.fetch_all(&self.readers).await?;
        let any = !stale.is_empty();
        for HistoryTrack { id, rules, revision, .. } in stale {
            let history = self.history(&id, None).await?;
            let judging = move || encode(&trend::trend(&history, &rules));
            let trend = tokio::task::spawn_blocking(judging).await;
            let trend = trend.map_err(|error| Error::Unreadable(error.to_string()))?;
            // Whoever judged a later revision meanwhile keeps the last word.
            sqlx::query(
                "UPDATE tracks SET trend = $3, judged_revision = $2
                 WHERE id = $1 AND judged_revision < $2",
            )
            .bind(id.as_str())
            .bind(revision)
            .bind(trend)
            .execute(&self.writers)
            .await?;
        }
        Ok(any)
    }
}
