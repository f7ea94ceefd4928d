//! What the probes say of one symptom, and what is left to ask.

use std::collections::BTreeSet;

use itertools::Itertools as _;

use super::{
    belief::{Belief, Stretch, stretches},
    failures,
    forecast::Forecast,
    probe::{CommitPlace, Probe, Symptom},
    timings::{self, TimedJob},
};

/// The search for a culprit, or for a further one, ends once it is less likely than this.
const UNLIKELY: f64 = 0.05;
/// A range that the search has not narrowed down has the culprit with this chance.
const RANGE_COVERS: f64 = 0.99;

/// What an inquiry goes by.
pub struct InquiryRules<'a> {
    /// For each place, the chance that a culprit is there.
    pub priors: &'a [f64],
    /// The smallest relative change of a series that counts.
    pub threshold: f64,
    pub most_runs: u32,
    /// The chance of a wrong blame that is put up with.
    pub doubt: f64,
}

/// Some commits, of which one has brought the symptom.
#[derive(Debug, Clone, PartialEq)]
pub struct SymptomFinding {
    pub symptom: Symptom,
    /// The last commit without it.
    pub after: CommitPlace,
    /// The first commit that is known to have it.
    pub last: CommitPlace,
    pub confidence: f64,
    /// It is one commit, which has been run as well as its parent, and the confidence is enough.
    pub is_blame: bool,
}

/// A probe that could be made.
pub struct Prospect {
    pub place: CommitPlace,
    pub runs: u32,
    pub lesson: f64,
    pub expected_runs: f64,
}

pub struct Inquiry<'a> {
    symptom: &'a Symptom,
    probes: &'a [Probe],
    rules: &'a InquiryRules<'a>,
    /// The commits that have been run, and show nothing of the symptom.
    unusable: BTreeSet<CommitPlace>,
    belief: Belief,
    /// The stretches that have a culprit, and cannot be split.
    settled: Vec<usize>,
}

impl<'a> Inquiry<'a> {
    /// `None` unless both ends show the symptom, or its absence.
    pub fn new(
        symptom: &'a Symptom,
        probes: &'a [Probe],
        rules: &'a InquiryRules<'a>,
    ) -> Option<Self> {
        let showing = probes.iter().filter(|probe| probe.shows(symptom));
        let measured = showing.map(|probe| probe.place).sorted().dedup().collect_vec();
        if measured.first() != Some(&0) || measured.last() != Some(&(rules.priors.len() - 1)) {
            return None;
        }
        let ran = probes.iter().filter(|probe| probe.has_run()).map(|probe| probe.place);
        let unusable = ran.filter(|place| !measured.contains(place)).collect();

        let stretches = stretches(rules.priors, &measured);
        let belief = if let Symptom::Series(_) = symptom {
            timings::belief(
                &timed_jobs(symptom, probes),
                stretches,
                rules.threshold,
                rules.most_runs,
            )
        } else {
            let tallies = probes.iter().filter_map(|it| Some((it.place, it.tally(symptom)?)));
            failures::belief(&tallies.collect_vec(), stretches, rules.most_runs)
        };
        let mut inquiry = Self { symptom, probes, rules, unusable, belief, settled: Vec::new() };
        inquiry.settled =
            (0..inquiry.belief.stretches.len()).filter(|&it| inquiry.is_settled(it)).collect();
        Some(inquiry)
    }

    /// What each possible probe would teach. `None` once nothing is left to ask.
    pub fn prospects(&self) -> Option<Vec<Prospect>> {
        self.open_chances()?;
        let forecast = Forecast::of(&self.belief);
        let mut prospects = Vec::new();
        let mut add = |place, stretch, share| {
            let builds = self.chance_to_build(place);
            prospects.extend(self.belief.probes.iter().map(|quality| Prospect {
                place,
                runs: quality.runs,
                lesson: builds * forecast.lesson(stretch, share, quality),
                expected_runs: quality.expected_runs,
            }));
        };
        add(0, 0, 0.0);
        for (index, stretch) in self.belief.stretches.iter().enumerate() {
            let mut share = 0.0;
            for place in stretch.after + 1..=stretch.last {
                share += self.rules.priors[place] / stretch.prior;
                add(place, index, share.min(1.0));
            }
        }
        Some(prospects)
    }

