//! Result files of other projects, read in place.

use std::collections::BTreeSet;

use proofgate::internals::{
    bench::{BenchRound, RoundError, SeriesStatus, read_round},
    files::FolderFiles,
    model::{JobFiles as _, Verdict},
};

use super::replay;
use crate::support::shared;

fn open(path: &str) -> Result<BenchRound, RoundError> {
    let folder = FolderFiles::open(&shared(&format!("benchmarks/{path}")))?;
    read_round(&folder, &folder.names(), &[])
}

/// The path, its judged series, and one series' value and unit, worked out without our readers.
const READ: &str = "\
bmf/report_bmf_mixed.json; 3; benchmark-b|latency; 3443e-9; s
bmf/report_dhat.json; 6; bench_play_game|Total Bytes; 662;
bmf/report_latency.json; 3; tests::benchmark_a|latency; 3247e-9; s
criterion/local_messages_run1.ndjson; 2; fib 15; 3711.0665e-9; s
criterion/local_messages_run2.ndjson; 2; fib 15; 4617.8219e-9; s
criterion/local_tree; 2; sum/bytes/u8/4096; 27094.1855e-9; s
gab-custom/customBiggerIsBetter_output.json; 2; My Custom Bigger Is Better Benchmark - Throughput; 70; req/s
gab-custom/customSmallerIsBetter_output.json; 2; My Custom Smaller Is Better Benchmark - Memory Used; 1e8; B
gab-custom/customSmallerIsBetter_output2.json; 4; No logging; 1847.38e-9; s
go/crc-new.txt; 36; hash/crc32.BenchmarkCRC32/poly=IEEE/size=15/align=0-8; 44.4e-9; s
go/crc-old.txt; 36; hash/crc32.BenchmarkCRC32/poly=IEEE/size=15/align=0-8; 46.55e-9; s
go/go_fiber_duplicate_names_output.txt; 12; github.com/gofiber/fiber/v3/middleware/csrf.BenchmarkUnmarshalitem-4; 4.36e-9; s
go/go_output.txt; 10; BenchmarkFib22-16|auxMetricUnits; 4; auxMetricUnits
go/new.txt; 2; golang.org/x/perf/cmd/benchstat/testdata.BenchmarkEncode/format=json-48; 1422.5e-9; s
go/old.txt; 2; golang.org/x/perf/cmd/benchstat/testdata.BenchmarkEncode/format=json-48; 1718e-9; s
go/units.txt; 2; BenchmarkNonExact|text-bytes; 101; text-bytes
google-benchmark/googlecpp_output.json; 2; fib_10; 214.9898e-9; s
google-benchmark/local_aggregates_only.json; 3; BM_Sum/256; 150.29358e-9; s
google-benchmark/local_reps_nan_error.json; 3; BM_Sum/256; 170.91589e-9; s
google-benchmark/test1_run1.json; 14; BM_NotBadTimeUnit; 0.4; s
google-benchmark/test1_run2.json; 14; BM_SameTimes; 10e-9; s
google-benchmark/test3_run0.json; 4; medium; 8.5e-9; s
hyperfine/local_params.json; 2; sleep 0.01; 0.012390314; s
hyperfine/one.json; 1; sleep 0.01; 0.01325133; s
hyperfine/two.json; 2; sleep 0.1; 0.10652535; s
jmh/jmh_output_2.json; 1; org.openjdk.jmh.samples.JMHSample_01_HelloWorld.wellHelloThere thrpt paramA=17 paramB=33; 3376238873; ops/s
jmh/latency.json; 1; org.openjdk.jmh.samples.JMHSample_01_HelloWorld.wellHelloThere thrpt; 3376238873; s
jmh/six.json; 6; com.github.caffeine.caffeine.cache.ComputeBenchmark.compute_sameKey thrpt computeType=Caffeine; 152520132; ops/s
jmh/throughput.json; 1; org.openjdk.jmh.samples.JMHSample_01_HelloWorld.wellHelloThere thrpt; 3376238873; ops/s
libtest/cargo_output3.txt; 2; bench_fib_20; 18794.12e-9; s
libtest/cargo_output_units.txt; 5; upload; 1911; MS/s
libtest/criterion_output.txt; 4; For loop (Execution); 12314e-9; s
libtest/failed.txt; 2; tests::benchmark_c; 3215e-9; s
libtest/ignore.txt; 1; tests::benchmark; 3161e-9; s
libtest/issue_390.txt; 4; bleu::benchmark::bench_batch_bleu; 13967756.3e-9; s
libtest/local_criterion_bencher.txt; 2; fib 15; 3697e-9; s
libtest/many.txt; 6; tests::one_digit; 1e-6; s
libtest/multi_target.txt; 2; tests::other_benchmark; 3161e-9; s
nvbench/derived_cmp_scaled.json; 88; single_float64_axis Device=0 Duration=0.0001; 113.33293e-6; s
nvbench/test_cmp.json; 88; single_float64_axis Device=0 Duration=0.0001; 103.02994e-6; s
nvbench/test_ref.json; 88; single_float64_axis Device=0 Duration=0.0001; 103.02988e-6; s
pytest-benchmark/old_2015.json; 1; tests/test_normal.py::test_xfast_parametrized[0]; 220.16644e-9; s
pytest-benchmark/pytest_output.json; 2; bench.py::test_fib_10; 22.3e-6; s
pytest-benchmark/pytest_several_units.json; 4; bench.py::test_fib_1; 143.76e-9; s
slang/raw/daily/2026-07-15-336dd0f49; 122; parse|compileInner; 0.37222; s
slang/raw/daily/2026-07-16-6c837d317; 122; parse|compileInner; 0.37123; s
slang/raw/daily/2026-08-21-de679fdc3; 122; parse|compileInner; 0.30756; s
slang/raw/daily/2026-08-22-bec577b36; 122; parse|compileInner; 0.30275; s
slang/raw/releases/v2026.12; 118; parse|compileInner; 0.36245; s";

