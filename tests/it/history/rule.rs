//! The rule, on tables of values.

use proofgate::internals::{
    history::{
        BenchHistory, MaintainerNote, PointKind,
        trend::{LevelChangeStatus, assess, folder_rules, trend},
    },
    model::{BenchRules, Login, PointId, Verdict},
    render::history::headline,
    store::records::{decode, encode},
};
use proptest::prelude::*;

use super::slang::history;
use crate::support::seeded;

/// Levels, each held for some nights, with noise of half a percent.
fn levels(levels: &[(f64, usize)]) -> Vec<f64> {
    let flat = levels.iter().flat_map(|&(level, nights)| std::iter::repeat_n(level, nights));
    let noise = [0.0, 0.005, -0.004, 0.002, -0.005].into_iter().cycle();
    flat.zip(noise).map(|(level, noise)| level * (1.0 + noise)).collect()
}

fn timed(values: Vec<f64>) -> BenchHistory {
    history("ms", [("a", values)])
}

/// Each change's status and first night.
fn found(history: &BenchHistory) -> Vec<(LevelChangeStatus, i64)> {
    trend(history, &folder_rules()).changes.iter().map(|it| (it.status, it.first.id.0)).collect()
}

/// The points that fail as they arrive, in the order of their ids.
fn alerts(history: &BenchHistory) -> Vec<i64> {
    let fails = |&id: &i64| {
        let mut known = history.clone();
        let later = known.points.iter_mut().filter(|point| point.id.0 > id);
        later.for_each(|point| point.excluded = Some(remark()));
        assess(&known, PointId(id), &folder_rules()).is_some_and(|it| it.verdict() == Verdict::Fail)
    };
    (0..history.points.len() as i64).filter(fails).collect()
}

fn remark() -> MaintainerNote {
    MaintainerNote {
        by: Login::new("writer"),
        reason: "known".into(),
        at: jiff::Timestamp::UNIX_EPOCH,
    }
}

#[track_caller]
fn check(
    unit: &str,
    values: &[(f64, usize)],
    changes: &[(LevelChangeStatus, i64)],
    failing: &[i64],
) {
    let history = history(unit, [("a", levels(values))]);
    assert_eq!((&found(&history)[..], &alerts(&history)[..]), (changes, failing));
}

#[test]
fn a_step_alerts_once_at_its_second_point() {
    use LevelChangeStatus::*;
    check("ms", &[(100.0, 20)], &[], &[]);
    check("ms", &[(100.0, 8), (110.0, 40)], &[(Regressed, 8)], &[9]);
    check("ms", &[(100.0, 4), (110.0, 2)], &[(Regressed, 4)], &[5]);
    check("ms", &[(100.0, 8), (110.0, 1)], &[(Unconfirmed, 8)], &[]);
    check("ms", &[(100.0, 8), (150.0, 1), (100.0, 8)], &[], &[]);
    check("ms", &[(100.0, 8), (150.0, 1), (60.0, 1), (100.0, 4)], &[], &[]);
    check("ms", &[(100.0, 8), (80.0, 8)], &[(Improved, 8)], &[]);
    check(
        "ms",
        &[(100.0, 8), (110.0, 2), (125.0, 5)],
        &[(Regressed, 8), (Regressed, 10)],
        &[9, 11],
    );
    check("ms", &[(100.0, 8), (80.0, 8), (100.0, 3)], &[(Improved, 8), (Regressed, 16)], &[17]);
    check("ms", &[(100.0, 8), (106.0, 1), (150.0, 4)], &[(Regressed, 9)], &[10]);
}

#[test]
fn a_step_leaves_out_an_earlier_move_that_was_too_small_to_report() {
    for (values, before) in [
        ([(10.0, 13), (8.5, 4), (6.0, 4)], 8.5),
        ([(10.0, 13), (11.5, 4), (15.0, 4)], 11.5),
        ([(1000.0, 20), (1025.0, 10), (1100.0, 2)], 1025.0),
        ([(1000.0, 20), (975.0, 10), (1050.0, 2)], 975.0),
        ([(1000.0, 20), (1025.0, 10), (1070.0, 2)], 1025.0),
        // Only both moves together are a change.
        ([(10.0, 13), (11.0, 4), (12.5, 4)], 10.0),
    ] {
        let changes = trend(&timed(levels(&values)), &folder_rules()).changes;
        let [step] = &changes[..] else { panic!("{changes:#?}") };
        assert!(
            !step.gradual && (step.before * 1000.0 / before - 1.0).abs() < 0.01,
            "{values:?}: {step:#?}"
        );
    }
}

