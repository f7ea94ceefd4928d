//! A search with its commits, its check and its end.

use itertools::Itertools as _;
use jiff::Timestamp;

use super::{
    inquiry::SymptomFinding,
    probe::{CommitPlace, Probe, Symptom},
    search::{CulpritSearch, MAX_SYMPTOMS, MOST_RUNS, SearchResult, SearchVerdict},
};
use crate::{
    model::{BisectionId, Branch, CheckId, CheckKind, CommitFacts, Digest, Login, PrNumber, Sha},
    policy::{Check, InputValues, MatrixCell, limits::USUAL_BISECT_JOBS},
    run_reason::{ProbeOrder, RunReason, RunRequest},
};

/// The most commits of a range.
pub const MAX_RANGE: usize = 2_000;

/// What is to be searched, and where.
#[derive(Debug, Clone, PartialEq)]
pub struct BisectOrder {
    pub check: CheckId,
    pub cell: MatrixCell,
    pub inputs: InputValues,
    pub branch: Branch,
    /// The policy is read from there, whichever commit is probed.
    pub policy_commit: Sha,
    pub good: Sha,
    pub bad: Sha,
    /// Of tests or series.
    pub names: Vec<String>,
    /// A scheduled run has met the symptoms, and its scripts may do more than others.
    pub is_scheduled: bool,
    /// `None` if the check's `bisect` has started it.
    pub by: Option<Login>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Bisection {
    pub id: BisectionId,
    pub order: BisectOrder,
    /// As its check run is named.
    pub cell_name: String,
    /// The check has scripts, so `proofgate bisect` can repeat the search.
    pub runs_locally: bool,
    /// How many more tests or series moved than one search follows.
    pub names_left_out: usize,
    pub started_at: Timestamp,
    /// First parents, from the one after the good end to the bad end. Empty until they are listed.
    pub commits: Vec<Sha>,
    pub search: CulpritSearch,
    pub last_probe_at: Option<Timestamp>,
    pub end: Option<BisectionEnd>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct BisectionEnd {
    pub at: Timestamp,
    pub result: SearchResult,
    pub culprits: Vec<Culprit>,
    /// The pull requests that have yet to get their comment.
    pub to_tell: Vec<PrNumber>,
    /// Set from the intent to create the first one's comment until it is known whether it exists.
    pub comment_sent_at: Option<Timestamp>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Culprit {
    pub commit: Sha,
    pub facts: CommitFacts,
    /// The pull request that brought it.
    pub pull: Option<PrNumber>,
}

impl Bisection {
    /// Cells of one check that meet the same symptoms in one range share a search.
    pub fn new(mut order: BisectOrder, check: &Check, now: Timestamp) -> Self {
        let names_left_out = order.names.len().saturating_sub(MAX_SYMPTOMS);
        order.names.truncate(MAX_SYMPTOMS);
        let asked = order.by.as_ref().map(|by| (by, &order.cell, now.as_second()));
        let names = order.names.iter().sorted().collect_vec();
        let id = Digest::of(&(&order.check, &order.good, &order.bad, names, asked));

        let names = order.names.iter().cloned();
        let (symptoms, threshold) = match &check.kind {
            CheckKind::Plain => (Vec::new(), 0.0),
            CheckKind::Tests { .. } => (names.map(Symptom::Test).collect(), 0.0),
            CheckKind::Benchmark { rules, .. } => {
                (names.map(Symptom::Series).collect(), rules.threshold.0)
            }
        };
        let can_repeat = check.scripts().is_some() && check.kind != CheckKind::Plain;
        Self {
            id: BisectionId::new(&id.as_str()[..16]),
            cell_name: check.cell_name(&order.cell),
            runs_locally: check.scripts().is_some(),
            order,
            names_left_out,
            started_at: now,
            commits: Vec::new(),
            search: CulpritSearch {
                weights: Vec::new(),
                symptoms,
                threshold,
                most_runs: if can_repeat { MOST_RUNS } else { 1 },
                max_jobs: check.bisect_jobs.unwrap_or(USUAL_BISECT_JOBS),
                probes: Vec::new(),
            },
            last_probe_at: None,
            end: None,
        }
    }

    pub fn commit(&self, place: CommitPlace) -> &Sha {
        match place.checked_sub(1) {
            None => &self.order.good,
            Some(index) => self.commits.get(index).unwrap_or(&self.order.bad),
        }
    }

    /// The name of a probe's request. `number` counts from 1.
    pub fn probe_name(&self, number: usize) -> String {
        format!("bisect/{}/{number}", self.id)
    }

    /// The reason for the jobs of the newest probe.
    pub fn reason_of_last_probe(&self) -> Option<RunReason> {
        let Probe { place, runs, .. } = self.search.probes.last()?;
        let BisectOrder { check, cell, inputs, branch, policy_commit, names, is_scheduled, .. } =
            self.order.clone();
        let name = self.probe_name(self.search.probes.len());
        let head = self.commit(*place).clone();
        Some(RunReason::Probe {
            request: RunRequest { name, check, inputs, head, branch, policy_commit },
            order: ProbeOrder { search: self.id.clone(), cell, names, runs: *runs, is_scheduled },
        })
    }

    /// `None` while it goes on.
    pub fn verdict(&self) -> Option<SearchVerdict> {
        self.end.as_ref().map(|end| end.result.verdict())
    }

    pub fn culprits(&self) -> &[Culprit] {
        self.end.as_ref().map_or(&[], |end| &end.culprits)
    }

    pub fn findings(&self) -> &[SymptomFinding] {
        self.end.as_ref().map_or(&[], |end| &end.result.findings)
    }

    /// `None` for a range.
    pub fn culprit_of(&self, finding: &SymptomFinding) -> Option<&Culprit> {
        self.culprits()
            .iter()
            .find(|it| finding.is_blame && it.commit == *self.commit(finding.last))
    }

    /// Each test that has a culprit, with it.
    pub fn blamed_tests(&self) -> impl Iterator<Item = (&str, &Culprit)> {
        self.findings().iter().filter_map(|finding| {
            let Symptom::Test(name) = &finding.symptom else { return None };
            Some((name.as_str(), self.culprit_of(finding)?))
        })
    }

    /// Whether it has jobs to run, or pull requests to tell.
    pub fn is_live(&self) -> bool {
        self.end.as_ref().is_none_or(|end| !end.to_tell.is_empty())
    }

    pub fn finish(&mut self, result: SearchResult, culprits: Vec<Culprit>, now: Timestamp) {
        self.names_left_out += self.search.differences().len().saturating_sub(MAX_SYMPTOMS);
        let to_tell = culprits.iter().filter_map(|culprit| culprit.pull).unique().collect();
        self.end = Some(BisectionEnd { at: now, result, culprits, to_tell, comment_sent_at: None });
    }
}
