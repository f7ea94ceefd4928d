//! What each format's reader makes of a file.

use std::fmt::Write as _;

use insta::assert_snapshot;
use proofgate::internals::{
    bench::{BenchRound, BetterDirection, Measurement, SampleNoise},
    render::bench::value,
};
use serde_json::json;

use super::{FIXTURES, fixture, nvbench, read, skipped_state, state, try_read};

/// A line for each series and gap.
pub fn listing(round: &BenchRound) -> String {
    let mut text = String::new();
    for series in round.series() {
        let better = match series.direction {
            Some(BetterDirection::LowerIsBetter) => "lower",
            Some(BetterDirection::HigherIsBetter) => "higher",
            None => "?",
        };
        let noise = match series.noise {
            SampleNoise::Relative(noise) => format!("{:.1}%", noise * 100.0),
            other => format!("{other:?}"),
        };
        let detail = if series.judged { "" } else { ", detail" };
        let amount = value(series.value, &series.unit);
        writeln!(text, "{} = {amount}, {better}, {noise}{detail}", series.name).unwrap();
    }
    for gap in round.gaps() {
        writeln!(text, "{}: {:?} {:?}", gap.name, gap.kind, gap.cause).unwrap();
    }
    text
}

#[test]
fn units_are_normalised_and_tell_the_direction_where_they_can() {
    let lower = Some(BetterDirection::LowerIsBetter);
    let higher = Some(BetterDirection::HigherIsBetter);
    for (spelled, value, unit, direction) in [
        ("ns/op", 2e-9, "s", lower),
        ("μs/iter", 2e-6, "s", lower),
        ("Milliseconds", 2e-3, "s", lower),
        ("ops/ms", 2e3, "ops/s", higher),
        ("requests per second", 2.0, "requests/s", higher),
        ("MB/s", 2e6, "B/s", higher),
        ("MS/s", 2.0, "MS/s", higher),
        ("GFLOPS", 2.0, "GFLOPS", higher),
        ("B/op", 2.0, "B", lower),
        ("cycles/iter", 2.0, "cycles", lower),
        ("KiB", 2048.0, "B", None),
        ("misses/s", 2.0, "misses/s", None),
        ("Percent", 2.0, "Percent", None),
    ] {
        let series = Measurement::new("x", 2.0, spelled);
        let read = (series.value, series.unit.as_str(), series.direction);
        assert_eq!(read, (value, unit, direction), "{spelled}");
    }
}

#[test]
fn the_output_of_real_tools_is_read() {
    assert_snapshot!(
        FIXTURES.map(|file| format!("{file}\n{}", listing(&read(&fixture(file))))).join("\n")
    );
}

#[test]
fn nvbench_names_skipped_failed_and_bad_states() {
    let states = [
        state("T=I8", 0.002, Some(0.01)),
        state("T=I16", f64::NAN, None),
        skipped_state("T=I32", "Too narrow."),
        skipped_state("T=I64", "Unexpected error: out of memory"),
        json!({ "name": "T=F32", "summaries": 7 }),
    ];
    assert_snapshot!(listing(&read(&nvbench("H100", &states))));
}

#[test]
fn nvbench_sample_files_give_the_noise_and_are_found_only_beside_the_json() {
    let times = [0.9f32, 1.0, 1.1, 0.9, 1.1].map(f32::to_le_bytes).concat();
    for (filename, found) in [
        ("out.json-bin/0.bin", true),
        ("/build/elsewhere/out.json-bin/0.bin", true),
        (r"C:\build\out.json-bin\0.bin", true),
        ("../other.json-bin/0.bin", false),
        ("out.json-bin/../../other.json-bin/0.bin", false),
        ("../0.bin", false),
    ] {
        let mut state = state("T=I8", 1.0, None);
        let data = json!([{ "name": "filename", "value": filename }]);
        let summaries = state["summaries"].as_array_mut().unwrap();
        summaries.push(json!({ "tag": "nv/json/bin:nv/cold/sample_times", "data": data }));
        let round = try_read(&[
            ("run/out.json", nvbench("H100", &[state]).as_bytes()),
            ("run/out.json-bin/0.bin", &times),
            ("other.json-bin/0.bin", &times),
            ("0.bin", &times),
        ]);
        let noise = if found { "10.0%" } else { "TooFewSamples" };
        assert_eq!(
            listing(&round.unwrap()),
            format!("copy T=I8 = 1.000 s, lower, {noise}\n"),
            "{filename}"
        );
    }
}

