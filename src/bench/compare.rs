//! From rounds to a verdict.

use super::{
    BenchComparison, FIRST_ROUNDS, NoiseDoubt, RoundPair, SeriesComparison, SeriesStatus, align,
    align::AlignedSeries,
    candidate::{InconclusiveKind, JudgedSeries, MeasuredSeries},
    evidence, namesakes, sample, unmatched,
};
use crate::model::{BenchAllowance, BenchRules, PatternUse, Verdict};

/// Judges all the rounds that there are. It may be asked again after every further round.
pub fn compare(pairs: &[RoundPair], rules: &BenchRules) -> BenchComparison {
    let rounds = u32::try_from(pairs.len()).unwrap_or(u32::MAX);
    let tracks = align::tracks(pairs);
    let (mut rows, candidates) = sort_out(&tracks, pairs, rules);
    let effects: Vec<_> = candidates.iter().map(|candidate| &candidate.effects).collect();
    let estimates = evidence::weigh(&effects, rules.max_rounds);
    let may_go_on = rounds < rules.max_rounds;
    let judged: Vec<JudgedSeries> = (candidates.iter().zip(estimates))
        .map(|(candidate, estimate)| candidate.judge(estimate, rules, may_go_on))
        .collect();

    let doubt = noise_doubt(&judged);
    let nothing_compared = judged.is_empty();
    let undecided = judged.iter().any(|series| series.undecided);
    let geomean = sample::mean(judged.iter().filter_map(|series| series.worsening)).exp_m1();
    let detectable = sample::median(judged.iter().filter_map(|series| series.detectable));

    for (JudgedSeries { mut row, .. }, candidate) in judged.into_iter().zip(&candidates) {
        // A tool may leave out a benchmark that crashes, and it may crash only now and then.
        let is_lost = candidate.is_missing_from_head_rounds()
            && !rules.allow.contains(&BenchAllowance::Removed);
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
    let worth_it = match by_values {
        Verdict::Fail => false,
        Verdict::Unknown => true,
        Verdict::Pass | Verdict::Skipped => rounds >= FIRST_ROUNDS,
    };
    let mut comparison = BenchComparison {
        verdict: by_values,
        wants_more_rounds: may_go_on && undecided && worth_it,
        rounds,
        threshold: rules.threshold,
        geomean: sample::finite(geomean),
        detectable: sample::finite(detectable),
        benchmarks: rows,
        doubt,
        allows_removed: rules.allow.contains(&BenchAllowance::Removed),
        unmatched_includes: unmatched_includes(&tracks, rules),
        ignored: pairs.last().map(|pair| pair.head.ignored.clone()).unwrap_or_default(),
    };
    if comparison.is_held_by_removal() || !comparison.unmatched_includes.is_empty() {
        comparison.verdict = by_values.max(Verdict::Unknown);
    }
    comparison
}

/// "Inconclusive" is an excuse too. It holds for a series that does not look much worse, beside
/// others that the run could clear.
fn noise_doubt(judged: &[JudgedSeries]) -> Option<NoiseDoubt> {
    let suspects = judged.iter().filter(|series| series.doubt == InconclusiveKind::Suspect);
    if let Some(worst) = suspects.max_by(|a, b| a.row.worsening().total_cmp(&b.row.worsening())) {
        return Some(NoiseDoubt::Suspect { name: worst.row.name.clone() });
    }
    let is_all_noise =
        !judged.is_empty() && judged.iter().all(|series| series.doubt == InconclusiveKind::Noisy);
    is_all_noise.then_some(NoiseDoubt::NothingCleared)
}

/// A wildcard may stand for nothing. A name that is spelt out, or a trap, was meant to be judged.
fn unmatched_includes(tracks: &[AlignedSeries], rules: &BenchRules) -> Vec<String> {
    let meant = rules.include.0.iter().filter(|it| {
        !it.is_negated() && (it.literal().is_some() || it.trap(PatternUse::Names).is_some())
    });
    let unmatched =
        meant.filter(|pattern| !tracks.iter().any(|track| pattern.covers(track.name.as_bytes())));
    unmatched.map(|pattern| pattern.as_str().into()).collect()
}

/// The rows that need no statistics, and the series that do.
fn sort_out<'a>(
    tracks: &'a [AlignedSeries],
    pairs: &[RoundPair],
    rules: &BenchRules,
) -> (Vec<SeriesComparison>, Vec<MeasuredSeries<'a>>) {
    let (mut rows, mut candidates) = (Vec::new(), Vec::new());
    for track in tracks {
        if !track.is_judged_by(rules) {
            rows.extend(unmatched::unreadable_detail(track, rules));
            continue;
        }
        let (sound, unsound): (Vec<_>, Vec<_>) =
            track.matches().partition(|both| both.mismatch(pairs).is_none());
        if let Some(row) = unmatched::broken(track, rules) {
            rows.push(row);
        } else if !sound.is_empty() {
            candidates.push(MeasuredSeries::new(track, sound, rules));
        } else if let Some(last) = unsound.last() {
            rows.push(unmatched::not_comparable(track, last.mismatch(pairs), rules));
        } else {
            rows.push(unmatched::one_sided(track, rules));
        }
    }
    (rows, candidates)
}
