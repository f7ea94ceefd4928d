//! The sentences that the comment and the terminal share.

use super::number;
use crate::{
    bench::{
        BenchComparison, FIRST_ROUNDS, MissingValue, MissingValueKind, NoiseDoubt,
        SeriesComparison, SeriesStatus,
    },
    model::Verdict,
    render::{
        markdown::{QuoteFn, clip, count, one_line, thousands},
        tests::reasons::file_names,
    },
};

pub const COLUMNS: [&str; 7] =
    ["Benchmark", "Status", "Base", "Head", "Change", "95% interval", "Rounds"];

/// The result in one line of plain text.
pub fn headline(comparison: &BenchComparison) -> String {
    let compared = count(comparison.compared(), "benchmark");
    let worst = comparison.benchmarks.first().filter(|row| row.status.verdict() != Verdict::Pass);
    match worst {
        Some(worst) => failure_headline(comparison, worst),
        None if comparison.compared() == 0 => "No benchmark was measured on both sides".into(),
        None if let Some(pattern) = comparison.unmatched_includes.first() => {
            format!("No benchmark is named {}", clip(&one_line(pattern), 80))
        }
        None if let Some(suspect) = suspect(comparison) => format!(
            "Too noisy to clear {}, at {}",
            clip(&one_line(&suspect.name), 80),
            number::change(suspect)
        ),
        None if comparison.verdict() == Verdict::Pass => {
            format!("No regression in {compared}{}", caveats(comparison))
        }
        None if comparison.is_held_by_removal() && comparison.doubt.is_none() => format!(
            "{} of the base not measured, no regression in the other {}",
            count(comparison.count(SeriesStatus::Removed), "benchmark"),
            thousands(comparison.compared())
        ),
        None => format!(
            "Too noisy to judge {compared} in {}",
            count(comparison.rounds as usize, "round")
        ),
    }
}

fn suspect(comparison: &BenchComparison) -> Option<&SeriesComparison> {
    let Some(NoiseDoubt::Suspect { name }) = &comparison.doubt else { return None };
    comparison.benchmarks.iter().find(|row| row.name == *name)
}

/// What else a reader of a green headline should know.
fn caveats(comparison: &BenchComparison) -> String {
    let broken = comparison
        .rows(SeriesStatus::NotMeasured)
        .filter(|row| row.gap.iter().any(MissingValue::is_fault));
    [SeriesStatus::Improved, SeriesStatus::Inconclusive, SeriesStatus::Removed]
        .map(|status| (comparison.count(status), label(status)))
        .into_iter()
        .chain([(broken.count(), "already failing")])
        .filter(|&(n, _)| n > 0)
        .map(|(n, what)| format!(", {} {what}", thousands(n)))
        .collect()
}

fn failure_headline(comparison: &BenchComparison, worst: &SeriesComparison) -> String {
    use SeriesStatus::*;
    let n = comparison.count(worst.status);
    let some = count(n, "benchmark");
    let name = clip(&one_line(&worst.name), 80);
    let most = if n == 1 { ":" } else { ", most of all" };
    let example = format!("{most} {name} {}", number::change(worst));
    let first = if n == 1 { format!(": {name}") } else { format!(", such as {name}") };
    let s = if n == 1 { "s" } else { "" };
    match worst.status {
        Regressed => format!("{some} regressed{example}"),
        Failed => format!("{some} fail{s} on the head{first}"),
        Unconfirmed => format!("{some} look{s} worse, unconfirmed{example}"),
        Changed => format!("{some} changed, for better or worse{example}"),
        Unreadable => format!("{some} cannot be read on the head{first}"),
        Ambiguous => {
            format!("{some} cannot be told from others of the same name{first}")
        }
        _ => format!("{some} cannot be compared: the sides were measured differently"),
    }
}

pub fn label(status: SeriesStatus) -> &'static str {
    use SeriesStatus::*;
    match status {
        Regressed => "regressed",
        Failed => "failed",
        Unconfirmed => "unconfirmed",
        Changed => "changed",
        Unreadable => "unreadable",
        NotComparable => "not comparable",
        Ambiguous => "ambiguous",
        Improved => "improved",
        Inconclusive => "inconclusive",
        Same => "unchanged",
        Added => "added",
        Removed => "removed",
        NotMeasured => "not measured",
    }
}

