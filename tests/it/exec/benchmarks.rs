//! Benchmark jobs: trees, rounds, and what makes them stop.

use proofgate::internals::{
    judge::{OutcomeDetail, PriorEvidence},
    model::{EventName, MachineName, Verdict},
    protocol::{ExecJob, StepPhase},
};
use serde_json::{Value, json};

use super::rig::{Done, Rig, assert_outcome, edit_run, job, judged_as, report};

/// Each run reports the next of the times in `built`, starting over after the last.
const MEASURE: &str = r#"echo >> runs
    value=$(awk -v run="$(wc -l < runs)" '{ print $((run - 1) % NF + 1) }' built)
    echo "[{\"name\": \"sort\", \"unit\": \"ms\", \"value\": $value}]" > out.json"#;

fn bench_job(rig: &Rig, base: &str, head: &str, rules: Value) -> ExecJob {
    let base = rig.commit(&[("times", base)]);
    let head = rig.commit(&[("times", head)]);
    let scripts = json!({ "build": "cp times built", "run": MEASURE });
    job(
        Some(&base),
        &head,
        json!({ "scripts": scripts, "judge": judged_as("benchmark", &["out.json"], rules) }),
    )
}

/// `B` and `H`, in the order of their runs.
fn order(done: &Done) -> String {
    let runs = done.result.steps.iter().filter(|step| step.phase == StepPhase::Run);
    runs.map(|step| step.side.as_str()[..1].to_uppercase()).collect()
}

#[test]
fn each_side_is_built_once_and_rounds_alternate_until_they_decide() {
    for (base, head, runs, regresses) in [
        ("100", "100", "BHHBBH", false),
        ("100", "130", "BHHBBH", true),
        ("100 120 90", "125 100 105", "BHHBBHHBBH", false),
    ] {
        let rig = Rig::new();
        let done = rig.exec(&bench_job(&rig, base, head, json!({ "max_rounds": 5 })));
        assert!(
            done.steps()
                .starts_with("head checkout, head build, base checkout, base build, base run")
        );
        assert_eq!(done.steps().matches("build").count(), 2);
        assert_eq!(order(&done), runs);
        let judgement = done.judge(&PriorEvidence::default());
        assert_eq!(judgement.rounds.len(), runs.len() / 2);
        assert_eq!(judgement.outcome.is_benchmark_regression(), regresses);
    }
}

#[test]
fn rounds_stop_in_time_to_save() {
    let rig = Rig::new();
    let mut job = bench_job(&rig, "100", "130", json!({}));
    edit_run(&mut job, |run| format!("{run}\n[ $PROOFGATE_SIDE = base ] || sleep 5"));
    let done = rig.exec(&ExecJob { timeout_seconds: 12, ..job });

    assert_eq!(order(&done), "BH");
    let outcome = done.outcome();
    assert_eq!((outcome.verdict, &outcome.problem), (Verdict::Unknown, &None));
    assert!(outcome.wants_more_rounds());
}

#[test]
fn a_failing_script_is_no_pass() {
    for (condition, verdict, headline) in [
        ("[ $PROOFGATE_SIDE = base ]", Verdict::Fail, "The commit's run failed"),
        (
            "[ $PROOFGATE_SIDE = base ] || [ $(wc -l < runs) -lt 3 ]",
            Verdict::Fail,
            "The commit's run failed",
        ),
        ("[ $PROOFGATE_SIDE = head ]", Verdict::Unknown, "The base's run failed"),
        ("rm out.json", Verdict::Unknown, "The base's run left no readable results"),
        (
            "[ $PROOFGATE_SIDE = base ] || rm out.json",
            Verdict::Unknown,
            "The commit's run left no readable results",
        ),
    ] {
        let rig = Rig::new();
        let mut job = bench_job(&rig, "100", "100", json!({}));
        edit_run(&mut job, |run| format!("{run}\n{condition}"));
        let outcome = rig.exec(&job).outcome();
        assert_outcome(&outcome, verdict, headline);
        assert!(!outcome.is_benchmark_regression() && !outcome.wants_more_rounds());
    }
}

