//! Catch2's XML.

use proofgate::internals::bench::{RoundError, SeriesStatus};

use super::{formats::listing, read, replay, statuses, try_read};

fn run(body: &str, has_passed: bool) -> String {
    let case =
        format!(r#"<TestCase name="t">{body}<OverallResult success="{has_passed}"/></TestCase>"#);
    format!("<?xml version=\"1.0\"?>\n<Catch2TestRun>{case}</Catch2TestRun>\n")
}

fn benchmark(name: &str, deviation: u32) -> String {
    let values = format!(r#"<mean value="200"/><standardDeviation value="{deviation}"/>"#);
    format!(r#"<BenchmarkResults name="{name}">{values}</BenchmarkResults>"#)
}

#[test]
fn benchmarks_are_named_by_their_test_case_and_sections() {
    let one = benchmark("a", 20);
    for (text, expected) in [
        (
            run(&format!(r#"<Section name="v&lt;T>">{one}</Section>{one}{one}"#), true),
            "t/v<T>/a = 200.0 ns, lower, 10.0%\nt/a = 200.0 ns, lower, 10.0%\n\
             t/a #2 = 200.0 ns, lower, 10.0%\n",
        ),
        (
            run(&one, true) + &run(&benchmark("b", 0), true),
            "t/a = 200.0 ns, lower, 10.0%\nt/b = 200.0 ns, lower, Unstated\n",
        ),
        (run(&one, true).replace("Catch2TestRun", "Catch"), "t/a = 200.0 ns, lower, 10.0%\n"),
        (
            run(r#"<BenchmarkResults name="a"/>"#, true),
            "t/a: Unreadable \"its value is not a number\"\n",
        ),
        (run("<Failure> 1 &lt; 0 </Failure>", false), "t: Failed \"1 < 0\"\n"),
        (run("<Skip>no GPU</Skip>", true), "t: Skipped \"no GPU\"\n"),
    ] {
        assert_eq!(listing(&read(&text)), expected);
    }
}

#[test]
fn a_test_case_that_fails_fails_the_benchmarks_that_it_did_not_reach() {
    let base = run(&(benchmark("a", 1) + &benchmark("b", 1)), true);
    let comparison = replay(read(&base), read(&run(&benchmark("a", 1), false)), 3);
    assert!(statuses(&comparison).contains(&("t/b", SeriesStatus::Failed)));
}

#[test]
fn a_file_that_is_not_whole_spoils_the_round() {
    let whole = run(&benchmark("a", 1), true);
    for text in [
        String::new(),
        whole[..25].into(),
        whole.replace("</Catch2TestRun>", ""),
        whole.replace("</TestCase>", ""),
        whole.clone() + &whole[..22],
        whole.clone() + "BenchmarkGo 1 5 ns/op",
        whole.clone() + "</Section>",
        run(&r#"<BenchmarkResults name="a">"#.repeat(2), true),
        run(&("<Section>".repeat(300) + &"</Section>".repeat(300)), true),
    ] {
        let round = try_read(&[("a.xml", &whole), ("b.xml", &text)]);
        assert!(matches!(round, Err(RoundError::Damaged { .. })), "{text}: {round:?}");
    }
}

#[test]
fn other_reporters_are_refused_unless_they_only_repeat_the_xml() {
    let xml = run(&benchmark("sort/8", 1), true);
    let console = |name: &str| {
        format!(
            "benchmark name   samples   iterations   est run time\n{name}   100   2   5.2 ms \n"
        )
    };
    assert!(try_read(&[("out.xml", &xml), ("out.txt", &console("sort/8"))]).is_ok());
    assert!(try_read(&[("out.xml", &xml), ("out.txt", &console("scan"))]).is_err());
    let json = r#"{"metadata": {"catch2-version": "3.7.1"}, "test-run": {}}"#;
    for text in [console("a"), json.into(), format!("Loading\n{xml}")] {
        let message = try_read(&[("out", text)]).unwrap_err().to_string();
        assert!(message.contains("--reporter xml"), "{message}");
    }
}
