//! The results of airspeed velocity.

use proofgate::internals::bench::{RoundError, SeriesStatus};
use serde_json::{Value, json};

use super::{formats::listing, read, replay, statuses, try_read};

fn asv(results: &Value) -> String {
    let columns = ["result", "params", "version", "stats_q_25", "stats_q_75", "stats_repeat"];
    let params = json!({ "machine": "host7", "cpu": "Xeon", "num_cpu": "4" });
    let file =
        json!({ "version": 2, "params": params, "result_columns": columns, "results": results });
    file.to_string().replace("\"NaN\"", "NaN")
}

#[test]
fn each_combination_of_parameters_is_a_series_or_a_gap() {
    for (results, expected) in [
        (
            json!({ "m.time_a": [[1, 2, null, "NaN"], [["8", "9"], ["'x'", "[1,\n 2]"]]] }),
            "m.time_a(8, 'x') = 1.000 s, lower, Unstated\n\
             m.time_a(8, [1, 2]) = 2.000 s, lower, Unstated\n\
             m.time_a(9, 'x'): Failed \"\"\nm.time_a(9, [1, 2]): Skipped \"\"\n",
        ),
        (json!({ "a": [null, [["8", "9"]]] }), "a(8): Failed \"\"\na(9): Failed \"\"\n"),
        (json!({ "a": [null, []] }), "a: Failed \"\"\n"),
        (
            json!({ "time_a": [[10], [], "1", [9], [10.349], [5]] }),
            "time_a = 10.00 s, lower, 10.0%\n",
        ),
        (
            json!({ "time_a": [[10], [], "1", [10], [10], [1]] }),
            "time_a = 10.00 s, lower, Unstated\n",
        ),
        (
            json!({ "m.TimeSuite.peakmem_a": [[900]] }),
            "m.TimeSuite.peakmem_a = 900 B, lower, Unstated\n",
        ),
        (json!({ "time_m.track_a": [[7]] }), "time_m.track_a = 7, ?, Unstated\n"),
        (json!({ "a": [["many"]] }), "a: Unreadable \"its value is not a number\"\n"),
        (
            json!({ "a": [[1], [["8", "9"]]] }),
            "a: Unreadable \"its results do not match its parameters\"\n",
        ),
        (json!({ "a": [null, [[]]] }), "a: Unreadable \"a parameter has no values\"\n"),
    ] {
        assert_eq!(listing(&read(&asv(&results))), expected);
    }
}

#[test]
fn the_folders_list_of_benchmarks_gives_the_units() {
    let results = json!({ "heap": [[900]], "track_rate": [[7]], "track_rows": [[3]] });
    let benchmarks = r#"{"version": 2,
        "heap": {"type": "memory", "unit": "bytes", "timeout": Infinity},
        "track_rate": {"type": "track", "unit": "rows/s", "code": "time: List[int]"},
        "track_rows": {"type": "track", "unit": "unit"}}"#;
    let round = try_read(&[
        ("results/benchmarks.json", benchmarks),
        ("results/host7/machine.json", r#"{"machine": "host7", "version": 1}"#),
        ("results/host7/0123abcd-py3.json", &asv(&results)),
    ])
    .unwrap();
    assert_eq!(
        listing(&round),
        "heap = 900 B, lower, Unstated\ntrack_rate = 7 rows/s, higher, Unstated\n\
         track_rows = 3, ?, Unstated\n"
    );
    assert_eq!(round.stated_machine(), Some("Xeon, 4 CPUs"));
}

#[test]
fn a_benchmark_whose_code_changed_is_not_compared() {
    let round = |version: &str| read(&asv(&json!({ "time_a": [[1], [], version.repeat(64)] })));
    let comparison = replay(round("a"), round("b"), 3);
    assert_eq!(statuses(&comparison), [("time_a", SeriesStatus::NotComparable)]);
}

#[test]
fn endless_combinations_are_refused() {
    let params = vec![["0".repeat(100), "1".repeat(100)]; 100];
    let round = try_read(&[("out.json", asv(&json!({ "a": [null, params] })))]);
    assert_eq!(round, Err(RoundError::TooLarge));
}

#[test]
fn other_forms_are_refused_with_what_to_do() {
    for (text, advice) in [
        (r#"{"commit_hash": "0a", "results": {"a": 1}, "version": 1}"#, "asv update"),
        ("· Running 4 total benchmarks (1 commits * 1 environments", ".asv/results"),
        (r#"{"result_columns": ["params"], "results": {}}"#, "lacks `result`"),
    ] {
        let message = try_read(&[("out", text)]).unwrap_err().to_string();
        assert!(message.contains(advice), "{message}");
    }
}
