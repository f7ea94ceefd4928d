//! Known flakes: what excuses one, and how often that errs.

use std::collections::{BTreeMap, BTreeSet};

use proofgate::internals::{
    history::{SuiteResults, known_flakes},
    model::{FlakeRate, KnownFlakes, TestRules, Verdict},
    testdiff::{RetryEvidence, TestDiff, TestRun, compare_with},
};
use rand::{RngExt as _, SeedableRng as _, rngs::StdRng};

use super::{conclusion, findings, lit};

const RARE: FlakeRate = FlakeRate { flaked: 2, runs: 50 };

/// A run to each letter, in which `t` passed, failed, was skipped or was left out.
fn runs(letters: &str) -> Vec<TestRun> {
    let result = |letter| match letter {
        'p' => "ok=PASS t=PASS",
        'f' => "ok=PASS t=FAIL",
        's' => "ok=PASS t=UNSUPPORTED",
        _ => "ok=PASS",
    };
    letters.chars().map(result).map(lit).collect()
}

fn judged(base: &str, head: &str, rate: Option<FlakeRate>, allowed: u32) -> TestDiff {
    let flakes: KnownFlakes = rate.map(|rate| ("t".into(), rate)).into_iter().collect();
    let base = runs(base);
    let head = runs(head);
    let evidence = RetryEvidence { head: &head[1..], base: &base[1..], allowed, flakes: &flakes };
    compare_with(Some(&base[0]), &head[0], evidence, &TestRules::default())
}

/// A run to each letter: `t` passed, failed, or passed on a retry.
fn rate_after(letters: &str) -> Option<FlakeRate> {
    let named = |is: bool| BTreeSet::from_iter(is.then(|| "t".into()));
    let record =
        |run| SuiteResults { passed: 1, failing: named(run == 'f'), flaky: named(run == 'r') };
    known_flakes(&letters.chars().map(record).collect::<Vec<_>>()).get("t").copied()
}

#[test]
fn a_flake_has_passed_on_a_retry_or_twice_failed_in_a_single_run() {
    for (letters, expected) in [
        ("ppp", None),
        ("pfp", None),
        ("pffp", None),
        ("pfpf", None),
        ("pffpfffp", None),
        ("fpfp", Some((2, 4))),
        ("prp", Some((1, 3))),
        ("fpfpr", Some((3, 5))),
        ("rpffp", Some((3, 5))),
        ("rpffffp", Some((1, 3))),
        ("rpppppppppppppppppppff", Some((1, 20))),
        ("rpppppppppppppppppppfff", None),
    ] {
        assert_eq!(rate_after(letters).map(|it| (it.flaked, it.runs)), expected, "{letters}");
    }
}

#[test]
fn a_higher_rate_calls_for_more_runs() {
    for (flaked, runs, retries, to_be_broken) in [
        (1, 50, 3, 3),
        (5, 50, 3, 3),
        (10, 50, 4, 4),
        (25, 50, 10, 8),
        (50, 50, 10, 11),
        (9, 0, 10, 11),
    ] {
        let rate = FlakeRate { flaked, runs };
        assert_eq!((rate.retries(), rate.failures_of_a_broken_test()), (retries, to_be_broken));
    }
}

#[test]
fn a_known_flake_is_excused_by_a_pass_or_by_a_base_that_keeps_failing() {
    for (base, head, expected) in [
        ("p", "fffp", "pass t:flaky"),
        ("f", "fp", "pass t:flaky"),
        ("p", "ffff", "fail t:regressed"),
        ("p", "f-s", "fail t:regressed"),
        ("-", "fp", "fail t:added_failing"),
        ("fffp", "ffff", "fail t:regressed"),
        ("fff", "ffff", "pass t:preexisting"),
        ("f", "f", "unknown flake_on_base t:unclassified"),
        ("ff-s", "ffff", "unknown flake_on_base t:unclassified"),
    ] {
        let diff = judged(base, head, Some(RARE), 0);
        assert_eq!(format!("{} {}", conclusion(&diff), findings(&diff)), expected, "{base} {head}");
    }
}

#[test]
fn another_test_gets_only_the_retries_that_the_policy_allows() {
    for (head, allowed, expected) in
        [("fp", 0, "fail"), ("ffp", 1, "fail"), ("f-p", 1, "pass"), ("ffp", 2, "pass")]
    {
        assert_eq!(conclusion(&judged("p", head, None, allowed)), expected, "{head} {allowed}");
    }
}

/// Every way in which a side's runs can go, with its chance. They end at the first pass.
fn courses(failure_rate: f64, retries: u32) -> Vec<(String, f64)> {
    let most = retries as usize + 1;
    let failing = |times: usize| failure_rate.powi(times as i32);
    let passing = (0..most).map(|n| ("f".repeat(n) + "p", failing(n) * (1.0 - failure_rate)));
    passing.chain([("f".repeat(most), failing(most))]).filter(|(_, chance)| *chance > 0.0).collect()
}

/// The exact chance of a pass under `retries: 0`, for a test that fails at these rates.
fn chance_to_pass(on_base: f64, on_head: f64, known: Option<FlakeRate>) -> f64 {
    let retries = known.map_or(0, FlakeRate::retries);
    let both = itertools::iproduct!(courses(on_base, retries), courses(on_head, retries));
    both.filter(|((base, _), (head, _))| judged(base, head, known, 0).verdict() == Verdict::Pass)
        .map(|((_, one), (_, other))| one * other)
        .sum()
}

/// `--nocapture` prints the table in `docs/tests.md`.
#[test]
fn a_known_flake_seldom_blocks_the_innocent_or_hides_a_break() {
    const HISTORIES: u32 = 4_000;
    let mut random = StdRng::seed_from_u64(1);
    for rate in [0.01, 0.02, 0.05, 0.1, 0.2] {
        let mut histories = BTreeMap::<_, u32>::new();
        for _ in 0..HISTORIES {
            let letters: String =
                (0..50).map(|_| if random.random_bool(rate) { 'f' } else { 'p' }).collect();
            *histories.entry(rate_after(&letters).map(|it| (it.flaked, it.runs))).or_default() += 1;
        }
        let unknown = histories.remove(&None).unwrap_or(0);
        let known = f64::from(HISTORIES - unknown);
        let mut blocked = 0.0;
        let mut caught = 0.0;
        for (key, count) in histories {
            let seen = key.map(|(flaked, runs)| FlakeRate { flaked, runs });
            let blocks = 1.0 - chance_to_pass(rate, rate, seen);
            let catches = 1.0 - chance_to_pass(rate, 1.0, seen);
            assert!(rate > 0.1 || (blocks < 0.001 && catches > 0.99), "{rate} as {seen:?}");
            assert_eq!(chance_to_pass(1.0, 1.0, seen), 1.0, "broken on the base: {seen:?}");
            blocked += blocks * f64::from(count) / known;
            caught += catches * f64::from(count) / known;
        }
        println!(
            "| {:.0}% | {:.0}% | {:.6}% | {:.6}% | {:.1}% | {:.0}% |",
            100.0 * rate,
            100.0 * known / f64::from(HISTORIES),
            100.0 * blocked,
            100.0 * caught,
            100.0 * (1.0 - chance_to_pass(rate, rate, None)),
            100.0 * (1.0 - chance_to_pass(rate, 1.0, None)),
        );
    }
}
