//! What holds for any input.

use proofgate::internals::{
    bench::{BenchComparison, BenchRound, RoundPair, SeriesStatus, compare},
    model::BenchRules,
    render::bench::{markdown, terminal},
    store::records::{decode, encode},
};
use proptest::{collection::vec, num::f64::ANY, prelude::*, sample::Index};

use super::{FIXTURES, fixture, pairs, read, replay, try_read};
use crate::support::seeded;

#[test]
fn a_cut_file_never_reads_as_fewer_benchmarks() {
    for name in FIXTURES {
        let text = fixture(name);
        let whole: Vec<_> = read(&text).series().collect();
        for end in (0..text.len()).step_by(text.len() / 700 + 1) {
            if let Ok(round) = try_read(&[(name, &text.as_bytes()[..end])]) {
                assert_eq!(Vec::from_iter(round.series()), whole, "{name} cut at {end}");
            }
        }
    }
}

fn survives_storage_and_rendering(comparison: &BenchComparison) {
    let stored = encode(comparison);
    assert_eq!(&decode::<BenchComparison>(&stored).unwrap(), comparison);
    assert!(markdown(comparison, 700).len() <= 700);
    assert!(terminal(comparison).contains(comparison.verdict().as_str()));
}

proptest! {
    #![proptest_config(seeded(5, 200))]

    #[test]
    fn a_damaged_file_is_refused_or_compared(file: Index, edits in vec((any::<Index>(), 0..128u8), 1..4)) {
        let text = fixture(file.get::<&str>(&FIXTURES));
        let mut bytes = text.clone().into_bytes();
        edits.iter().for_each(|(at, byte)| *at.get_mut(&mut bytes) = *byte);
        if let Ok(round) = try_read(&[("results", bytes)]) {
            let stored = encode(&round);
            prop_assert_eq!(&decode::<BenchRound>(&stored).unwrap(), &round);
            survives_storage_and_rendering(&replay(read(&text), round, 3));
        }
    }

    #[test]
    fn any_numbers_can_be_compared(base in vec(ANY, 1..12), head in vec(ANY, 1..12)) {
        survives_storage_and_rendering(&compare(&pairs("s", &base, &head), &BenchRules::default()));
    }

    #[test]
    fn a_side_is_the_same_as_itself(values in vec(0.0..1e12, 1..12)) {
        let comparison = compare(&pairs("s", &values, &values), &BenchRules::default());
        prop_assert_eq!(comparison.benchmarks[0].status, SeriesStatus::Same);
    }

    #[test]
    fn a_regression_is_an_improvement_the_other_way_round(head in vec(1.05..1.2, 3..12)) {
        let there = pairs("s", &[1.0; 12], &head);
        let back = there.iter().cloned().map(|pair| RoundPair { base: pair.head, head: pair.base });
        let status = |pairs: &[RoundPair]| compare(pairs, &BenchRules::default()).benchmarks[0].status;
        let improved = status(&back.collect::<Vec<_>>()) == SeriesStatus::Improved;
        prop_assert_eq!(status(&there) == SeriesStatus::Regressed, improved);
    }
}
