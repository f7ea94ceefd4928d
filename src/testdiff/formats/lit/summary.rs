//! The lists and totals with which lit ends its output.

use super::names;
use crate::testdiff::{
    case::{TestCase, TestCode},
    formats::report::{TestTotals, selected, sum},
};

#[derive(Default)]
pub struct LitSummary {
    pub listed: Vec<TestCase>,
    pub totals: TestTotals,
    /// The "Total Discovered Tests", which lit 15 does not print.
    discovered: Option<usize>,
    section: SummarySection,
}

#[derive(Default, Clone, Copy, PartialEq)]
enum SummarySection {
    #[default]
    Between,
    List(TestCode),
    Totals,
}

pub const STAR_LINE: &str = "********************";

impl LitSummary {
    /// Takes the line if it can be the next one of a summary.
    pub fn accepts(&mut self, line: &str) -> bool {
        match (self.section, line.strip_prefix("  ")) {
            (SummarySection::Totals, _) => return self.accepts_total(line).is_some(),
            // With `--relative-paths` the lists have paths, and only the result lines have names.
            (SummarySection::List(code), Some(name)) => {
                if name.contains(" :: ") {
                    self.listed.push(TestCase::new(name, code));
                }
            }
            _ if line.is_empty() || line == STAR_LINE => self.section = SummarySection::Between,
            _ if line.starts_with("Testing Time: ") => self.section = SummarySection::Totals,
            _ => match line.strip_suffix("):").and_then(|it| it.rsplit_once(" Tests (")) {
                Some((label, _)) => self.section = SummarySection::List(names::labelled(label)),
                None => return false,
            },
        }
        true
    }

    fn accepts_total(&mut self, line: &str) -> Option<()> {
        if line.is_empty() {
            return self.totals.is_empty().then_some(());
        }
        let (label, rest) = line.split_once(": ")?;
        let count: usize = rest.split_whitespace().next()?.parse().ok()?;
        if label == "Total Discovered Tests" {
            self.discovered = Some(count);
        } else {
            let code = names::labelled(label.strip_prefix("  ")?.trim_end());
            let total = self.totals.entry(code).or_default();
            *total = total.saturating_add(count);
        }
        Some(())
    }

    /// Whether the totals are all there, for a run that set out to do `planned` tests.
    pub fn adds_up(&self, planned: usize) -> bool {
        let counts_every_test = match self.discovered {
            Some(discovered) => sum(&self.totals, |_| true) == discovered,
            None => selected(&self.totals) >= planned,
        };
        !self.totals.is_empty() && counts_every_test && self.counts_all_it_lists()
    }

    fn counts_all_it_lists(&self) -> bool {
        self.listed
            .chunk_by(|a, b| a.code == b.code)
            .all(|list| self.totals.get(&list[0].code).is_some_and(|&count| count >= list.len()))
    }
}
