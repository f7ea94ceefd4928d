//! Which files make a round, and which spoil it.

use proofgate::internals::bench::{BenchRound, MAX_SERIES, RoundError};

use super::{FIXTURES, custom, fixture, read, try_read};
use crate::support::utf16;

fn names(round: &BenchRound) -> Vec<String> {
    round.series().map(|series| series.name).collect()
}

#[test]
fn files_that_are_no_results_do_not_spoil_a_round() {
    let round = try_read(&[
        (
            "build.log",
            "[1/2] Building\nFAIL to find a cache\ntest connection ... done\n".as_bytes(),
        ),
        ("empty.log", b""),
        ("events.log", b"{\"level\":\"info\"}\n{\"level\":\"info\"}\n"),
        ("meta.json", br#"{"commit": "abc", "config": {"jobs": {"value": 2, "from": "env"}}}"#),
        ("out.json", custom(&[("a", 1.0)]).as_bytes()),
        ("out.json-bin/0.bin", b"{\"\xff"),
        ("summary.md", b"# Benchmark Results\n"),
    ]);
    assert_eq!(names(&round.unwrap()), ["a"]);
}

#[test]
fn a_cut_result_file_spoils_the_round() {
    let whole = custom(&[("a", 1.0)]);
    for (name, text) in [
        ("b.json", ""),
        ("b.json", "[{\"name\": \"b\",}]"),
        ("b", &whole[..20]),
        ("b.txt", "running 2 tests\ntest a ... bench: 1 ns/iter (+/- 0)\n"),
        ("b.txt", "test a ... bench: 1,2"),
        ("b.txt", "goos: linux\nBenchmarkA 1 5 ns/op\n"),
        ("b.ndjson", r#"{"reason":"benchmark-complete","id":"a","typical":{"estimate":1}}"#),
    ] {
        let round = try_read(&[("a.json", whole.as_str()), (name, text)]);
        assert!(
            matches!(&round, Err(RoundError::Damaged { file, .. }) if file == name),
            "{text}: {round:?}"
        );
    }
}

#[test]
fn output_for_people_is_refused_with_the_option_to_use() {
    for (text, advice) in [
        ("fib   time:   [5.8 µs 5.9 µs 6.0 µs]", "target/criterion"),
        ("Benchmark      Time      CPU   Iterations\nBM_A  1 ns  1 ns  9", "--benchmark_out"),
        ("# Benchmark Results\n", "--json"),
        ("Benchmark 1: ls\n  Time (mean ± σ):  1.0 ms ± 0.1 ms", "--export-json"),
        ("Name (time in us)   Min   Max", "--benchmark-json"),
        ("Benchmark   Mode  Cnt  Score  Error  Units", "-rf json"),
        ("goos: linux\n  │ sec/op │ sec/op  vs base │", "go test -bench"),
        ("hello", "the formats are NVBench"),
    ] {
        let message = try_read(&[("out.txt", text)]).unwrap_err().to_string();
        assert!(message.contains(advice), "{message}");
    }
}

#[test]
fn a_file_as_windows_saves_it_reads_the_same() {
    for name in FIXTURES {
        let text = fixture(name).replace('\n', "\r\n");
        for bytes in [format!("\u{feff}{text}").into_bytes(), utf16(&text)] {
            assert_eq!(try_read(&[("results", bytes)]), Ok(read(&fixture(name))), "{name}");
        }
    }
}

#[test]
fn a_name_that_several_files_use_is_kept_apart() {
    let files = [
        ("run/sort.json", custom(&[("base", 1.0), ("only", 1.0)])),
        ("run/scan.json", custom(&[("base", 2.0)])),
    ];
    assert_eq!(names(&try_read(&files).unwrap()), ["scan.json: base", "sort.json: base", "only"]);
}

#[test]
fn very_long_names_are_cut_and_stay_apart() {
    let [one, other] = ["1", "2"].map(|end| "é".repeat(5000) + end);
    let names = names(&read(&custom(&[(&one, 1.0), (&other, 1.0)])));
    assert!(
        names[0] != names[1] && names.iter().all(|name| name.len() <= 1024 && !name.contains('#'))
    );
}

#[test]
fn too_many_series_are_refused() {
    let measures: String = (0..500).map(|unit| format!(" 1 u{unit}")).collect();
    let lines = (0..=MAX_SERIES / 500).map(|n| format!("Benchmark{n} 1{measures}\n"));
    assert_eq!(try_read(&[("out.txt", lines.collect::<String>())]), Err(RoundError::TooLarge));
}
