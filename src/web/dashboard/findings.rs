//! The table of a job's report.

use std::borrow::Cow;

use super::{
    listing::{Column, Listing, Row, by_number},
    place::Place,
    problem::Result,
    trend_rows::ChangeRow,
};
use crate::{
    bench::{self, Series},
    judge::{Finding, Outcome, Placed},
    render::dashboard::report::{self, TestLine},
};

pub enum Findings<'a> {
    None,
    Tests(Listing<TestLine<'a>>),
    Benchmarks(Listing<&'a bench::Row>),
    /// What a new point has shown of its history.
    Changes(Listing<ChangeRow<'a>>),
    Point(Listing<&'a Series>),
}

impl<'a> Findings<'a> {
    pub fn new(at: &Place, check: &'a str, outcome: Option<&'a Outcome>) -> Result<Self> {
        // JSON has the outcome itself.
        Ok(match outcome.filter(|_| !at.wants_json).map(|outcome| &outcome.finding) {
            None | Some(Finding::Nothing | Finding::Success) => Self::None,
            Some(Finding::Tests(diff)) => Self::Tests(Listing::new(at, report::test_lines(diff))?),
            Some(Finding::Benchmarks(comparison)) => {
                Self::Benchmarks(Listing::new(at, comparison.benchmarks.iter().collect())?)
            }
            Some(Finding::Point(point)) => match point.placed.as_deref() {
                Some(Placed { track, assessment: Some(found), .. })
                    if !found.changes.is_empty() =>
                {
                    let rows = found.changes.iter().map(|it| ChangeRow::new(at, track, check, it));
                    Self::Changes(Listing::new(at, rows.collect())?)
                }
                _ => Self::Point(Listing::new(at, point.series.iter().collect())?),
            },
        })
    }
}

impl Row for TestLine<'_> {
    fn columns() -> Vec<Column<Self>> {
        vec![
            Column::new("Test", "", |a: &Self, b| a.item.name.cmp(b.item.name)),
            Column::new("Status", "", |a, b| a.rank.cmp(&b.rank)),
            Column::new("Result", "wide", |a, b| {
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

impl Row for &bench::Row {
    fn columns() -> Vec<Column<Self>> {
        vec![
            Column::new("Benchmark", "", |a: &Self, b| a.name.cmp(&b.name)),
            Column::new("Status", "", |a, b| a.status.cmp(&b.status)),
            Column::new("Base", "number wide", |a, b| by_number(a.base, b.base)),
            Column::new("Head", "number wide", |a, b| by_number(a.head, b.head)),
            Column::new("Change", "number", |a, b| by_number(a.change, b.change)),
            Column::unsorted("95% interval", "number wide"),
            Column::new("Rounds", "number wide", |a, b| a.rounds.cmp(&b.rounds)),
        ]
    }

    fn text(&self) -> Cow<'_, str> {
        self.name.as_str().into()
    }

    fn status(&self) -> &str {
        report::benchmark_badge(self).words
    }
}

impl Row for &Series {
    fn columns() -> Vec<Column<Self>> {
        vec![
            Column::new("Benchmark", "", |a: &Self, b| a.name.cmp(&b.name)),
            Column::new("Value", "number", |a, b| a.value.total_cmp(&b.value)),
        ]
    }

    fn text(&self) -> Cow<'_, str> {
        self.name.as_str().into()
    }

    fn status(&self) -> &str {
        ""
    }
}