#[test]
fn without_a_base_the_head_is_measured_once() {
    let rig = Rig::new();
    let job = ExecJob { base: None, ..bench_job(&rig, "100", "130", json!({})) };
    let done = rig.exec(&ExecJob { event: EventName::Push, ..job.clone() });

    assert_eq!(order(&done), "H");
    let judgement = done.judge(&PriorEvidence::default());
    assert_eq!(judgement.point.unwrap().machine(), Some(&MachineName::new("rig")));
    assert_outcome(&judgement.outcome, Verdict::Pass, "Measured 1 benchmark");
    assert!(report(&judgement.outcome).contains("| `sort` | `130"));

    rig.exec(&job).assert(Verdict::Unknown, "no base to compare with");
}

#[test]
fn earlier_rounds_stay_in_the_evidence_wherever_the_rerun_lands() {
    let rig = Rig::new();
    let job = bench_job(&rig, "100", "130", json!({}));
    let prior = PriorEvidence {
        rounds: rig.exec(&job).judge(&PriorEvidence::default()).rounds,
        ..PriorEvidence::default()
    };

    for machine in ["rig", "other"] {
        let done = rig.exec_with(&job, |command| {
            command.env("PROOFGATE_MACHINE", machine);
        });
        let judgement = done.judge(&prior);
        let OutcomeDetail::Benchmarks(comparison) = judgement.outcome.detail else {
            panic!("no comparison")
        };
        assert_eq!((comparison.rounds, judgement.rounds.len()), (6, 3));
    }
}

#[test]
fn a_summary_that_the_job_wrote_is_shown_as_text() {
    let rig = Rig::new();
    rig.commit(&[("summary.md", "The project's own file")]);
    let mut job = bench_job(&rig, "100", "100", json!({}));
    assert_eq!(rig.exec(&job).outcome().summary, None);

    let writes = r#"printf '%s\n' "$PROOFGATE_SIDE" '```' '</details> @team' > summary.md"#;
    edit_run(&mut job, |run| format!("{run}\n{writes}"));
    let report = report(&rig.exec(&job).outcome());
    assert!(
        report.ends_with("````text\nhead\n```\n</details> @team\n````\n\n</details>\n"),
        "{report}"
    );
}

#[test]
fn later_rounds_ask_both_sides_for_the_open_series_only() {
    // Two programs use one name. One that has nothing to measure leaves an empty file, or none.
    let run = r#"echo >> runs
        value=$(awk -v run="$(wc -l < runs)" '{ print $((run - 1) % NF + 1) }' built)
        asked=$(cat "${PROOFGATE_SERIES_FILE:-/dev/null}")
        echo "$PROOFGATE_SIDE:$asked" >> "$NOTES"
        row() { echo "[{\"name\": \"$1\", \"unit\": \"ms\", \"value\": $2}]"; }
        row sort $value > a.json
        touch b.json
        if [ -z "$asked" ]; then row sort 50.5 > b.json; row scan 70.5 > c.json; fi"#;
    let rig = Rig::new();
    let mut job = bench_job(&rig, "100.1", "110.2 108.7 111.3", json!({}));
    job.judge =
        serde_json::from_value(judged_as("benchmark", &["a.json", "b.json", "c.json"], json!({})))
            .unwrap();
    edit_run(&mut job, |_| run.into());
    let outcome = rig.exec(&job).outcome();
    assert_outcome(&outcome, Verdict::Fail, "1 benchmark regressed: a.json: sort");
    assert!(
        rig.notes().starts_with("base:\nhead:\nhead:\nbase:\nbase:\nhead:\nhead:sort\nbase:sort\n")
    );
    let OutcomeDetail::Benchmarks(comparison) = outcome.detail else { panic!() };
    assert_eq!((comparison.benchmarks.len(), comparison.compared(), outcome.problem), (3, 3, None));
}
