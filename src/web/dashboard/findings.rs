//! The table of a job's report.

use std::borrow::Cow;

use super::{
    listing::{ListingColumn, ListingRow, PagedListing, by_number},
    place::RepoRequest,
    problem::PageResult,
    trend_rows::ChangeRow,
};
use crate::{
    bench,
    bench::Measurement,
    judge::{CheckOutcome, HistoryEntry, OutcomeDetail},
    render::dashboard::{report, report::TestLine},
};

pub enum OutcomeTable<'a> {
    None,
    Tests(PagedListing<TestLine<'a>>),
    Benchmarks(PagedListing<&'a bench::SeriesComparison>),
    /// The level changes that a new point revealed in its history.
    Changes(PagedListing<ChangeRow<'a>>),
    Point(PagedListing<&'a Measurement>),
}

impl<'a> OutcomeTable<'a> {
    pub fn new(
        at: &RepoRequest,
        check: &'a str,
        outcome: Option<&'a CheckOutcome>,
    ) -> PageResult<Self> {
        // A page's JSON holds the outcome itself, and needs no table.
        if at.wants_json {
            return Ok(Self::None);
        }
        Ok(match outcome.map(|outcome| &outcome.detail) {
            None | Some(OutcomeDetail::Nothing | OutcomeDetail::Success) => Self::None,
            Some(OutcomeDetail::Tests(diff)) => {
                Self::Tests(PagedListing::new(at, report::test_lines(diff))?)
            }
            Some(OutcomeDetail::Benchmarks(comparison)) => {
                Self::Benchmarks(PagedListing::new(at, comparison.benchmarks.iter().collect())?)
            }
            Some(OutcomeDetail::Point(point)) => match point.history_entry.as_deref() {
                Some(HistoryEntry { track, assessment: Some(found), .. })
                    if !found.changes.is_empty() =>
                {
                    let rows = found.changes.iter().map(|it| ChangeRow::new(at, track, check, it));
                    Self::Changes(PagedListing::new(at, rows.collect())?)
                }
                _ => Self::Point(PagedListing::new(at, point.series.iter().collect())?),
            },
        })
    }
}

impl ListingRow for TestLine<'_> {
    fn columns() -> Vec<ListingColumn<Self>> {
        vec![
            ListingColumn::new("Test", "", |a: &Self, b| a.item.name.cmp(b.item.name)),
            ListingColumn::new("Status", "", |a, b| a.rank.cmp(&b.rank)),
            ListingColumn::new("Result", "wide", |a, b| {
                let codes = |line: &Self| line.item.entry.map(|entry| (entry.head, entry.base));
                codes(a).cmp(&codes(b))
            }),
        ]
    }

    fn text(&self) -> Cow<'_, str> {
        match self.item.output() {
            Some(output) => format!("{}\n{output}", self.item.name).into(),
            None => self.item.name.into(),
        }
    }

    fn status(&self) -> &str {
        self.badge().words
    }
}

impl ListingRow for &bench::SeriesComparison {
    fn columns() -> Vec<ListingColumn<Self>> {
        vec![
            ListingColumn::new("Benchmark", "", |a: &Self, b| a.name.cmp(&b.name)),
            ListingColumn::new("Status", "", |a, b| a.status.cmp(&b.status)),
            ListingColumn::new("Base", "number wide", |a, b| by_number(a.base, b.base)),
            ListingColumn::new("Head", "number wide", |a, b| by_number(a.head, b.head)),
            ListingColumn::new("Change", "number", |a, b| by_number(a.change, b.change)),
            ListingColumn::unsorted("95% interval", "number wide"),
            ListingColumn::new("Rounds", "number wide", |a, b| a.rounds.cmp(&b.rounds)),
            ListingColumn::unsorted("○ base ● head", "wide"),
        ]
    }

    fn text(&self) -> Cow<'_, str> {
        self.name.as_str().into()
    }

    fn status(&self) -> &str {
        report::benchmark_badge(self).words
    }
}

impl ListingRow for &Measurement {
    fn columns() -> Vec<ListingColumn<Self>> {
        vec![
            ListingColumn::new("Benchmark", "", |a: &Self, b| a.name.cmp(&b.name)),
            ListingColumn::new("Value", "number", |a, b| a.value.total_cmp(&b.value)),
        ]
    }

    fn text(&self) -> Cow<'_, str> {
        self.name.as_str().into()
    }

    fn status(&self) -> &str {
        ""
    }
}
