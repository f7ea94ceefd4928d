//! Histories of benchmarks and tests, and the files of an exported results folder.

use proofgate::internals::{
    bench::{BetterDirection, Measurement},
    history::{
        HistoryPoint, MaintainerNote, PointKind, SuiteRun, TestHistory, TestMark, TestState,
        folder::{PointMeta, UnreadablePath},
        trend::{
            LevelChange, LevelChangeStatus, PointAssessment, PointRef, SeriesTrend, TrendCoverage,
        },
    },
    model::{JobId, Login, MachineName, PointId},
    public_json::{
        LevelChangeStatusJson, PointAssessmentJson, PointKindJson, SeriesTrendJson,
        TestHistoryJson, TestStateJson, UnreadablePathJson, results_folder,
    },
};
use serde_with::Same;

use super::{assert_golden, lines, seconds, sha, time, word};

#[test]
fn histories_keep_their_names() {
    use LevelChangeStatus::*;
    use TestMark::*;
    use TestState::*;

    let point = |id| PointRef { id: PointId(id), label: word(), commit: Some(sha()) };
    let accepted = Some(MaintainerNote { by: Login::new("x"), reason: word(), at: time() });
    let change = LevelChange {
        series: word(),
        status: Regressed,
        gradual: false,
        change: Some(0.5),
        before: 1.0,
        after: 1.5,
        unit: seconds(),
        previous: point(1),
        first: point(2),
        confirmed: point(3),
        open: true,
        accepted,
    };
    let coverage =
        TrendCoverage { points: 1, compared: 2, too_young: 3, too_noisy: 4, detectable: Some(0.5) };
    let assessment = PointAssessment {
        coverage,
        changes: vec![change],
        more_changes: 1,
        still_open: 2,
        newly_failed: vec![word()],
    };
    let series = SeriesTrend {
        name: word(),
        unit: seconds(),
        direction: Some(BetterDirection::LowerIsBetter),
        judged: true,
        current: false,
        points: 2,
        latest: 1.5,
        recent: vec![1.0, 1.5],
        change: Some(0.5),
        detectable: Some(0.25),
    };
    let run = &SuiteRun { job: JobId::new("x"), commit: sha(), at: time() };
    let marks = vec![Clear, Flaked, Failed];
    let test =
        TestHistory { name: "x", check: "y", state: Failing, bad_runs: 2, run, marks, onset: None };
    assert_golden(
        "histories.jsonl",
        &[
            lines::<PointAssessmentJson, _>([assessment]),
            lines::<SeriesTrendJson, _>([series]),
            lines::<LevelChangeStatusJson, _>([Regressed, Changed, Drifted, Unconfirmed, Improved]),
            lines::<PointKindJson, _>([PointKind::Daily, PointKind::Release]),
            lines::<UnreadablePathJson, _>([UnreadablePath { path: word(), cause: word() }]),
            lines::<TestHistoryJson, _>([test]),
            lines::<TestStateJson, _>([Failing, Flaky, NoLongerFailing]),
        ],
    );
}

#[test]
fn exported_points_keep_their_names() {
    let note = MaintainerNote { by: Login::new("x"), reason: word(), at: time() };
    let mut point = HistoryPoint::new("x", PointKind::Release, Some(sha()), Some(time()));
    point.excluded = Some(note.clone());
    point.accepted.insert(word(), note);
    point.failed.push("y".into());
    let meta = PointMeta::default().describing(&point, &MachineName::new("x"), "x");
    let meta = meta.with_remarks_of(&point);

    let series = Measurement { setup: Some(word()), ..Measurement::new("x|y", 1.0, "s") };
    let results = results_folder::results(&point, &[series.with_noise(0.5)]);
    let results: serde_json::Value = serde_json::from_str(&results).unwrap();
    assert_golden(
        "exports.jsonl",
        &[lines::<Same, _>([PointMeta::default(), meta]), lines::<Same, _>([results])],
    );
}
