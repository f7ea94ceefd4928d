//! The sentences that the comment and the terminal share.

use super::number;
use crate::{
    bench::{
        BenchComparison, ClockNote, FIRST_ROUNDS, MissingValue, MissingValueKind, NoiseDoubt,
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
            "Too noisy to clear {}, {}",
            clip(&one_line(&suspect.name), 80),
            suspect.change.map_or("up from 0".into(), |it| format!("at {}", number::percent(it)))
        ),
        None if comparison.verdict() == Verdict::Pass => passing_headline(comparison),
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

/// Each series is counted once.
fn passing_headline(comparison: &BenchComparison) -> String {
    use SeriesStatus::*;
    let broken =
        comparison.rows(NotMeasured).filter(|row| row.gap.iter().any(MissingValue::is_fault));
    let counts = [Same, Improved, Inconclusive, Removed]
        .map(|status| (comparison.count(status), label(status)));
    let counts: Vec<_> = counts
        .into_iter()
        .chain([(broken.count(), "already failing")])
        .filter(|&(n, _)| n > 0)
        .collect();
    if counts.iter().all(|(_, what)| *what == label(Same)) {
        return format!("No regression in {}", count(comparison.compared(), "benchmark"));
    }
    let counts: Vec<_> =
        counts.iter().map(|(n, what)| format!("{} {what}", thousands(*n))).collect();
    format!("No regression: {}", counts.join(", "))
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
        Failed => format!("{some} fail{s} on the commit{first}"),
        Unconfirmed
            if let Some(cycles) = worst.clock.as_ref().and_then(|it| it.change_in_cycles) =>
        {
            format!(
                "{some} ran at another clock, unconfirmed{example}, {} in cycles",
                number::percent(cycles)
            )
        }
        Unconfirmed => format!("{some} look{s} worse, unconfirmed{example}"),
        Changed => format!("{some} changed, for better or worse{example}"),
        Unreadable => format!("{some} cannot be read on the commit{first}"),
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
    let is_uneven = comparison
        .benchmarks
        .iter()
        .any(|row| row.status.is_compared() && row.rounds < comparison.rounds as usize);
    let basis = if comparison.rounds < FIRST_ROUNDS { ", by a run's own noise" } else { "" };
    let detectable = comparison.detectable.map(|size| {
        format!(
            " Smallest detectable change: {} for the median benchmark{basis}.",
            number::size(size)
        )
    });
    Some(format!(
        "{}{} compared in {}{}, with a threshold of {}.{}",
        geomean.unwrap_or_default(),
        count(comparison.compared(), "benchmark"),
        if is_uneven { "up to " } else { "" },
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
            "Not comparable: the base was measured with {base} and the commit with {head}. \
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
            "The base measured benchmarks that the commit did not. Some tools leave out one that crashes. \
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
            "The runs scatter too much, or the timer is too coarse, to rule out a slowdown. Measure \
             more rounds or longer runs, on a quieter machine, or raise `threshold`."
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
    let clocked = comparison.benchmarks.iter().filter(|row| row.clock.is_some()).count();
    if clocked > 0 {
        advice.push(format!(
            "For {}, the GPU was throttled, or ran the two sides at different clocks. Such a round is measured again. \
             If it keeps happening, a slowdown counts only where time and cycles both show it, and is \
             unconfirmed where one of them does. Lock the clock, as with `nvidia-smi -lgc`, to rule it out.",
            count(clocked, "benchmark"),
        ));
    }
    let lacks_rounds = comparison.rows(SeriesStatus::Unconfirmed).any(|row| row.clock.is_none());
    if comparison.verdict() == Verdict::Unknown && lacks_rounds {
        advice.push(format!(
            "Runs differ more than the samples within one, so it takes more rounds, \
             {FIRST_ROUNDS} at least, to tell a change from noise."
        ));
    }
    let ignored = file_names(&comparison.ignored, quote);
    advice.extend(ignored.map(|names| format!("Not benchmark results, on the commit: {names}.")));
    advice
}

/// Why a row lacks a value, in some round or in all, and what was odd about its clocks.
pub fn remark(row: &SeriesComparison, quote: QuoteFn) -> Option<String> {
    let remarks: Vec<_> =
        gap(row, quote).into_iter().chain(row.clock.as_ref().map(clocks)).collect();
    (!remarks.is_empty()).then(|| remarks.join("; "))
}

fn gap(row: &SeriesComparison, quote: QuoteFn) -> Option<String> {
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

fn clocks(note: &ClockNote) -> String {
    let [base, head] =
        [note.base_hertz, note.head_hertz].map(|hertz| thousands((hertz / 1e6).round() as usize));
    let what = if note.is_throttled { "throttled" } else { "clocks differed" };
    let cycles =
        note.change_in_cycles.map(|change| format!(", {} in cycles", number::percent(change)));
    format!(
        "{what} in {}: base {base} MHz, head {head} MHz{}",
        count(note.rounds, "round"),
        cycles.unwrap_or_default()
    )
}
