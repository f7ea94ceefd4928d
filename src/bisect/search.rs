//! The search for the commits that brought some symptoms. It knows commits only by their places.
//!
//! Its next step follows from its probes alone, so it can be put down and taken up at any time.

use std::collections::BTreeMap;

use itertools::Itertools as _;

use super::{
    inquiry::{Inquiry, InquiryRules, Prospect, SymptomFinding},
    probe::{CommitPlace, Probe, ProbeOutcome, Symptom},
};
use crate::model::Login;

/// So many symptoms are followed. Others that moved with them mostly have the same culprit.
pub const MAX_SYMPTOMS: usize = 10;
/// The most runs of one job.
pub const MOST_RUNS: u32 = 8;
/// The chance of a wrong blame in a search. The promise is 1%, and no model is exact.
const DOUBT: f64 = 0.008;
/// A build costs as much as so many runs.
const BUILD_COST: f64 = 5.5;
const RUNS_AT_AN_END: u32 = 3;
const MAX_LOST_JOBS: usize = 3;

#[derive(Debug, Clone, PartialEq)]
pub struct CulpritSearch {
    /// For each commit after the good end, how likely it is as a culprit, in any unit above zero.
    pub weights: Vec<f64>,
    /// If there are none, those that tell the two ends apart.
    pub symptoms: Vec<Symptom>,
    /// The smallest relative change of a series that counts.
    pub threshold: f64,
    /// The most runs that one job of the check can make.
    pub most_runs: u32,
    pub max_jobs: u32,
    pub probes: Vec<Probe>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum SearchStep {
    /// To be added to the probes, and run.
    Run(Probe),
    /// The last probe has no outcome yet.
    Wait,
    End(SearchResult),
}

#[derive(Debug, Clone, PartialEq)]
pub struct SearchResult {
    /// In the order of the commits.
    pub findings: Vec<SymptomFinding>,
    /// Why it ended with something left open.
    pub cut_short: Option<SearchObstacle>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum SearchObstacle {
    /// An end does not build, or lacks what is searched for.
    NoResultAt(CommitPlace),
    OutOfJobs,
    LostJobs,
    /// `None` for an interrupt of `proofgate bisect`.
    Stopped {
        by: Option<Login>,
    },
    /// Why the commits between the ends cannot be listed.
    NoRange(String),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SearchVerdict {
    Culprit,
    Range,
    None,
    Unknown,
}

impl CulpritSearch {
    pub fn next_step(&self) -> SearchStep {
        if self.probes.last().is_some_and(|probe| probe.outcome.is_none()) {
            return SearchStep::Wait;
        }
        let Some((place, runs)) = self.next_probe() else {
            return SearchStep::End(self.result(None));
        };
        let lost = self.probes.iter().filter(|probe| probe.outcome == Some(ProbeOutcome::Lost));
        if lost.count() >= MAX_LOST_JOBS {
            return SearchStep::End(self.result(Some(SearchObstacle::LostJobs)));
        }
        if self.probes.len() >= self.max_jobs as usize {
            return SearchStep::End(self.result(Some(SearchObstacle::OutOfJobs)));
        }
        SearchStep::Run(Probe { place, runs: runs.min(self.most_runs), outcome: None })
    }

    /// What the probes so far show.
    pub fn result(&self, cut_short: Option<SearchObstacle>) -> SearchResult {
        let priors = self.priors();
        let symptoms = self.followed();
        let rules = self.rules(&priors, symptoms.len());
        let inquiries = symptoms.iter().filter_map(|it| Inquiry::new(it, &self.probes, &rules));
        let findings = inquiries.flat_map(|inquiry| inquiry.findings());
        SearchResult {
            findings: findings.sorted_by_key(|it| (it.last, it.after)).collect(),
            cut_short: cut_short.or_else(|| self.end_without_result(&symptoms)),
        }
    }

    pub fn bad_end(&self) -> CommitPlace {
        self.weights.len()
    }

    pub fn builds(&self) -> usize {
        self.probes.iter().filter(|probe| probe.has_run()).count()
    }

    pub fn runs(&self) -> u32 {
        self.probes.iter().filter_map(Probe::readings).map(|readings| readings.runs).sum()
    }

    /// The symptoms that it was given, or else the plainest differences between the ends.
    pub fn followed(&self) -> Vec<Symptom> {
        self.symptoms.iter().cloned().chain(self.differences()).take(MAX_SYMPTOMS).collect()
    }

    /// Between the ends, the plainest first. Empty if the search was given its symptoms.
    pub fn differences(&self) -> Vec<Symptom> {
        if !self.symptoms.is_empty() {
            return Vec::new();
        }
        let (Some(good), Some(bad)) = (self.first_at(0), self.first_at(self.bad_end())) else {
            return Vec::new();
        };
        let Some(readings) = bad.readings() else {
            return Vec::from_iter(good.readings().map(|_| Symptom::Build));
        };
        let tests = readings.failed.keys().cloned().map(Symptom::Test);
        let tests = tests.filter(|test| good.tally(test).is_none_or(|tally| tally.passed > 0));
        let tests = tests.sorted_by_key(|test| bad.tally(test).map(|tally| tally.passed));

        let series = readings.series.keys().cloned().map(Symptom::Series);
        let worse = series.filter_map(|series| Some((worsening(&series, good, bad)?, series)));
        let worse = worse.filter(|(size, _)| *size > self.threshold.ln_1p());
        let worst_first = worse.sorted_by(|(a, _), (b, _)| b.total_cmp(a)).map(|(_, it)| it);
        tests.chain(worst_first).collect()
    }

    /// Both ends come first, since a driver or a machine may have changed since they were measured.
    fn next_probe(&self) -> Option<(CommitPlace, u32)> {
        if let Some(end) = [self.bad_end(), 0].into_iter().find(|end| self.first_at(*end).is_none())
        {
            return Some((end, RUNS_AT_AN_END));
        }
        let priors = self.priors();
        let symptoms = self.followed();
        let rules = self.rules(&priors, symptoms.len());
        let inquiries = symptoms.iter().filter_map(|it| Inquiry::new(it, &self.probes, &rules));
        let prospects = inquiries.flat_map(|inquiry| inquiry.prospects());

        // One probe serves all symptoms, so its lessons add up.
        let mut sums = BTreeMap::<_, (f64, f64)>::new();
        for Prospect { place, runs, lesson, expected_runs } in prospects {
            let (lessons, most_runs) = sums.entry((place, runs)).or_default();
            *lessons += lesson;
            *most_runs = most_runs.max(expected_runs);
        }
        let worths =
            sums.into_iter().map(|(probe, (lesson, runs))| (probe, lesson / (BUILD_COST + runs)));
        worths.max_by(|(_, a), (_, b)| a.total_cmp(b)).map(|(probe, _)| probe)
    }

    /// An end gets a second job before it counts as broken, since all else depends on it.
    fn first_at(&self, end: CommitPlace) -> Option<&Probe> {
        let ran = || self.probes.iter().filter(|probe| probe.place == end && probe.has_run());
        ran().find(|probe| probe.readings().is_some()).or_else(|| ran().nth(1))
    }

    fn end_without_result(&self, symptoms: &[Symptom]) -> Option<SearchObstacle> {
        let lacks = |end| Some(SearchObstacle::NoResultAt(end));
        let Some(good) = self.first_at(0) else { return lacks(0) };
        let Some(bad) = self.first_at(self.bad_end()) else { return lacks(self.bad_end()) };
        let Some(before) = good.readings() else { return lacks(0) };
        if !symptoms.iter().all(|symptom| good.shows(symptom) || good.lacks(symptom)) {
            return lacks(0);
        }
        // Without names, all that the good end has must be accounted for.
        let series = before.series.keys().cloned().map(Symptom::Series);
        let is_cut = bad.readings().is_some_and(|it| !it.is_complete && it.series.is_empty());
        let has_lost_some = is_cut || series.clone().any(|series| !bad.shows(&series));
        let is_unaccounted =
            self.symptoms.is_empty() && has_lost_some && symptoms != [Symptom::Build];
        if is_unaccounted || !symptoms.iter().all(|symptom| bad.shows(symptom)) {
            return lacks(self.bad_end());
        }
        None
    }

    /// By place.
    fn priors(&self) -> Vec<f64> {
        let sum: f64 = self.weights.iter().sum();
        [0.0].into_iter().chain(self.weights.iter().map(|weight| weight / sum)).collect()
    }

    /// Each symptom is a chance to blame another commit wrongly, so they share the doubt.
    fn rules<'a>(&self, priors: &'a [f64], symptoms: usize) -> InquiryRules<'a> {
        InquiryRules {
            priors,
            threshold: self.threshold,
            most_runs: self.most_runs,
            doubt: DOUBT / symptoms.max(1) as f64,
        }
    }
}

/// From the best run at the bad end, so that one slow run makes no symptom.
fn worsening(series: &Symptom, good: &Probe, bad: &Probe) -> Option<f64> {
    let best = |probe: &Probe| probe.series(series)?.badness().reduce(f64::min);
    Some(best(bad)? - best(good)?)
}

impl SearchResult {
    pub fn verdict(&self) -> SearchVerdict {
        if self.findings.iter().any(|finding| finding.is_blame) {
            SearchVerdict::Culprit
        } else if !self.findings.is_empty() {
            SearchVerdict::Range
        } else if self.cut_short.is_none() {
            SearchVerdict::None
        } else {
            SearchVerdict::Unknown
        }
    }

    pub fn culprits(&self) -> Vec<CommitPlace> {
        let blames = self.findings.iter().filter(|finding| finding.is_blame);
        blames.map(|finding| finding.last).dedup().collect()
    }

    /// The commits of all ranges.
    pub fn suspects(&self) -> Vec<CommitPlace> {
        let ranges = self.findings.iter().filter(|finding| !finding.is_blame);
        ranges.flat_map(|finding| finding.after + 1..=finding.last).sorted().dedup().collect()
    }
}

impl SearchVerdict {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Culprit => "culprit",
            Self::Range => "range",
            Self::None => "none",
            Self::Unknown => "unknown",
        }
    }
}
