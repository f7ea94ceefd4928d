//! A search for a culprit, for `proofgate bisect` and the dashboard.

use jiff::Timestamp;
use serde::Serialize;

use crate::{
    bisect::{Bisection, ProbeOutcome, Symptom, SymptomFinding},
    model::{BisectionId, CheckId, Login, PrNumber, Sha},
    policy::MatrixCell,
};

#[derive(Serialize)]
pub struct BisectionJson<'a> {
    id: &'a BisectionId,
    /// Null while it goes on.
    verdict: Option<&'static str>,
    culprits: Vec<&'a Sha>,
    suspects: Vec<&'a Sha>,
    builds: usize,
    runs: u32,
    check: &'a CheckId,
    matrix: &'a MatrixCell,
    good: &'a Sha,
    bad: &'a Sha,
    commits: usize,
    started_at: Timestamp,
    started_by: Option<&'a Login>,
    findings: Vec<Finding<'a>>,
    probes: Vec<ProbeEntry<'a>>,
}

#[derive(Serialize)]
struct Finding<'a> {
    kind: &'static str,
    name: Option<&'a str>,
    is_culprit: bool,
    after: &'a Sha,
    last: &'a Sha,
    confidence: f64,
    pull_request: Option<PrNumber>,
    submodules: Vec<Submodule<'a>>,
}

#[derive(Serialize)]
struct Submodule<'a> {
    path: &'a str,
    from: &'a Sha,
    to: &'a Sha,
}

#[derive(Serialize)]
struct ProbeEntry<'a> {
    commit: &'a Sha,
    outcome: Option<&'static str>,
    runs: u32,
}

impl<'a> From<&'a Bisection> for BisectionJson<'a> {
    fn from(bisection: &'a Bisection) -> Self {
        let Bisection { id, order, search, end, .. } = bisection;
        let suspects = end.iter().flat_map(|end| end.result.suspects());
        let probes = search.probes.iter().map(|probe| ProbeEntry {
            commit: bisection.commit(probe.place),
            outcome: probe.outcome.as_ref().map(|outcome| match outcome {
                ProbeOutcome::Measured(_) => "measured",
                ProbeOutcome::Broken => "broken",
                ProbeOutcome::Lost => "lost",
            }),
            runs: probe.readings().map_or(0, |readings| readings.runs),
        });
        Self {
            id,
            verdict: bisection.verdict().map(|verdict| verdict.as_str()),
            culprits: bisection.culprits().iter().map(|culprit| &culprit.commit).collect(),
            suspects: suspects.map(|place| bisection.commit(place)).collect(),
            builds: search.builds(),
            runs: search.runs(),
            check: &order.check,
            matrix: &order.cell,
            good: &order.good,
            bad: &order.bad,
            commits: bisection.commits.len(),
            started_at: bisection.started_at,
            started_by: order.by.as_ref(),
            findings: bisection.findings().iter().map(|it| finding(bisection, it)).collect(),
            probes: probes.collect(),
        }
    }
}

fn finding<'a>(bisection: &'a Bisection, finding: &'a SymptomFinding) -> Finding<'a> {
    let culprit = bisection.culprit_of(finding);
    let moves = culprit.iter().flat_map(|culprit| &culprit.facts.moved_submodules);
    Finding {
        kind: match finding.symptom {
            Symptom::Test(_) => "test",
            Symptom::Series(_) => "series",
            Symptom::Build => "build",
        },
        name: finding.symptom.name(),
        is_culprit: finding.is_blame,
        after: bisection.commit(finding.after),
        last: bisection.commit(finding.last),
        confidence: finding.confidence,
        pull_request: culprit.and_then(|culprit| culprit.pull),
        submodules: moves
            .map(|it| Submodule { path: &it.path, from: &it.from, to: &it.to })
            .collect(),
    }
}
