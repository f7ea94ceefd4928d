//! The trends of a whole results folder.

use indexmap::IndexMap;

use super::{HistoryTrend, PointAssessment, assess, trend};
use crate::{
    history,
    history::{
        BenchHistory, HistoryPoint, PointKind, SeriesInfo,
        folder::{FolderListing, FolderPoint, UnreadablePath},
    },
    model::{BenchRules, JobFiles, MachineName, PointId, Quantity, Ratio, Verdict},
};

#[derive(Debug, Clone)]
pub struct FolderTrends {
    /// The track with the newest point comes first.
    pub tracks: Vec<FolderTrack>,
    /// What the newest point shows.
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
struct TrackTable {
    infos: Vec<SeriesInfo>,
    rows: Vec<(HistoryPoint, Vec<f64>)>,
}

impl TrackTable {
    fn add(
        &mut self,
        files: &dyn JobFiles,
        entry: &FolderPoint,
        id: PointId,
    ) -> Result<(), UnreadablePath> {
        let round = entry.round(&entry.results(files)?)?;
        let values = history::align(&mut self.infos, &round);
        let values = values.map_err(|error| entry.broken(error.to_string()))?;
        self.rows
            .push((HistoryPoint { id, ..entry.point.clone() }.with_failures_of(&round), values));
        Ok(())
    }
}

impl FolderTrends {
    pub fn of(files: &dyn JobFiles, rules: &BenchRules) -> Self {
        let FolderListing { entries, mut broken, .. } = FolderListing::of(files);
        let mut by_key = IndexMap::<_, TrackTable>::new();
        for (entry, id) in entries.iter().zip(1..) {
            let table = by_key.entry((&entry.machine, &entry.series)).or_default();
            broken.extend(table.add(files, entry, PointId(id)).err());
        }
        by_key.retain(|_, table| !table.rows.is_empty());
        let mut tracks = Vec::new();
        for ((machine, series), table) in by_key {
            let history = BenchHistory::from_rows(table.infos, table.rows);
            let trend = trend(&history, rules);
            tracks.push(FolderTrack {
                machine: machine.clone(),
                series: series.clone(),
                history,
                trend,
            });
        }
        tracks.sort_by_key(|track| std::cmp::Reverse(track.recency()));

        let included = entries.iter().filter(|entry| entry.point.excluded.is_none());
        let newest = included.max_by_key(|entry| entry.point.kind == PointKind::Daily);
        let unreadable =
            newest.and_then(|it| broken.iter().find(|one| one.path == it.path)).cloned();
        let mut assessment = PointAssessment::default();
        if unreadable.is_none()
            && let Some(track) = tracks.first()
            && let Some(newest) = &track.trend.newest
        {
            assessment = assess(&track.history, newest.id, rules).unwrap_or_default();
        }
        Self { tracks, assessment, unreadable, broken }
    }

    pub fn verdict(&self) -> Verdict {
        self.assessment.verdict()
    }
}

impl FolderTrack {
    /// Nightly points count as newer than releases, which may have been measured long after their day.
    fn recency(&self) -> Option<(bool, PointId)> {
        let included = self.history.points.iter().filter(|point| point.excluded.is_none());
        included.map(|point| (point.kind == PointKind::Daily, point.id)).max()
    }
}

/// The rules for a results folder, which comes without a policy.
pub fn folder_rules() -> BenchRules {
    let min_delta = Some(Quantity { value: 2.0, unit: "ms".into() });
    BenchRules { threshold: Ratio(0.03), min_delta, ..BenchRules::default() }
}