#[test]
#[ignore = "needs ../shared"]
fn every_result_file_is_read_right() {
    for line in READ.lines() {
        let fields: Vec<&str> = line.split(';').map(str::trim).collect();
        let [path, judged, name, value, unit] = fields[..] else { panic!("{line}") };
        let round = open(path).unwrap();
        let series = round.series().find(|series| series.name == name).expect(line);
        assert_eq!(
            round.series().filter(|series| series.judged).count().to_string(),
            judged,
            "{path}"
        );
        assert!((series.value / value.parse::<f64>().unwrap() - 1.0).abs() < 1e-7, "{series:?}");
        assert_eq!(series.unit.as_str(), unit, "{path}");
    }
}

#[test]
#[ignore = "needs ../shared"]
fn failures_are_named_and_other_forms_are_refused_with_advice() {
    for (path, name) in [
        ("google-benchmark/local_reps_nan_error.json", "BM_Err"),
        ("hyperfine/local_single_run_failed.json", "false"),
        ("libtest/failed.txt", "tests::benchmark_b"),
    ] {
        let round = open(path).unwrap();
        assert_eq!(BTreeSet::from_iter(round.gaps().map(|gap| gap.name.as_str())), [name].into());
    }
    for (path, advice) in [
        ("criterion/console_many.txt", "target/criterion"),
        ("criterion/local_console_with_change.txt", "target/criterion"),
        ("go/expected/crc.csv", "go test -bench"),
        ("go/expected/old_new.txt", "go test -bench"),
        ("google-benchmark/test4_run0.json", "the formats are"),
        ("nvbench/expected/legacy.md", "--json"),
        ("nvbench/expected/robust_scaled.md", "--json"),
        ("slang/raw/tracking/tracking.json", "results.json"),
    ] {
        let message = open(path).unwrap_err().to_string();
        assert!(message.contains(advice), "{message}");
    }
}

#[test]
#[ignore = "needs ../shared"]
fn nvbench_passes_on_one_commit_and_fails_when_scaled() {
    let [base, same, scaled] = ["test_ref", "test_cmp", "derived_cmp_scaled"]
        .map(|name| open(&format!("nvbench/{name}.json")).unwrap());
    for (head, rounds, verdict) in [
        (&same, 1, Verdict::Pass),
        (&same, 3, Verdict::Pass),
        (&same, 10, Verdict::Pass),
        (&scaled, 1, Verdict::Unknown),
        (&scaled, 3, Verdict::Fail),
        (&scaled, 10, Verdict::Fail),
    ] {
        let comparison = replay(base.clone(), head.clone(), rounds);
        assert_eq!((comparison.verdict(), comparison.compared()), (verdict, 88), "{rounds} rounds");
        assert_eq!(comparison.count(SeriesStatus::NotMeasured), 38);
        assert_eq!(comparison.wants_more_rounds(), verdict == Verdict::Unknown);
    }
}

#[test]
#[ignore = "needs ../shared"]
fn slangs_judged_timers_are_those_that_slang_judges() {
    let listed = std::fs::read_to_string(shared("benchmarks/slang/judged_series.txt")).unwrap();
    let timers = listed.lines().filter(|name| !name.ends_with("Kb")).map(String::from);
    let round = open("slang/raw/daily/2026-08-22-bec577b36").unwrap();
    let judged = round.series().filter(|series| series.judged).map(|series| series.name);
    assert_eq!(BTreeSet::from_iter(judged), BTreeSet::from_iter(timers));
}