#[test]
fn slang_judges_the_primary_timers_of_the_first_size() {
    let stat = |median: f64| json!({ "median": median, "stdev": 1.0 });
    let row = |size: u32| {
        let timers = json!({ "compileInner": stat(100.0), "lex": stat(40.0), "link": stat(20.0) });
        json!({
            "workload": "parse", "size": size, "ok": true, "timers": timers,
            "primary_timers": ["lex"], "rss_kb": stat(2048.0), "memory": null,
        })
    };
    let crashed = json!({ "workload": "emit", "ok": false, "error": "crashed", "timers": {} });
    assert_snapshot!(listing(&read(&json!([row(200), row(50), crashed]).to_string())));
}

#[test]
fn criterion_is_read_from_the_new_run_under_its_full_name() {
    let estimates = |slope: Option<f64>| {
        let estimate = |value: f64| json!({ "point_estimate": value });
        let mean = estimate(500.0);
        let spread = estimate(5.0);
        json!({ "mean": mean, "slope": slope.map(estimate), "std_dev": spread, "median_abs_dev": spread })
            .to_string()
    };
    let id = |id: &str| json!({ "full_id": id }).to_string();
    let round = try_read(&[
        ("sum_u8/base/benchmark.json", id("sum/u8")),
        ("sum_u8/base/estimates.json", estimates(Some(999.0))),
        ("sum_u8/change/estimates.json", json!({ "mean": {}, "median": {} }).to_string()),
        ("sum_u8/new/benchmark.json", id("sum/u8")),
        ("sum_u8/new/estimates.json", estimates(Some(250.0))),
        ("sum_u8/new/tukey.json", "[1.0, 2.0]".into()),
        ("flat/new/benchmark.json", id("flat")),
        ("flat/new/estimates.json", estimates(None)),
    ]);
    assert_eq!(
        listing(&round.unwrap()),
        "flat = 500.0 ns, lower, 1.0%\nsum/u8 = 250.0 ns, lower, 2.0%\n"
    );
}

#[test]
fn the_remaining_formats_are_read_and_a_bad_row_loses_nothing_else() {
    let files = [
        r#"{"reason":"benchmark-complete","id":"fib","typical":{"estimate":4500,"unit":"ns"}}
{"reason":"benchmark-complete","id":"odd","typical":null}
{"reason":"group-complete"}"#,
        r#"[{"benchmark":"a.Map.get","mode":"thrpt","params":{"n":"8"},"primaryMetric":
            {"score":2.5,"scoreError":"NaN","scoreUnit":"ops/us","rawData":[[2.4,2.5],[2.6]]}},
           {"benchmark":"a.Map.put","mode":"avgt","primaryMetric":{"score":"NaN","scoreUnit":"ns/op"}}]"#,
        r#"{"parse":{"latency":{"value":300,"lower_value":290,"upper_value":310},
            "Instructions":{"value":0},"score":{"value":7}},"link":{"latency":{}}}"#,
        r#"[{"name":"NaN in a name","unit":"req/s","value":70,"range":"± 7"},
            {"name":"load","unit":"Percent","value":"50","range":"5%"},
            {"name":"hang","unit":"ms","value":Infinity},{"unit":"ms","value":1}]"#,
        "Unit text-bytes better=lower assume=exact\nBenchmarkSize 1 100 text-bytes\nBenchmarkOdd 1 5\n",
        "test a ... noise of its own\nbench: 1,200 ns/iter (+/- 12) = 5 MB/s\n\
         test a ... \x1b[36mbench\x1b[0m: 3 ms/iter (+/- 0)\ntest b ... FAILED\n",
    ];
    assert_snapshot!(files.map(|text| listing(&read(text))).join("\n"));
}