    /// What is settled, and where a culprit that is still open may be.
    pub fn findings(&self) -> Vec<SymptomFinding> {
        let finding = |after, last, confidence, is_blame| SymptomFinding {
            symptom: self.symptom.clone(),
            after,
            last,
            confidence,
            is_blame,
        };
        let mut findings = Vec::new();
        for &index in &self.settled {
            let Stretch { after, last, .. } = self.belief.stretches[index];
            let confidence = self.belief.chance_of_culprit_in(index);
            findings.push(finding(after, last, confidence, last == after + 1));
        }
        if let Some(chances) = self.open_chances()
            && chances.iter().sum::<f64>() >= 0.5
        {
            let (first, last) = self.narrowest_cover(&chances);
            let stretches = &self.belief.stretches;
            let confidence = chances[first..=last].iter().sum();
            findings.push(finding(stretches[first].after, stretches[last].last, confidence, false));
        }
        findings
    }

    fn is_settled(&self, index: usize) -> bool {
        let Stretch { after, last, .. } = self.belief.stretches[index];
        (after + 1..last).all(|place| self.unusable.contains(&place))
            && self.belief.chance_of_culprit_in(index) >= 1.0 - self.rules.doubt
            && self.shows_step(after, last)
    }

    /// Whether the two commits' own values differ, so that no blame rests on other commits alone.
    fn shows_step(&self, before: CommitPlace, after: CommitPlace) -> bool {
        let Symptom::Series(_) = self.symptom else { return true };
        let jobs = timed_jobs(self.symptom, self.probes);
        let at = |place| jobs.iter().filter(move |job| job.place == place);
        let pairs = at(before).cartesian_product(at(after));
        let steps = pairs.filter(|(old, new)| old.machine == new.machine);
        let steps = steps.map(|(old, new)| new.mean() - old.mean()).collect_vec();
        steps.iter().sum::<f64>() > steps.len() as f64 * self.rules.threshold / 2.0
    }

    /// For each stretch, the chance of the next culprit. `None` if there is hardly one.
    fn open_chances(&self) -> Option<Vec<f64>> {
        let chances = self.belief.chances_of_next_culprit(&self.settled);
        (chances.iter().sum::<f64>() > UNLIKELY).then_some(chances)
    }

    /// A commit that does not build is often one of several in a row.
    fn chance_to_build(&self, place: CommitPlace) -> f64 {
        if self.probes.iter().any(|probe| probe.place == place && probe.shows(self.symptom)) {
            return 1.0;
        }
        let mut chance = 1.0;
        for broken in &self.unusable {
            chance *= 1.0 - 1.0 / (1 + 3 * broken.abs_diff(place)) as f64;
        }
        chance
    }

    /// The first and the last of the fewest stretches in a row that all but surely have the culprit.
    fn narrowest_cover(&self, chances: &[f64]) -> (usize, usize) {
        let wanted = RANGE_COVERS * chances.iter().sum::<f64>();
        let stretches = &self.belief.stretches;
        let spans = (0..chances.len()).cartesian_product(0..chances.len());
        spans
            .filter(|&(first, last)| first <= last)
            .filter(|&(first, last)| chances[first..=last].iter().sum::<f64>() >= wanted)
            .min_by_key(|&(first, last)| stretches[last].last - stretches[first].after)
            .unwrap_or((0, chances.len() - 1))
    }
}

fn timed_jobs<'a>(symptom: &Symptom, probes: &'a [Probe]) -> Vec<TimedJob<'a>> {
    let job = |probe: &'a Probe| {
        let values = probe.series(symptom)?.badness().collect();
        Some(TimedJob { place: probe.place, machine: &probe.readings()?.machine, values })
    };
    probes.iter().filter_map(job).collect()
}
