//! The pure search, on made-up ranges of 32 commits.

use itertools::Itertools as _;
use proofgate::internals::{
    bench::MeasureUnit,
    bisect::{
        CulpritSearch, MOST_RUNS, Probe, ProbeOutcome, ProbeReadings, SearchObstacle, SearchResult,
        SearchStep, SearchVerdict, SeriesRuns, SuspectFacts, Symptom, TestTally, suspect_weights,
    },
};
use rand::{RngExt as _, SeedableRng as _, rngs::StdRng};

const COMMITS: usize = 32;

fn search_for(symptom: Symptom) -> CulpritSearch {
    CulpritSearch {
        weights: vec![1.0; COMMITS],
        symptoms: vec![symptom],
        threshold: 0.02,
        most_runs: MOST_RUNS,
        max_jobs: 30,
        probes: Vec::new(),
    }
}

fn test_search() -> CulpritSearch {
    search_for(Symptom::Test("t".into()))
}

fn play(search: &mut CulpritSearch, mut run: impl FnMut(&Probe) -> ProbeOutcome) -> SearchResult {
    loop {
        match search.next_step() {
            SearchStep::Run(probe) => {
                search.probes.push(Probe { outcome: Some(run(&probe)), ..probe })
            }
            SearchStep::Wait => panic!("no probe is under way"),
            SearchStep::End(result) => return result,
        }
    }
}

fn tested(probe: &Probe, mut fails: impl FnMut() -> bool) -> ProbeOutcome {
    let failed = (0..probe.runs).take_while(|_| fails()).count() as u32;
    let tally = TestTally { failed, passed: u32::from(failed < probe.runs) };
    let mut readings = ProbeReadings { runs: 1, is_complete: true, ..Default::default() };
    readings.failures = usize::from(failed > 0);
    readings.passed.extend((failed == 0).then(|| "t".to_owned()));
    readings.failed.extend((failed > 0).then(|| ("t".to_owned(), tally)));
    ProbeOutcome::Measured(readings)
}

/// Each job's machine is drawn from `speeds`.
fn timed_search(level: fn(usize) -> f64, speeds: &[f64]) -> SearchResult {
    let mut rng = StdRng::seed_from_u64(1);
    play(&mut search_for(Symptom::Series("s".into())), |probe| {
        let speed = speeds[rng.random_range(0..speeds.len())];
        let time = |_| level(probe.place) * speed * rng.random_range(0.995..1.005);
        let values = (0..probe.runs).map(time).collect();
        let series = SeriesRuns {
            values,
            unit: MeasureUnit::normalise(1.0, "s").1,
            is_higher_better: false,
        };
        ProbeOutcome::Measured(ProbeReadings {
            machine: speed.to_string(),
            runs: probe.runs,
            series: [("s".into(), series)].into(),
            ..Default::default()
        })
    })
}

#[test]
fn a_flaky_tests_culprit_is_blamed_only_after_both_ends_itself_and_its_parent_have_run() {
    let mut rng = StdRng::seed_from_u64(1);
    for culprit in [1, 2, 11, 16, 17, 31, 32] {
        let mut search = test_search();
        let result = play(&mut search, |probe| {
            tested(probe, || probe.place >= culprit || rng.random_bool(0.3))
        });
        assert_eq!(result.culprits(), [culprit]);
        assert!(result.findings[0].confidence >= 0.99);
        let places = search.probes.iter().map(|probe| probe.place).collect_vec();
        assert_eq!(places[..2], [COMMITS, 0]);
        assert!(places.contains(&culprit) && places.contains(&(culprit - 1)));
    }
}

#[test]
fn what_no_commit_explains_blames_none() {
    let mut rng = StdRng::seed_from_u64(1);
    for rate in [0.0, 0.3, 1.0] {
        let result = play(&mut test_search(), |probe| tested(probe, || rng.random_bool(rate)));
        assert_eq!(result.verdict(), SearchVerdict::None, "{rate}");
    }
}

