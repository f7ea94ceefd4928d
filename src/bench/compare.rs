//! From rounds to a verdict.

use super::{
    Comparison, FIRST_ROUNDS, Pair, Row,
    align::{self, Track},
    candidate::{Candidate, Doubt, Judged},
    evidence, sample, unmatched,
};
use crate::model::{BenchRules, Verdict};

/// Judges all the rounds that there are. It may be asked again after every further round.
pub fn compare(pairs: &[Pair], rules: &BenchRules) -> Comparison {
    let rounds = u32::try_from(pairs.len()).unwrap_or(u32::MAX);
    let tracks = align::tracks(pairs);
    let (mut rows, candidates) = sort_out(&tracks, pairs, rules);
    let effects: Vec<_> = candidates.iter().map(|candidate| &candidate.effects).collect();
    let estimates = evidence::weigh(&effects, rules.max_rounds);
    let may_go_on = rounds < rules.max_rounds;
    let judged: Vec<Judged> = (candidates.iter().zip(estimates))
        .map(|(candidate, estimate)| candidate.judge(estimate, rules, may_go_on))
        .collect();

    let too_early = may_go_on || rounds < FIRST_ROUNDS;
    let in_doubt = judged.iter().any(|series| series.doubt == Doubt::Suspect)
        || (too_early && judged.iter().all(|series| series.doubt == Doubt::Noisy))
        || judged.is_empty();
    let undecided = judged.iter().any(|series| series.undecided);
    let geomean = sample::mean(judged.iter().filter_map(|series| series.worsening)).exp_m1();
    let detectable = sample::median(judged.iter().filter_map(|series| series.detectable));

    rows.extend(judged.into_iter().map(|series| series.row));
    rows.sort_by(|a, b| a.status.cmp(&b.status).then(b.worsening().total_cmp(&a.worsening())));
    let floor = if in_doubt { Verdict::Unknown } else { Verdict::Pass };
    let verdict = rows.iter().map(|row| row.status.verdict()).fold(floor, Verdict::max);
    // A team's own workflow is not run again for a single round that shows nothing.
    let worth_it = match verdict {
        Verdict::Fail => false,
        Verdict::Unknown => true,
        Verdict::Pass | Verdict::Skipped => rounds >= FIRST_ROUNDS,
    };
    Comparison {
        verdict,
        wants_more_rounds: may_go_on && undecided && worth_it,
        rounds,
        threshold: rules.threshold,
        geomean: sample::finite(geomean),
        detectable: sample::finite(detectable),
        benchmarks: rows,
    }
}

/// The rows that need no statistics, and the series that do.
fn sort_out<'a>(
    tracks: &'a [Track],
    pairs: &[Pair],
    rules: &BenchRules,
) -> (Vec<Row>, Vec<Candidate<'a>>) {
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
            candidates.push(Candidate::new(track, sound, rules));
        } else if let Some(last) = unsound.last() {
            rows.push(unmatched::not_comparable(track, last.mismatch(pairs), rules));
        } else {
            rows.push(unmatched::one_sided(track, rules));
        }
    }
    (rows, candidates)
}
