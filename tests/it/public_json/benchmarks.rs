//! Comparisons of benchmarks.

use proofgate::internals::{
    bench,
    bench::{
        BenchComparison, BetterDirection, MissingValue, MissingValueKind, NoiseDoubt, SampleNoise,
        SeriesComparison, SeriesStatus, SideMismatch,
    },
    model::BenchRules,
    public_json::{
        BenchComparisonJson, BetterDirectionJson, MissingValueKindJson, NoiseDoubtJson,
        SampleNoiseJson, SeriesStatusJson, SideMismatchJson,
    },
};

use super::{assert_golden, ignored_files, lines, seconds, word};

pub fn missing_value() -> MissingValue {
    MissingValue { name: word(), kind: MissingValueKind::Failed, cause: word(), judged: true }
}

/// The first has no optional field, and the second has all.
pub fn bench_comparisons() -> [BenchComparison; 2] {
    let mut bare = bench::compare(&[], &BenchRules::default());
    bare.doubt = None;

    let bare_row = SeriesComparison {
        name: word(),
        status: SeriesStatus::Same,
        unit: seconds(),
        direction: None,
        base: None,
        head: None,
        change: None,
        interval: None,
        rounds: 1,
        gap: None,
        mismatch: None,
        clock: None,
        values: Vec::new(),
    };
    let mismatch = SideMismatch { base: word(), head: word(), head_unit: Some(seconds()) };
    let full_row = SeriesComparison {
        direction: Some(BetterDirection::LowerIsBetter),
        base: Some(1.0),
        head: Some(1.5),
        change: Some(0.5),
        interval: Some((0.25, 0.75)),
        gap: Some(missing_value()),
        mismatch: Some(mismatch),
        ..bare_row.clone()
    };
    let mut full = bare.clone();
    full.geomean = Some(0.5);
    full.detectable = Some(0.25);
    full.benchmarks = vec![bare_row, full_row];
    full.doubt = Some(NoiseDoubt::NothingCleared);
    full.unmatched_includes = vec![word()];
    full.ignored = ignored_files();
    [bare, full]
}

#[test]
fn benchmark_comparisons_keep_their_names() {
    let statuses = {
        use SeriesStatus::*;
        [
            Regressed,
            Failed,
            Unconfirmed,
            Changed,
            Unreadable,
            NotComparable,
            Ambiguous,
            Improved,
            Inconclusive,
            Same,
            Added,
            Removed,
            NotMeasured,
        ]
    };
    use BetterDirection::*;
    use MissingValueKind::*;
    use NoiseDoubt::*;
    use SampleNoise::*;
    let mismatch = SideMismatch { base: word(), head: word(), head_unit: None };
    assert_golden(
        "benchmarks.jsonl",
        &[
            lines::<BenchComparisonJson, _>(bench_comparisons()),
            lines::<SideMismatchJson, _>([mismatch]),
            lines::<SeriesStatusJson, _>(statuses),
            lines::<NoiseDoubtJson, _>([NothingCleared, Suspect { name: word() }]),
            lines::<SampleNoiseJson, _>([Unstated, TooFewSamples, Relative(0.5), Exact]),
            lines::<MissingValueKindJson, _>([Skipped, Unreadable, Failed]),
            lines::<BetterDirectionJson, _>([LowerIsBetter, HigherIsBetter]),
        ],
    );
}
