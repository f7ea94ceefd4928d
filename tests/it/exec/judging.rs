//! Results that are foreign, cut or incomplete, and reports that must fit their budget.

use std::fs;

use proofgate::internals::{
    judge::CheckOutcome,
    model::Verdict,
    render::{ReportContext, outcome},
    store::records::{decode, encode},
};
use serde_json::{Value, json};

use super::rig::{Done, RUN_SUITE, Rig, job, judged_as, report};

fn passed(rig: &Rig) -> Done {
    let base = rig.commit(&[]);
    let head = rig.commit(&[]);
    rig.exec(&job(Some(&base), &head, json!({ "scripts": { "run": "echo all is well" } })))
}

#[test]
fn only_a_whole_result_of_this_job_counts() {
    let rig = Rig::new();
    let done = passed(&rig);
    let whole = serde_json::to_value(&done.result).unwrap();
    let other = json!("2".repeat(40));
    let run = &whole["steps"][1];
    let cases: [(&str, Value, &str); 8] = [
        ("machine", json!("m".repeat(2_000)), "cut or unreadable"),
        ("id", json!("job-2"), "of another job"),
        ("head", other.clone(), "of another job"),
        ("base", other, "of another job"),
        ("base", json!(null), "of another job"),
        ("steps", json!([]), "The result lacks the commit's run"),
        ("steps", json!([run, run]), "cut or unreadable"),
        ("version", json!(99), "cut or unreadable"),
    ];
    for (field, value, headline) in cases {
        let mut result = whole.clone();
        result[field] = value;
        fs::write(done.out.join("result.json"), result.to_string()).unwrap();
        done.assert(Verdict::Unknown, headline);
    }
}

#[test]
fn no_cut_of_a_passing_result_passes() {
    let rig = Rig::new();
    let done = passed(&rig);
    let whole = fs::read(done.out.join("result.json")).unwrap();
    for length in 0..whole.len() {
        fs::write(done.out.join("result.json"), &whole[..length]).unwrap();
        done.assert(Verdict::Unknown, "the last step was the commit's run");
    }
    assert!(report(&done.outcome()).contains("all is well"));
}

#[test]
fn the_servers_job_says_how_to_judge() {
    let rig = Rig::new();
    let mut done = passed(&rig);
    for kind in ["tests", "benchmark"] {
        done.job.judge =
            serde_json::from_value(judged_as(kind, &["report.json"], json!({}))).unwrap();
        assert_eq!(done.outcome().verdict, Verdict::Unknown, "{kind}");
    }
}

#[test]
fn a_shard_that_is_lost_on_the_way_is_missed() {
    let rig = Rig::new();
    let run = format!("{RUN_SUITE}; mv lit.json 1.json; echo 'b PASS' > suite.txt; {RUN_SUITE}");
    let fields =
        json!({ "scripts": { "run": run }, "judge": judged_as("tests", &["*.json"], json!({})) });
    let done = rig.exec(&job(None, &rig.commit(&[("suite.txt", "a PASS")]), fields));
    assert_eq!(done.outcome().verdict, Verdict::Pass);

    fs::remove_file(done.out.join("steps/002-head-run/reports/1.json")).unwrap();
    assert_eq!(done.outcome().verdict, Verdict::Unknown);
}

#[test]
fn an_outcome_is_stored_whole_and_its_report_fits_any_budget() {
    let rig = Rig::new();
    let run = r#"for i in $(seq 300); do printf '\t\t\t`%s é\n' "$i"; done | tee summary.md
        echo '[{"name": "a", "unit": "ms", "value": 1}]' > out.json; echo >> runs; [ $(wc -l < runs) -lt 2 ]"#;
    let fields = json!({ "scripts": { "run": run }, "judge": judged_as("benchmark", &["out.json"], json!({})) });
    let stored = rig.exec(&job(Some(&rig.commit(&[])), &rig.commit(&[]), fields)).outcome();
    assert!(stored.problem.is_some() && stored.summary.is_some());
    assert_eq!(decode::<CheckOutcome>(&encode(&stored)).unwrap(), stored);

    for budget in (0..12_000).step_by(97) {
        let markdown = outcome::markdown(&stored, &ReportContext::default(), budget);
        assert!(markdown.len() <= budget);
        assert_eq!(markdown.matches("```text").count() * 2, markdown.matches("```").count());
        assert!(budget < 1_000 || markdown.contains("`300 é"), "{budget}: {markdown}");
    }
}
