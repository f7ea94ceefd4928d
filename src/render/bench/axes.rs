//! Rows that are states of one benchmark, such as NVBench's `reduce T=I32 Elements=2^24`, as few lines.

use std::collections::HashMap;

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools as _;

use super::number;
use crate::{
    bench::{BenchComparison, SeriesComparison},
    render::markdown::count,
};

/// Fewer rows are as quickly read one by one.
const MIN_GROUP: usize = 3;
/// Grouping takes time by the square, so larger benchmarks and the rows past these stay as they are.
const MAX_STATES: usize = 1_000;
const MAX_ROWS: usize = 2_000;

/// One line of a table: a row, or several with one status.
pub struct ReportLine<'a> {
    pub name: String,
    /// The worst first.
    pub rows: Vec<&'a SeriesComparison>,
}

struct BenchState<'a> {
    row: &'a SeriesComparison,
    values: Vec<&'a str>,
}

/// A benchmark's name, and the names of its axes.
type BenchAxes<'a> = (&'a str, Vec<&'a str>);

/// For each axis, the values that a group takes.
type Selection<'a> = Vec<IndexSet<&'a str>>;

impl<'a> ReportLine<'a> {
    pub fn single(row: &'a SeriesComparison) -> Self {
        Self { name: row.name.clone(), rows: vec![row] }
    }

    /// The line's base, head, change, interval and rounds.
    pub fn cells(&self) -> [String; 5] {
        let [worst, .., least] = self.rows[..] else { return number::cells(self.rows[0]) };
        let span = |one: String, other: String| {
            if one == other { one } else { format!("{one} to {other}") }
        };
        let rounds =
            self.rows.iter().map(|row| row.rounds).minmax().into_option().unwrap_or_default();
        let change = span(number::change(least), number::change(worst));
        [
            String::new(),
            String::new(),
            change,
            String::new(),
            span(rounds.0.to_string(), rounds.1.to_string()),
        ]
    }
}

/// Each of `rows` is in one line. A line takes in no state of its benchmark that has another status.
pub fn lines<'a>(
    comparison: &'a BenchComparison,
    rows: &[&'a SeriesComparison],
) -> Vec<ReportLine<'a>> {
    let mut benchmarks = HashMap::<BenchAxes<'_>, Vec<BenchState<'_>>>::new();
    for row in &comparison.benchmarks {
        let (axes, values) = split_name(&row.name);
        if !values.is_empty() {
            benchmarks.entry(axes).or_default().push(BenchState { row, values });
        }
    }

    let mut left: IndexMap<&str, &SeriesComparison> =
        rows.iter().map(|row| (&*row.name, *row)).collect();
    let mut lines = Vec::new();
    for (place, row) in rows.iter().enumerate() {
        if !left.contains_key(&*row.name) {
            continue;
        }
        let (axes, values) = split_name(&row.name);
        let mut line = ReportLine::single(row);
        if let Some(states) = benchmarks.get(&axes)
            && states.len() <= MAX_STATES
            && place < MAX_ROWS
        {
            let is_alike = |state: &BenchState| {
                state.row.status == row.status && left.contains_key(&*state.row.name)
            };
            let selection = widest_selection(&values, states, is_alike);
            let members = states
                .iter()
                .filter(|state| selects(&selection, state))
                .map(|it| it.row)
                .collect_vec();
            if members.len() >= MIN_GROUP {
                let name = format!(
                    "{} ({})",
                    describe(&axes, &selection, states),
                    count(members.len(), "state")
                );
                line = ReportLine { name, rows: members };
            }
        }
        for member in &line.rows {
            left.swap_remove(&*member.name);
        }
        lines.push(line);
    }
    lines
}

/// A value may hold spaces, as a C++ type does, so it goes on until the next word with `=`.
fn split_name(name: &str) -> (BenchAxes<'_>, Vec<&str>) {
    let starts_axis =
        |at: &usize| name[at + 1..].split(' ').next().is_some_and(|word| word.contains('='));
    let starts = name.match_indices(' ').map(|(at, _)| at).filter(starts_axis).collect_vec();
    let benchmark = &name[..starts.first().copied().unwrap_or(name.len())];
    let pairs = starts.into_iter().chain([name.len()]).tuple_windows();
    let (axes, values) =
        pairs.filter_map(|(start, end)| name[start + 1..end].split_once('=')).unzip();
    ((benchmark, axes), values)
}

/// Starts from one state, and takes in one value after another while all that it then selects are alike.
fn widest_selection<'a>(
    first: &[&'a str],
    states: &[BenchState<'a>],
    is_alike: impl Fn(&BenchState) -> bool,
) -> Selection<'a> {
    let mut selection: Selection = first.iter().map(|value| IndexSet::from([*value])).collect();
    for axis in 0..first.len() {
        let fits_others = |state: &&BenchState| {
            selection
                .iter()
                .zip(&state.values)
                .enumerate()
                .all(|(other, (taken, value))| other == axis || taken.contains(value))
        };
        let mut is_whole = IndexMap::<&str, bool>::new();
        for state in states.iter().filter(fits_others) {
            *is_whole.entry(state.values[axis]).or_insert(true) &= is_alike(state);
        }
        selection[axis]
            .extend(is_whole.into_iter().filter(|(_, is_whole)| *is_whole).map(|(value, _)| value));
    }
    selection
}

fn selects(selection: &Selection<'_>, state: &BenchState<'_>) -> bool {
    selection.iter().zip(&state.values).all(|(taken, value)| taken.contains(value))
}

/// `reduce Elements≥2^24`. An axis of which it takes every value is left out.
fn describe(
    (benchmark, axes): &BenchAxes<'_>,
    selection: &Selection<'_>,
    states: &[BenchState<'_>],
) -> String {
    let mut words = vec![(*benchmark).to_owned()];
    for (index, (axis, taken)) in axes.iter().zip(selection).enumerate() {
        let mut all =
            states.iter().map(|state| state.values[index]).unique().sorted().collect_vec();
        let is_numeric = all.iter().all(|value| size_of(value).is_some());
        if is_numeric {
            all.sort_by(|one, other| {
                size_of(one).unwrap_or(0.0).total_cmp(&size_of(other).unwrap_or(0.0))
            });
        }
        let own = all.iter().copied().filter(|value| taken.contains(value)).collect_vec();
        match own[..] {
            _ if own == all => {}
            [least, _, ..] if is_numeric && all.ends_with(&own) => {
                words.push(format!("{axis}≥{least}"))
            }
            [_, .., most] if is_numeric && all.starts_with(&own) => {
                words.push(format!("{axis}≤{most}"))
            }
            _ => words.push(format!("{axis}={}", own.join(","))),
        }
    }
    words.join(" ")
}

fn size_of(value: &str) -> Option<f64> {
    match value.strip_prefix("2^") {
        Some(power) => power.parse().ok().map(f64::exp2),
        None => value.parse().ok(),
    }
}
