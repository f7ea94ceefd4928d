//! From rounds to a verdict.

use super::{
    BenchComparison, FIRST_ROUNDS, NoiseDoubt, RoundPair, SeriesComparison, SeriesStatus,
    align::{AlignedSeries, align},
    measured::{InconclusiveKind, JudgedSeries, MeasuredSeries},
    namesakes, stats, unmatched,
};
use crate::{
    bench::significance,
    model::{BenchAllowance, BenchRules, PatternUse, Verdict},
};

/// Judges all the rounds that there are. Calling this after every further round is sound.
pub fn compare(pairs: &[RoundPair], rules: &BenchRules) -> BenchComparison {
    let rounds = u32::try_from(pairs.len()).unwrap_or(u32::MAX);
    let suite = align(pairs);
    let (mut rows, measured) = partition_measured(&suite, pairs, rules);
    let effects: Vec<_> = measured.iter().map(|series| &series.effects).collect();
    let estimates = significance::estimate(&effects, rules.max_rounds);
    let has_rounds_left = rounds < rules.max_rounds;
    let judged: Vec<JudgedSeries> = (measured.iter().zip(estimates))
        .map(|(series, estimate)| series.judge(estimate, rules, has_rounds_left))
        .collect();

    let doubt = noise_doubt(&judged);
    let nothing_compared = judged.is_empty();
    let undecided = judged.iter().any(|series| series.undecided);
    let geomean = stats::mean(judged.iter().filter_map(|series| series.worsening)).exp_m1();
    let detectable = stats::median(judged.iter().filter_map(|series| series.detectable));

    for (JudgedSeries { mut row, .. }, series) in judged.into_iter().zip(&measured) {
        // A tool may leave out a benchmark that crashes, and it may crash only now and then.
        let is_lost =
            series.is_missing_from_head_rounds() && !rules.allow.contains(&BenchAllowance::Removed);
        if is_lost && row.status.verdict().is_green() {
            row.status = SeriesStatus::Removed;
        }
        rows.push(row);
    }
    namesakes::mark_ambiguous(&mut rows, pairs, rules);
    rows.sort_by(|a, b| a.status.cmp(&b.status).then(b.worsening().total_cmp(&a.worsening())));
    let floor = if doubt.is_some() || nothing_compared { Verdict::Unknown } else { Verdict::Pass };
    let by_values = rows.iter().map(|row| row.status.verdict()).fold(floor, Verdict::max);
    // A team's own workflow is not run again for a single round that shows nothing.
    let is_rerun_useful = match by_values {
        Verdict::Fail => false,
        Verdict::Unknown => true,
        Verdict::Pass | Verdict::Skipped => rounds >= FIRST_ROUNDS,
    };
    let mut comparison = BenchComparison {
        verdict: by_values,
        wants_more_rounds: has_rounds_left && undecided && is_rerun_useful,
        rounds,
        threshold: rules.threshold,
        geomean: stats::finite(geomean),
        detectable: stats::finite(detectable),
        benchmarks: rows,
        doubt,
        allows_removed: rules.allow.contains(&BenchAllowance::Removed),
        unmatched_includes: unmatched_includes(&suite, rules),
        ignored: pairs.last().map(|pair| pair.head.ignored.clone()).unwrap_or_default(),
    };
    if comparison.is_held_by_removal() || !comparison.unmatched_includes.is_empty() {
        comparison.verdict = by_values.max(Verdict::Unknown);
    }
    comparison
}

/// Why noise keeps the run from passing. An inconclusive series passes only if it does not look
/// much worse, and the run could clear some other series.
fn noise_doubt(judged: &[JudgedSeries]) -> Option<NoiseDoubt> {
    let suspects = judged.iter().filter(|series| series.doubt == InconclusiveKind::Suspect);
    if let Some(worst) = suspects.max_by(|a, b| a.row.worsening().total_cmp(&b.row.worsening())) {
        return Some(NoiseDoubt::Suspect { name: worst.row.name.clone() });
    }
    let is_all_noise =
        !judged.is_empty() && judged.iter().all(|series| series.doubt == InconclusiveKind::Noisy);
    is_all_noise.then_some(NoiseDoubt::NothingCleared)
}

/// The `include` patterns that match no series though they should. A wildcard may match nothing;
/// a literal name or a likely mistake may not.
fn unmatched_includes(suite: &[AlignedSeries], rules: &BenchRules) -> Vec<String> {
    let meant = rules.include.0.iter().filter(|it| {
        !it.is_negated() && (it.literal().is_some() || it.trap(PatternUse::Names).is_some())
    });
    let unmatched =
        meant.filter(|pattern| !suite.iter().any(|series| pattern.covers(series.name.as_bytes())));
    unmatched.map(|pattern| pattern.as_str().into()).collect()
}

/// The rows that need no statistics, and the series that do.
fn partition_measured<'a>(
    suite: &'a [AlignedSeries],
    pairs: &[RoundPair],
    rules: &BenchRules,
) -> (Vec<SeriesComparison>, Vec<MeasuredSeries<'a>>) {
    let mut rows = Vec::new();
    let mut measured = Vec::new();
    for series in suite {
        if !series.is_judged_by(rules) {
            rows.extend(unmatched::unreadable_detail(series, rules));
            continue;
        }
        let (comparable, mismatched): (Vec<_>, Vec<_>) =
            series.paired().partition(|both| both.mismatch(pairs).is_none());
        if let Some(row) = unmatched::broken(series, rules) {
            rows.push(row);
        } else if !comparable.is_empty() {
            measured.push(MeasuredSeries::new(series, comparable, rules));
        } else if let Some(last) = mismatched.last() {
            rows.push(unmatched::not_comparable(series, last.mismatch(pairs), rules));
        } else {
            rows.push(unmatched::one_sided(series, rules));
        }
    }
    (rows, measured)
}
