//! The trends of a whole results folder.

use indexmap::IndexMap;

use super::{HistoryTrend, PointAssessment, assess, trend};
use crate::{
    history,
    history::{
        BenchHistory, HistoryPoint, PointKind, SeriesInfo,
        folder::{FolderListing, FolderPoint, UnreadablePath},
    },
    model::{BenchRules, JobFiles, MachineName, PointId, Verdict},
};

#[derive(Debug, Clone)]
pub struct FolderTrends {
    /// The one with the newest point first.
    pub tracks: Vec<FolderTrack>,
    /// Of the newest point.
    pub assessment: PointAssessment,
    /// The newest point, if it cannot be read. An older one must not pass in its place.
    pub unreadable: Option<UnreadablePath>,
    pub broken: Vec<UnreadablePath>,
}

/// The points of one machine and one series.
#[derive(Debug, Clone)]
pub struct FolderTrack {
    pub machine: MachineName,
    pub series: String,
    pub history: BenchHistory,
    pub trend: HistoryTrend,
}

#[derive(Default)]
struct Rows {
    headings: Vec<SeriesInfo>,
    rows: Vec<(HistoryPoint, Vec<f64>)>,
}

impl Rows {
    fn add(
        &mut self,
        files: &dyn JobFiles,
        entry: &FolderPoint,
        id: PointId,
    ) -> Result<(), UnreadablePath> {
        let round = entry.round(&entry.results(files)?)?;
        let values = history::align(&mut self.headings, &round);
        let values = values.map_err(|refusal| entry.broken(refusal.to_string()))?;
        self.rows
            .push((HistoryPoint { id, ..entry.point.clone() }.with_failures_of(&round), values));
        Ok(())
    }
}

impl FolderTrends {
    pub fn of(files: &dyn JobFiles, rules: &BenchRules) -> Self {
        let FolderListing { entries, mut broken, .. } = FolderListing::of(files);
        let mut by_key = IndexMap::<_, Rows>::new();
        for (entry, id) in entries.iter().zip(1..) {
            let rows = by_key.entry((&entry.machine, &entry.series)).or_default();
            broken.extend(rows.add(files, entry, PointId(id)).err());
        }
        let surveyed = by_key.into_iter().filter(|(_, it)| !it.rows.is_empty()).map(|(key, it)| {
            let history = BenchHistory::from_rows(it.headings, it.rows);
            let (machine, series, trend) = (key.0.clone(), key.1.clone(), trend(&history, rules));
            FolderTrack { machine, series, history, trend }
        });
        let mut tracks: Vec<_> = surveyed.collect();
        tracks.sort_by_key(|track| std::cmp::Reverse(track.recency()));

        let included = entries.iter().filter(|entry| entry.point.excluded.is_none());
        let newest = included.max_by_key(|entry| entry.point.kind == PointKind::Daily);
        let unreadable =
            newest.and_then(|it| broken.iter().find(|one| one.path == it.path)).cloned();
        let assessment = tracks
            .first()
            .filter(|_| unreadable.is_none())
            .and_then(|track| assess(&track.history, track.trend.newest.as_ref()?.id, rules));
        Self { tracks, assessment: assessment.unwrap_or_default(), unreadable, broken }
    }

    pub fn verdict(&self) -> Verdict {
        self.assessment.verdict()
    }
}

impl FolderTrack {
    /// Nights go before releases, which may have been measured long after their day.
    fn recency(&self) -> Option<(bool, PointId)> {
        let included = self.history.points.iter().filter(|point| point.excluded.is_none());
        included.map(|point| (point.kind == PointKind::Daily, point.id)).max()
    }
}