/// The geometric mean, and what this run could have seen.
pub fn overview(comparison: &BenchComparison) -> Option<String> {
    if comparison.compared() == 0 {
        return None;
    }
    let geomean = comparison.geomean.map(|mean| match mean {
        0.0005.. => format!("Geometric mean: {} worse. ", number::size(mean)),
        ..-0.0005 => format!("Geometric mean: {} better. ", number::size(-mean)),
        _ => "Geometric mean: unchanged. ".into(),
    });
    let basis = if comparison.rounds < FIRST_ROUNDS { ", by a run's own noise" } else { "" };
    let detectable = comparison.detectable.map(|size| {
        format!(
            " Smallest detectable change: {} for the median benchmark{basis}.",
            number::size(size)
        )
    });
    Some(format!(
        "{}{} compared in {}, with a threshold of {}.{}",
        geomean.unwrap_or_default(),
        count(comparison.compared(), "benchmark"),
        count(comparison.rounds as usize, "round"),
        number::size(comparison.threshold.0),
        detectable.unwrap_or_default(),
    ))
}

/// What the reader can do about a verdict of `unknown`, and what was not read.
pub fn advice(comparison: &BenchComparison, quote: QuoteFn) -> Vec<String> {
    let mut advice = Vec::new();
    let has = |status| comparison.count(status) > 0;
    if let Some(mismatch) = comparison.benchmarks.iter().find_map(|row| row.mismatch.as_ref()) {
        let [base, head] = [&mismatch.base, &mismatch.head].map(|text| quote(&clip(text, 120)));
        advice.push(format!(
            "Not comparable: the base was measured with {base} and the head with {head}. \
             Run both sides again on one machine, with the same settings."
        ));
    } else if comparison.compared() == 0 && has(SeriesStatus::Added) && has(SeriesStatus::Removed) {
        advice.push("Benchmarks are matched by name, and the sides have none in common. Keep the checkout's path out of their names, as with hyperfine's `--command-name`.".into());
    } else if comparison.benchmarks.is_empty() {
        advice.push("No series is judged. Check the patterns of `include`.".into());
    }
    if has(SeriesStatus::Ambiguous) {
        advice.push("A file gives several benchmarks one name, and their order does not show which is which. Give each a name of its own.".into());
    }
    if comparison.is_held_by_removal() && comparison.compared() > 0 {
        advice.push(
            "The base measured benchmarks that the head did not. Some tools leave out one that crashes. \
             If they were removed or skipped on purpose, a writer can accept that, or the policy can \
             have `allow: [removed]` (`--allow removed`)."
                .into(),
        );
    }
    for pattern in &comparison.unmatched_includes {
        advice.push(format!(
            "`include` has {}, which no series matches.",
            quote(&clip(pattern, 120))
        ));
    }
    if comparison.verdict() == Verdict::Unknown && comparison.doubt.is_some() {
        advice.push(
            "The runs scatter too much to rule out a slowdown. Measure more rounds, on a quieter \
             machine, or raise `threshold`."
                .into(),
        );
    }
    if has(SeriesStatus::Changed) {
        advice.push(
            "Neither the file nor the unit tells which way is better. \
             Say so with `higher-is-better` or `lower-is-better`."
                .into(),
        );
    }
    if comparison.verdict() == Verdict::Unknown && has(SeriesStatus::Unconfirmed) {
        advice.push(format!(
            "Runs differ more than the samples within one, so it takes more rounds, \
             {FIRST_ROUNDS} at least, to tell a change from noise."
        ));
    }
    let ignored = file_names(&comparison.ignored, quote);
    advice.extend(ignored.map(|names| format!("Not benchmark results, on the head: {names}.")));
    advice
}

/// Why a row lacks a value, in some round or in all.
pub fn gap(row: &SeriesComparison, quote: QuoteFn) -> Option<String> {
    let gap = row.gap.as_ref()?;
    let what = match gap.kind {
        MissingValueKind::Skipped => "skipped",
        MissingValueKind::Unreadable => "unreadable",
        MissingValueKind::Failed => "failed",
    };
    let when = if row.status.is_compared() { " in some rounds" } else { "" };
    Some(match gap.cause.as_str() {
        "" => format!("{what}{when}"),
        cause => format!("{what}{when}: {}", quote(cause)),
    })
}