#[test]
fn what_cannot_be_run_leaves_a_range_or_no_answer() {
    use SearchObstacle::*;
    let with = |max_jobs, hindrance: fn(usize) -> Option<ProbeOutcome>| {
        let result = play(&mut CulpritSearch { max_jobs, ..test_search() }, |probe| {
            hindrance(probe.place).unwrap_or_else(|| tested(probe, || probe.place >= 20))
        });
        (result.verdict().as_str(), result.suspects(), result.cut_short)
    };
    let broken = |place| (19..=21).contains(&place).then_some(ProbeOutcome::Broken);
    assert_eq!(with(30, broken), ("range", vec![19, 20, 21, 22], None));
    assert_eq!(with(30, |place| (place == 16).then_some(ProbeOutcome::Broken)).0, "culprit");
    let broken_end = |place| (place == 0).then_some(ProbeOutcome::Broken);
    assert_eq!(with(30, broken_end), ("unknown", vec![], Some(NoResultAt(0))));
    assert_eq!(with(30, |_| Some(ProbeOutcome::Lost)), ("unknown", vec![], Some(LostJobs)));

    let (verdict, suspects, cut_short) = with(4, |_| None);
    assert_eq!((verdict, cut_short), ("range", Some(OutOfJobs)));
    assert!(suspects.contains(&20));
}

#[test]
fn a_test_that_did_not_run_has_not_passed() {
    let lacking = |failures| {
        ProbeOutcome::Measured(ProbeReadings { is_complete: true, failures, ..Default::default() })
    };
    let skipped = play(&mut test_search(), |probe| match probe.place {
        12..=24 => lacking(0),
        place => tested(probe, || place >= 6),
    });
    assert_eq!(skipped.culprits(), [6]);

    for (old_failures, verdict) in [(0, SearchVerdict::Culprit), (1, SearchVerdict::Range)] {
        let added_or_renamed = play(&mut test_search(), |probe| match probe.place {
            ..25 => lacking(old_failures),
            _ => tested(probe, || true),
        });
        assert_eq!((added_or_renamed.verdict(), added_or_renamed.findings[0].last), (verdict, 25));
    }
}

#[test]
fn an_end_that_fails_to_build_by_chance_is_built_again() {
    let mut jobs = 0;
    let result = play(&mut CulpritSearch { symptoms: Vec::new(), ..test_search() }, |probe| {
        jobs += 1;
        if jobs == 1 { ProbeOutcome::Broken } else { tested(probe, || probe.place >= 11) }
    });
    assert_eq!(result.culprits(), [11]);
}

#[test]
fn steps_in_a_series_are_blamed_and_nothing_else_is() {
    type Level = fn(usize) -> f64;
    fn step(place: usize, at: usize, size: f64) -> f64 {
        if place >= at { size } else { 1.0 }
    }
    let cases: [(&str, Level, &[f64], &[usize]); 8] = [
        ("one", |it| step(it, 9, 1.05), &[1.0], &[9]),
        ("two", |it| step(it, 9, 1.05) * step(it, 25, 1.3), &[1.0], &[9, 25]),
        (
            "three",
            |it| step(it, 5, 1.1) * step(it, 15, 1.1) * step(it, 26, 1.1),
            &[1.0],
            &[5, 15, 26],
        ),
        ("partly mended", |it| step(it, 9, 1.2) * step(it, 25, 0.9), &[1.0], &[9]),
        ("on unlike machines", |it| step(it, 9, 1.05), &[1.0, 1.4], &[9]),
        ("only unlike machines", |_| 1.0, &[1.0, 1.4], &[]),
        ("below the threshold", |it| step(it, 9, 1.007), &[1.0], &[]),
        ("a drift", |it| 1.002f64.powi(it as i32), &[1.0], &[]),
    ];
    for (case, level, speeds, culprits) in cases {
        assert_eq!(timed_search(level, speeds).culprits(), culprits, "{case}");
    }
}

#[test]
fn what_is_known_of_the_commits_spares_builds_and_hides_no_culprit() {
    let builds = |facts: fn(usize) -> SuspectFacts| {
        let weights = suspect_weights(&(1..=COMMITS).map(facts).collect_vec());
        let mut search = CulpritSearch { weights, ..test_search() };
        let result = play(&mut search, |probe| tested(probe, || probe.place >= 13));
        assert_eq!(result.culprits(), [13]);
        search.builds()
    };
    let usual = builds(|_| SuspectFacts::default());
    let hints: [fn(usize) -> SuspectFacts; 3] = [
        |it| SuspectFacts { is_out_of_scope: it != 13, ..Default::default() },
        |it| SuspectFacts { was_blamed: it == 13, ..Default::default() },
        |it| SuspectFacts {
            looked_bad: [12, 13].contains(&it).then_some(it == 13),
            ..Default::default()
        },
    ];
    for hint in hints {
        assert!(builds(hint) < usual);
    }
    assert!(builds(|it| SuspectFacts { is_out_of_scope: it == 13, ..Default::default() }) >= usual);
}
