//! What the probes show on each side of a finding.

use itertools::Itertools as _;

use super::{
    inquiry::SymptomFinding,
    probe::{CommitPlace, Probe, Symptom, TestTally},
};
use crate::bench::{MeasureUnit, median};

/// Each array has the commit before the finding, and then its last.
#[derive(Debug, Clone, PartialEq)]
pub enum FindingEvidence {
    Failures([TestTally; 2]),
    /// On one machine.
    Timings {
        medians: [f64; 2],
        runs: [usize; 2],
        unit: MeasureUnit,
    },
    /// No machine has run both commits.
    None,
}

impl FindingEvidence {
    pub fn of(finding: &SymptomFinding, probes: &[Probe]) -> Self {
        let symptom = &finding.symptom;
        let ends = [finding.after, finding.last];
        let at = |place: CommitPlace| probes.iter().filter(move |probe| probe.place == place);
        let Symptom::Series(_) = symptom else {
            let add = |sum: TestTally, one: TestTally| TestTally {
                failed: sum.failed + one.failed,
                passed: sum.passed + one.passed,
            };
            let tallies = |place| at(place).filter_map(|probe| probe.tally(symptom));
            return Self::Failures(ends.map(|end| tallies(end).fold(TestTally::default(), add)));
        };
        for machine in at(finding.last).filter_map(Probe::readings).map(|it| &it.machine) {
            let jobs = ends.map(|end| {
                let on_it =
                    at(end).filter(|it| it.readings().is_some_and(|it| it.machine == *machine));
                on_it.filter_map(|probe| probe.series(symptom)).collect_vec()
            });
            if jobs.iter().any(Vec::is_empty) {
                continue;
            }
            let unit = jobs[1][0].unit.clone();
            let values =
                jobs.map(|jobs| jobs.iter().flat_map(|it| it.values.clone()).collect_vec());
            let runs = values.each_ref().map(Vec::len);
            return Self::Timings { medians: values.map(median), runs, unit };
        }
        Self::None
    }
}
