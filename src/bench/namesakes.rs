//! Benchmarks to which one file gives one name. They are numbered and paired in their order,
//! which is trusted only if no other order could hide a slowdown.

use std::collections::{BTreeSet, HashMap};

use super::{RoundPair, SeriesComparison, SeriesStatus, label::without_number};
use crate::model::BenchRules;

/// Gives the status `ambiguous` to the rows that their order alone would clear.
pub fn mark_ambiguous(rows: &mut [SeriesComparison], pairs: &[RoundPair], rules: &BenchRules) {
    let reports = pairs.iter().flat_map(|pair| pair.base.reports.iter().chain(&pair.head.reports));
    let shared: BTreeSet<&str> =
        reports.flat_map(|it| it.namesakes.keys()).map(String::as_str).collect();
    if shared.is_empty() {
        return;
    }
    let mut groups = HashMap::<&str, Vec<&mut SeriesComparison>>::new();
    for row in rows {
        let name = without_number(&row.name);
        // A row's name may be led by its file's label.
        let unlabelled = name.split_once(": ").map_or(name, |(_, own)| own);
        if let Some(&name) = shared.get(name).or(shared.get(unlabelled)) {
            groups.entry(name).or_default().push(row);
        }
    }
    groups.into_values().for_each(|group| mark_group(group, rules));
}

fn mark_group(group: Vec<&mut SeriesComparison>, rules: &BenchRules) {
    let is_fully_paired =
        group.iter().all(|row| !matches!(row.status, SeriesStatus::Added | SeriesStatus::Removed));
    if !group.iter().any(|row| row.status.is_compared()) {
        return;
    }
    let bases: Vec<f64> = group.iter().filter_map(|row| row.base).collect();
    for row in group {
        let sign = row.direction.map_or(1.0, |direction| direction.sign());
        let is_worse_than = |base: &f64| {
            row.head.is_some_and(|head| sign * (head / base - 1.0) > rules.threshold.0)
        };
        // What looks like a gain may be a namesake that has slowed down and changed its place.
        let may_be_another =
            row.status == SeriesStatus::Improved && bases.iter().any(is_worse_than);
        if may_be_another || (!is_fully_paired && row.status != SeriesStatus::Failed) {
            row.status = SeriesStatus::Ambiguous;
            row.change = None;
            row.interval = None;
        }
    }
}