#[test]
fn falling_back_from_a_spike_at_its_start_does_not_close_a_regression() {
    for (values, open) in [
        (&[(100.0, 15), (130.0, 1), (110.0, 10)][..], 1),
        (&[(100.0, 15), (200.0, 1), (120.0, 10)], 1),
        (&[(100.0, 15), (110.0, 1), (130.0, 1), (110.0, 10)], 1),
        (&[(100.0, 15), (130.0, 1), (110.0, 5), (103.0, 5)], 0),
    ] {
        let trend = trend(&timed(levels(values)), &folder_rules());
        assert_eq!(trend.open_regressions().len(), open, "{values:?}");
    }
}

#[test]
fn the_unit_decides_the_direction_and_the_floor() {
    use LevelChangeStatus::*;
    check("ops/s", &[(100.0, 8), (80.0, 3)], &[(Regressed, 8)], &[9]);
    check("ops/s", &[(100.0, 8), (120.0, 3)], &[(Improved, 8)], &[]);
    check("widgets", &[(100.0, 8), (120.0, 3)], &[(Changed, 8)], &[]);
    check("ms", &[(5.0, 8), (6.5, 3)], &[], &[]);
    check("ms", &[(5.0, 8), (7.5, 3)], &[(Regressed, 8)], &[9]);
    check("allocs", &[(0.0, 8), (3.0, 3)], &[(Regressed, 8)], &[9]);
    check("allocs", &[(-100.0, 8), (-50.0, 3)], &[(Regressed, 8)], &[9]);
}

#[test]
fn slow_drift_is_reported_and_never_fails() {
    for (percent, nights) in [(0.1, 150), (0.3, 60), (1.0, 30)] {
        let rise = |night| (100.0 * (1.0 + percent / 100.0_f64).powi(night), 1);
        let history = timed(levels(&(0..nights).map(rise).collect::<Vec<_>>()));
        let mut changes = trend(&history, &folder_rules()).changes;
        changes.retain(|change| change.status != LevelChangeStatus::Unconfirmed);
        assert!(
            matches!(&changes[..], [it] if it.status == LevelChangeStatus::Drifted && it.open && it.size() > 0.1),
            "{percent}: {changes:#?}"
        );
        assert_eq!(alerts(&history), [0; 0]);
    }
}

#[test]
fn too_little_or_too_noisy_history_is_said_plainly() {
    let wild = [4455.0, 5259.0, 9129.0, 4485.0];
    for (values, verdict, words) in [
        (wild.to_vec(), Verdict::Unknown, "Too little history to judge: 4 of 6 points"),
        (wild.repeat(3), Verdict::Unknown, "Too noisy to judge: only a change of"),
        (levels(&[(4455.0, 6)]), Verdict::Pass, "No new regression in 1 series"),
    ] {
        let newest = PointId(values.len() as i64 - 1);
        let found = assess(&history("ops/s", [("a", values)]), newest, &folder_rules()).unwrap();
        assert_eq!((found.verdict(), found.changes.len()), (verdict, 0));
        assert!(headline(&found).starts_with(words), "{}", headline(&found));
    }
}

#[test]
fn a_release_neither_blinds_the_rule_nor_raises_an_alarm() {
    let with_releases = |values: &[(f64, usize)], releases: &[usize]| {
        let mut history = timed(levels(values));
        releases.iter().for_each(|&at| history.points[at].kind = PointKind::Release);
        alerts(&history)
    };
    assert_eq!(with_releases(&[(100.0, 8), (120.0, 1), (100.0, 1), (120.0, 1)], &[9]), [10]);
    assert_eq!(with_releases(&[(100.0, 8), (130.0, 2), (100.0, 3)], &[8, 9]), [0; 0]);
    assert_eq!(with_releases(&[(100.0, 5), (120.0, 2)], &[0, 1, 2, 3, 4]), [6]);
    let wild = [(40.0, 1), (160.0, 1), (70.0, 1), (100.0, 5), (110.0, 2)];
    assert_eq!(with_releases(&wild, &[0, 1, 2]), [9]);
}

#[test]
fn points_that_arrive_out_of_order_alert_once() {
    let mut history = timed(levels(&[(100.0, 8), (120.0, 4)]));
    for (place, id) in [(8, 11), (9, 9), (10, 8), (11, 10)] {
        history.points[place].id = PointId(id);
    }
    assert_eq!(alerts(&history), [9]);
}

