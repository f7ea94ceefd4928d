//! Writing the files of a results folder.

use indexmap::IndexMap;
use serde_json::{Value, json};

use super::{benchmarks::MeasurementJson, serialize_as::as_json};
use crate::{
    bench::{BetterDirection, Measurement, SLANG_TOTAL},
    history::{
        HistoryPoint, PointKind,
        folder::{FolderListing, FolderPoint, INDEX, RUNNER, ReleaseIndexEntry, TRACKING},
        workload_of,
    },
    model::{JobFiles, json::pretty},
};

/// A `results.json` for a point that a job measured, whatever its tool's format was.
pub fn results(point: &HistoryPoint, series: &[Measurement]) -> String {
    let mut workloads = IndexMap::<&str, Vec<&Measurement>>::new();
    for measurement in series {
        workloads.entry(workload_of(&measurement.name)).or_default().push(measurement);
    }
    let measured = workloads.iter().map(|(workload, series)| row(workload, series, &point.label));
    let failed = point
        .failed
        .iter()
        .map(|name| json!({ "workload": name, "ok": false, "timers": {}, "label": point.label }));
    pretty(&measured.chain(failed).collect::<Vec<_>>())
}

fn row(workload: &str, all: &[&Measurement], label: &str) -> Value {
    let size = all[0].setup.as_ref().and_then(|it| it.strip_prefix("size ")?.parse::<u64>().ok());
    let mut row = json!({
        "workload": workload, "size": size, "ok": true, "timers": {}, "label": label,
    });
    let mut primary = Vec::new();
    for &series in all {
        let timer = series.name.get(workload.len() + 1..).unwrap_or_default();
        let median = in_slang_units(series);
        let mut stat = json!({ "median": median, "min": median, "mean": median, "n": 1 });
        // Slang's format implies a unit, direction and set-up. Other series carry their own.
        let is_memory = timer.ends_with("Kb");
        let fits_slang = !timer.is_empty()
            && series.unit.as_str() == if is_memory { "B" } else { "s" }
            && series.direction == Some(BetterDirection::LowerIsBetter)
            && series.setup == Some(format!("size {}", size.unwrap_or_default()))
            && (series.judged || timer != SLANG_TOTAL);
        if !fits_slang {
            stat["series"] = json!(as_json::<MeasurementJson, _>(series));
        }
        match timer {
            "peakRssKb" if fits_slang => row["rss_kb"] = stat,
            _ => row[if is_memory { "memory" } else { "timers" }][timer] = stat,
        }
        if series.judged {
            primary.push(timer);
        }
    }
    row["primary_timers"] = json!(primary);
    row
}

/// Milliseconds and KiB, without the rounding error of the conversion through seconds.
fn in_slang_units(series: &Measurement) -> f64 {
    let value = match series.unit.as_str() {
        "s" => series.value * 1e3,
        "B" => series.value / 1024.0,
        _ => series.value,
    };
    format!("{value:.13e}").parse().unwrap_or(value)
}

/// The files that Slang's tools derive from the points, by name. `known` holds rows for the
/// index that the folder's own may lack.
pub fn indexes(
    files: &dyn JobFiles,
    listing: &FolderListing,
    known: &[ReleaseIndexEntry],
) -> [(&'static str, String); 3] {
    let is_release = |entry: &&FolderPoint| entry.point.kind == PointKind::Release;
    let mut index = listing.index.clone();
    for entry in listing.entries.iter().filter(is_release).filter(|it| it.release.is_none()) {
        let tag = &entry.point.label;
        index.push(known.iter().find(|row| row.tag == *tag).cloned().unwrap_or_else(|| {
            ReleaseIndexEntry {
                tag: tag.clone(),
                date: entry.date.map(|date| date.to_string()),
                rest: [("version".into(), json!(version(tag)))].into(),
            }
        }));
    }
    index.sort_by(|one, other| one.date.cmp(&other.date));

    let last = listing.entries.iter().rfind(is_release);
    let machine = last.or(listing.entries.last()).map(|entry| &entry.machine);
    let is_tracked = |entry: &&FolderPoint| {
        entry.point.excluded.is_none()
            && (is_release(entry) || last.is_none_or(|last| entry.date > last.date))
    };
    let points =
        listing.entries.iter().filter(is_tracked).filter_map(|it| tracking_entry(files, it));
    let tracking = json!({
        "runner": machine,
        "last_release": last.map(|entry| &entry.point.label),
        "points": points.collect::<Vec<_>>(),
    });
    let runner = json!({ "fingerprint": machine, "label": "proofgate" });
    [(INDEX, pretty(&index)), (RUNNER, pretty(&runner)), (TRACKING, pretty(&tracking))]
}

/// A point's entry in the tracking file.
fn tracking_entry(files: &dyn JobFiles, entry: &FolderPoint) -> Option<Value> {
    let round = entry.round(&entry.results(files).ok()?).ok()?;
    // Only a workload's first size is tracked.
    let is_further_size =
        |series: &Measurement| !series.judged && workload_of(&series.name).contains('@');
    let metrics = round.series().filter(|series| !is_further_size(series));
    let metrics: IndexMap<_, _> =
        metrics.map(|it| (it.name.clone(), in_slang_units(&it))).collect();
    let FolderPoint { point, date, meta, machine, .. } = entry;
    let mut tracked = json!({
        "label": point.label, "date": date, "kind": point.kind.as_str(), "metrics": metrics,
        "commit": version(&point.label),
    });
    if point.kind == PointKind::Daily {
        tracked["commit"] = json!(meta.commit);
        tracked["commit_time"] = json!(meta.commit_time);
        tracked["runner"] = json!(machine);
    }
    Some(tracked)
}

fn version(tag: &str) -> &str {
    tag.strip_prefix('v').unwrap_or(tag)
}
