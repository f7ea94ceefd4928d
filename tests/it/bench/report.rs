//! What the author reads.

use insta::assert_snapshot;
use proofgate::internals::{
    bench::{BenchComparison, BenchRound, Measurement, RoundPair, compare},
    model::BenchRules,
    render::{
        bench::{headline, markdown, terminal, value},
        markdown::GITHUB_LIMIT,
    },
};
use pulldown_cmark::{Event, Options, Parser};

use super::{custom, fixture, nvbench, pairs, read, replay, skipped_state, state};

/// Round times would look like those of a coarse timer.
const FINE: f64 = 1.000_001;

fn every_kind_of_row() -> BenchComparison {
    let round = |states: &[(&str, f64)], skipped| {
        let states = states.iter().map(|&(name, ms)| state(name, ms * FINE / 1e3, Some(0.01)));
        read(&nvbench("H100", &states.chain([skipped]).collect::<Vec<_>>()))
    };
    let pair = |wobble: f64| RoundPair {
        base: round(
            &[
                ("T=I8", 2.0),
                ("T=I16", 4.0),
                ("T=I32", 0.8),
                ("T=I64", 1.0),
                ("T=F16", 3.0),
                ("T=F32", 3.0),
                ("T=U8", 1.0),
            ],
            skipped_state("T=F8", "Needs sm_90."),
        ),
        head: round(
            &[
                ("T=I8", 2.2 + wobble),
                ("T=I16", 6.0),
                ("T=I32", 0.6),
                ("T=I64", 1.0),
                ("T=F16", 3.0 + 99.0 * wobble),
                ("T=F64", 7.0),
            ],
            skipped_state("T=U8", "Unexpected error: out of memory"),
        ),
    };
    compare(&[0.004, -0.006, 0.0, 0.002, -0.001].map(pair), &BenchRules::default())
}

fn comment(comparison: &BenchComparison) -> String {
    format!("{}\n\n{}", headline(comparison), markdown(comparison, GITHUB_LIMIT))
}

#[test]
fn the_comment_leads_with_the_worst_and_folds_the_rest() {
    assert_snapshot!(comment(&every_kind_of_row()));
}

#[test]
fn the_terminal_shows_an_aligned_table() {
    assert_snapshot!(strip_ansi_escapes::strip_str(terminal(&every_kind_of_row())));
}

#[test]
fn a_green_headline_owns_up_to_what_fails_on_both_sides() {
    let round = read(&fixture("google.json"));
    assert_eq!(
        headline(&replay(round.clone(), round, 3)),
        "No regression: 1 unchanged, 1 already failing"
    );
}

#[test]
fn an_unknown_verdict_says_what_to_do() {
    let on = |device| read(&nvbench(device, &[state("T=I8", 0.002, Some(0.01))]));
    let rules = BenchRules::default();
    let comparisons = [
        replay(on("H100"), on("L4"), 1),
        replay(read(&custom(&[("./old", 1.0)])), read(&custom(&[("./new", 1.0)])), 1),
        compare(&pairs("ms", &[10.0], &[12.0]), &rules),
        compare(&pairs("points", &[10.0; 3], &[12.0; 3]), &rules),
        compare(&pairs("ms", &[10.0; 3], &[7.0, 14.0, 10.0]), &rules),
    ];
    assert_snapshot!(comparisons.each_ref().map(comment).join("-----\n"));
}

#[test]
fn five_thousand_rows_fit_any_budget_with_the_worst_first_and_the_rest_counted() {
    let round = |slope: f64| -> BenchRound {
        let series = |n| {
            Measurement::new(format!("行列積/größe={n}"), FINE * (1.0 + slope * f64::from(n)), "s")
        };
        (1..=5000).map(series).collect()
    };
    let comparison = replay(round(0.0), round(1e-4), 3);
    assert!(
        headline(&comparison)
            .starts_with("4,800 benchmarks regressed, most of all 行列積/größe=5000")
    );
    for budget in [0, 10, 100, 500, 4000, GITHUB_LIMIT, 1 << 20] {
        let text = markdown(&comparison, budget);
        let rows: Vec<&str> = text.lines().filter(|line| line.contains("行列積")).collect();
        let omitted =
            text.lines().find_map(|line| line.strip_suffix(" more benchmarks not shown."));
        let omitted: usize = omitted.map_or(0, |n| n.replace(',', "").parse().unwrap());
        assert!(text.len() <= budget);
        assert!(budget < 100 || rows.len() + omitted == 5000, "{budget}");
        assert!(budget < 500 || rows[0].contains("größe=5000"), "{budget}");
        assert_eq!(text.matches("<details>").count(), text.matches("</details>").count());
    }
}

#[test]
fn names_and_units_stay_text() {
    let odd = "@team `x` | <img src=y> [a](b)\n\x1b[2J";
    let round = |value, extra| {
        BenchRound::from_iter([odd, extra].map(|name| Measurement::new(name, value, odd)))
    };
    let comparison = replay(round(1.0, "removed"), round(2.0, "added"), 3);
    for event in Parser::new_ext(&markdown(&comparison, GITHUB_LIMIT), Options::ENABLE_TABLES) {
        if let Event::Text(text) | Event::InlineHtml(text) | Event::Html(text) = event {
            assert!(!text.contains("@team") && !text.contains("img"), "{text}");
        }
    }
    assert!(!terminal(&comparison).contains("\x1b[2J"));
}

#[test]
fn values_have_four_digits_and_a_fitting_scale() {
    for (amount, unit, shown) in [
        (1726.0, "ns", "1.726 µs"),
        (0.3733, "ns", "0.3733 ns"),
        (999.99, "ms", "1.000 s"),
        (0.0, "s", "0 ns"),
        (64.0, "B", "64 B"),
        (1536.0, "KiB", "1.500 MiB"),
        (2833.37, "MB/s", "2.833 GB/s"),
        (3.376e9, "ops/s", "3.376G ops/s"),
        (-1234.0, "", "-1.234k"),
    ] {
        let series = Measurement::new("x", amount, unit);
        assert_eq!(value(series.value, &series.unit), shown);
    }
}