#[test]
fn a_regression_is_open_until_it_is_undone_excluded_or_accepted() {
    let open = |history: &BenchHistory| trend(history, &folder_rules()).open_regressions().len();
    let stepped = timed(levels(&[(100.0, 8), (120.0, 3)]));
    assert_eq!(open(&stepped), 1);
    assert_eq!(open(&timed(levels(&[(100.0, 8), (120.0, 3), (100.0, 2)]))), 0);
    assert_eq!(open(&timed(levels(&[(100.0, 8), (120.0, 3), (100.0, 3), (130.0, 3)]))), 1);

    let mut excluded = stepped.clone();
    excluded.points[8..].iter_mut().for_each(|point| point.excluded = Some(remark()));
    assert_eq!(found(&excluded), []);

    let mut accepted = stepped;
    accepted.points[9].accepted.insert("a".into(), remark());
    assert_eq!((open(&accepted), alerts(&accepted)), (0, vec![]));
    accepted.points[9].excluded = Some(remark());
    assert_eq!((open(&accepted), found(&accepted)), (0, vec![(LevelChangeStatus::Regressed, 8)]));
}

#[test]
fn an_acceptance_follows_its_step_and_excuses_no_other() {
    let open = |history: &BenchHistory| {
        let found = trend(history, &folder_rules());
        found.open_regressions().iter().map(|change| change.first.id.0).collect::<Vec<_>>()
    };
    let accepted_at = |runs: &[(f64, usize)], index: usize| {
        let mut history = timed(levels(runs));
        history.points[index].accepted.insert("a".into(), remark());
        history
    };
    let exclude_both = |mut history: BenchHistory| {
        history.points[8..10].iter_mut().for_each(|point| point.excluded = Some(remark()));
        history
    };
    let one_step = [(100.0, 8), (120.0, 6)];
    let two_steps = [(100.0, 8), (120.0, 2), (160.0, 4)];
    assert_eq!(open(&exclude_both(accepted_at(&one_step, 9))), [0; 0]);
    assert_eq!(open(&exclude_both(accepted_at(&two_steps, 9))), [10]);
    assert_eq!(open(&accepted_at(&two_steps, 11)), [8]);

    let mut late = accepted_at(&one_step, 10);
    late.points[8].id = PointId(99);
    assert_eq!(open(&late), [0; 0]);
    let mut filled_in = accepted_at(&two_steps, 11);
    filled_in.points[11].id = PointId(-1);
    assert_eq!(open(&filled_in), [8]);
}

#[test]
fn a_chart_opens_after_the_releases_unless_an_open_regression_is_among_them() {
    let start = |runs: &[(f64, usize)]| {
        let mut history = timed(levels(runs));
        history.points[..20].iter_mut().for_each(|point| point.kind = PointKind::Release);
        let changes = trend(&history, &folder_rules()).changes;
        proofgate::internals::render::history::chart::usual_start(&history, &changes)
    };
    assert_eq!(start(&[(100.0, 40)]), 20);
    assert_eq!(start(&[(100.0, 25)]), 0, "five nights are too few to stand alone");
    assert_eq!(start(&[(100.0, 12), (130.0, 28)]), 6);
}

proptest! {
    #![proptest_config(seeded(7, 200))]

    #[test]
    fn any_values_give_a_trend_that_can_be_stored_and_drawn(
        runs in prop::collection::vec((prop_oneof![prop::num::f64::NORMAL, Just(0.0), Just(f64::NAN), 90.0..130.0], 1..9usize), 1..16),
        releases in 0..10usize,
    ) {
        let values = runs.iter().flat_map(|&(value, n)| std::iter::repeat_n(value, n)).collect();
        let mut history = history("s", [("a", values)]);
        history.points.iter_mut().take(releases).for_each(|point| point.kind = PointKind::Release);
        let found = trend(&history, &BenchRules::default());
        let stored = encode(&found);
        prop_assert_eq!(&decode::<proofgate::internals::history::trend::HistoryTrend>(&stored).unwrap(), &found);
        let chart = proofgate::internals::render::history::chart::series(&history, &history.columns[0], &found, None, &|_| String::new());
        prop_assert!(chart.ends_with("</svg>"));
    }

    #[test]
    fn the_alerts_are_the_listed_regressions(runs in prop::collection::vec((80.0..130.0, 1..9usize), 1..8)) {
        let history = timed(levels(&runs));
        let listed = trend(&history, &folder_rules()).changes;
        let listed = listed.iter().filter(|it| it.status == LevelChangeStatus::Regressed).map(|it| it.confirmed.id.0);
        prop_assert_eq!(alerts(&history), listed.collect::<Vec<_>>());
    }
}
