//! Reading a track's points.

use super::packed::{WIDTH, unpack};
use crate::{
    bench::Measurement,
    history::{BenchHistory, HistoryPoint, SeriesInfo, folder::ImportedFiles},
    model::{PointId, TrackId},
    store::{Result, Store, row::RowExt},
};

/// A larger history is judged and shown by its newest points.
const MAX_VALUES: usize = 5_000_000;
const MAX_POINTS: usize = 10_000;

impl Store {
    /// Every series. With `until`, as it was when that point arrived.
    pub async fn history(&self, track: &TrackId, until: Option<PointId>) -> Result<BenchHistory> {
        self.columns(track, until, |_| true).await
    }

    /// The points with that one series, or with no column if the track has no such series.
    pub async fn series_history(&self, track: &TrackId, name: &str) -> Result<BenchHistory> {
        self.columns(track, None, |heading| heading.name == name).await
    }

    /// The points with every series named `workload` or `workload|…`.
    pub async fn workload_history(&self, track: &TrackId, workload: &str) -> Result<BenchHistory> {
        self.columns(track, None, |heading| heading.workload() == workload).await
    }

    /// In the order of their commits.
    pub async fn points(&self, track: &TrackId) -> Result<Vec<HistoryPoint>> {
        let query = sqlx::query("SELECT point FROM points WHERE track_id = $1 ORDER BY place, id");
        let rows = query.bind(track.as_str()).fetch_all(&self.readers).await?;
        rows.iter().map(|row| Ok(row.record("point")?)).collect()
    }

    /// Only these points, with every series.
    pub async fn history_at(&self, track: &TrackId, points: &[PointId]) -> Result<BenchHistory> {
        let mut rows = Vec::new();
        for point in points {
            let query =
                sqlx::query("SELECT point, packed FROM points WHERE track_id = $1 AND id = $2");
            let row = query.bind(track.as_str()).bind(point.0).fetch_one(&self.readers).await?;
            rows.push((row.record("point")?, unpack(&row.text("packed")?)?));
        }
        Ok(BenchHistory::from_rows(self.headings(track).await?, rows))
    }

    /// What one point measured.
    pub async fn values(&self, track: &TrackId, point: PointId) -> Result<Vec<Measurement>> {
        let query = sqlx::query_scalar("SELECT packed FROM points WHERE track_id = $1 AND id = $2");
        let packed: String =
            query.bind(track.as_str()).bind(point.0).fetch_one(&self.readers).await?;
        let all = self.headings(track).await?.into_iter().zip(unpack(&packed)?);
        Ok(all
            .filter(|(_, value)| !value.is_nan())
            .map(|(it, value)| it.with_value(value))
            .collect())
    }

    pub async fn original(&self, track: &TrackId, point: PointId) -> Result<Option<ImportedFiles>> {
        let query = sqlx::query("SELECT original FROM points WHERE track_id = $1 AND id = $2");
        let row = query.bind(track.as_str()).bind(point.0).fetch_one(&self.readers).await?;
        Ok(row.optional("original", RowExt::record)?)
    }

    async fn headings(&self, track: &TrackId) -> Result<Vec<SeriesInfo>> {
        let query = sqlx::query("SELECT headings FROM tracks WHERE id = $1");
        let row = query.bind(track.as_str()).fetch_optional(&self.readers).await?;
        Ok(row.map_or(Ok(Vec::new()), |row| row.record("headings"))?)
    }

    async fn columns(
        &self,
        track: &TrackId,
        until: Option<PointId>,
        wanted: impl Fn(&SeriesInfo) -> bool,
    ) -> Result<BenchHistory> {
        let mut headings = self.headings(track).await?;
        let points = (MAX_VALUES / headings.len().max(1)).min(MAX_POINTS);
        headings.truncate(headings.iter().rposition(&wanted).map_or(0, |last| last + 1));
        let first = headings.iter().position(&wanted).unwrap_or(0);
        let headings = headings.split_off(first);
        let rows = sqlx::query(
            "SELECT point, substr(packed, CAST($3 AS INTEGER), CAST($4 AS INTEGER)) AS packed
             FROM points
             WHERE track_id = $1 AND id <= $2 ORDER BY place DESC, id DESC LIMIT $5",
        )
        .bind(track.as_str())
        .bind(until.map_or(i64::MAX, |id| id.0))
        .bind((first * WIDTH + 1) as i64)
        .bind((headings.len() * WIDTH) as i64)
        .bind(points as i64)
        .fetch_all(&self.readers)
        .await?;
        let rows = rows.into_iter().rev();
        let rows = rows.map(|row| Ok((row.record("point")?, unpack(&row.text("packed")?)?)));
        let mut history = BenchHistory::from_rows(headings, rows.collect::<Result<_>>()?);
        history.columns.retain(|column| wanted(&column.heading));
        Ok(history)
    }
}
