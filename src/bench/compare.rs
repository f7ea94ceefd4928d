//! From rounds to a verdict.

use super::{
    BenchComparison, NoiseDoubt, RoundPair, SeriesComparison, SeriesStatus,
    align::{AlignedSeries, align},
    measured::{InconclusiveKind, JudgedSeries, MeasuredSeries},
    namesakes, next_round, stats, timer, unmatched,
};
use crate::{
    bench::significance::{self, EffectEstimate},
    model::{BenchAllowance, BenchRules, PatternUse, Verdict},
};

/// An outcome is stored and often read, so only its worst rows keep each round's values.
const ROWS_WITH_VALUES: usize = 500;

/// Judges all the rounds that there are. Calling this after every further round is sound.
pub fn compare(pairs: &[RoundPair], rules: &BenchRules) -> BenchComparison {
    let rounds = u32::try_from(pairs.len()).unwrap_or(u32::MAX);
    let suite = align(pairs);
    let (mut rows, measured) = partition_measured(&suite, pairs, rules);
    let estimates = estimate_all(&measured, rules);
    let rounds_left = next_round::rounds_left(&measured, rounds, rules);
    let is_lost = |series: &MeasuredSeries<'_>| {
        series.is_missing_from_head_rounds() && !rules.allow.contains(&BenchAllowance::Removed)
    };
    let mut judged: Vec<JudgedSeries> = (measured.iter().zip(estimates))
        .map(|(series, estimates)| series.judge(estimates, rules, rounds_left(series)))
        .collect();

    let doubt = noise_doubt(&judged);
    let nothing_compared = judged.is_empty();
    let geomean = stats::mean(judged.iter().filter_map(|series| series.worsening)).exp_m1();
    let detectable = stats::median(judged.iter().filter_map(|series| series.detectable));

    for (JudgedSeries { row, undecided, .. }, series) in judged.iter_mut().zip(&measured) {
        // A tool may leave out a benchmark that crashes, and it may crash only now and then.
        if is_lost(series) && row.status.verdict().is_green() {
            row.status = SeriesStatus::Removed;
            *undecided = false;
        }
        rows.push(row.clone());
    }
    namesakes::mark_ambiguous(&mut rows, pairs, rules);
    rows.sort_by(|a, b| a.status.cmp(&b.status).then(b.worsening().total_cmp(&a.worsening())));
    let floor = if doubt.is_some() || nothing_compared { Verdict::Unknown } else { Verdict::Pass };
    let by_values = rows.iter().map(|row| row.status.verdict()).fold(floor, Verdict::max);
    for row in rows.iter_mut().skip(ROWS_WITH_VALUES) {
        row.values = Vec::new();
    }
    let open_series = next_round::open_series(&judged, &measured, pairs, by_values);
    let mut comparison = BenchComparison {
        verdict: by_values,
        wants_more_rounds: open_series.is_some(),
        open_series: open_series.unwrap_or_default(),
        rounds,
        threshold: rules.threshold,
        geomean: stats::finite(geomean),
        detectable: stats::finite(detectable),
        benchmarks: rows,
        doubt,
        allows_removed: rules.allow.contains(&BenchAllowance::Removed),
        unmatched_includes: unmatched_includes(&suite, rules),
        ignored: pairs
            .iter()
            .rfind(|pair| pair.head.is_whole())
            .map(|pair| pair.head.ignored.clone())
            .unwrap_or_default(),
    };
    if comparison.is_held_by_removal() || !comparison.unmatched_includes.is_empty() {
        comparison.verdict = by_values.max(Verdict::Unknown);
    }
    comparison
}

/// For each series, in time and in cycles.
fn estimate_all(
    measured: &[MeasuredSeries<'_>],
    rules: &BenchRules,
) -> Vec<[Option<EffectEstimate>; 2]> {
    let in_time = measured.iter().map(|series| &series.effects);
    let effects: Vec<_> =
        in_time.chain(measured.iter().flat_map(|series| &series.in_cycles)).collect();
    let mut in_time = significance::estimate(&effects, rules);
    let mut in_cycles = in_time.split_off(measured.len()).into_iter();
    let both = |(series, in_time): (&MeasuredSeries<'_>, _)| {
        [in_time, series.in_cycles.as_ref().and_then(|_| in_cycles.next().flatten())]
    };
    measured.iter().zip(in_time).map(both).collect()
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
    let suite_tick = tick_of_suite(suite);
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
            measured.push(MeasuredSeries::new(series, comparable, pairs, suite_tick, rules));
        } else if let Some(last) = mismatched.last() {
            rows.push(unmatched::not_comparable(series, last.mismatch(pairs), rules));
        } else {
            rows.push(unmatched::one_sided(series, rules));
        }
    }
    (rows, measured)
}

fn tick_of_suite(suite: &[AlignedSeries]) -> Option<f64> {
    let sides = suite.iter().flat_map(|series| [&series.base.values, &series.head.values]);
    let timed = sides.filter(|values| {
        values.first().is_some_and(|(_, run)| run.judged && run.unit.as_str() == "s")
    });
    let times: Vec<f64> = timed.clone().flatten().map(|(_, run)| run.value).collect();
    let steps =
        timed.flat_map(|values| values.windows(2).map(|two| two[1].1.value - two[0].1.value));
    timer::tick_of_suite(steps, &times)
}
