//! What the probes say of one symptom, and what is left to ask.

use std::collections::BTreeSet;

use itertools::Itertools as _;

use super::{
    belief::{Belief, NO_CULPRIT, Stretch, stretches},
    failures,
    forecast::Forecast,
    probe::{CommitPlace, Probe, Symptom, TestTally},
    timings::{self, TimedJob},
};

/// The search for a culprit, or for a further one, ends once it is less likely than this.
const UNLIKELY: f64 = 0.05;
/// Between culprits that are settled.
const NO_FURTHER_CULPRIT: f64 = 0.98;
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
    /// A belief has room for two steps. So the commits between settled ones are looked at again.
    sections: Vec<Inquiry<'a>>,
}

impl<'a> Inquiry<'a> {
    /// `None` unless both ends show the symptom, or its absence.
    pub fn new(
        symptom: &'a Symptom,
        probes: &'a [Probe],
        rules: &'a InquiryRules<'a>,
    ) -> Option<Self> {
        Self::between([0, rules.priors.len() - 1], NO_CULPRIT, symptom, probes, rules)
    }

    fn between(
        [low, high]: [CommitPlace; 2],
        no_culprit: f64,
        symptom: &'a Symptom,
        probes: &'a [Probe],
        rules: &'a InquiryRules<'a>,
    ) -> Option<Self> {
        let tallies = tallies(symptom, probes);
        let jobs = timed_jobs(symptom, probes);
        let places =
            tallies.iter().map(|(place, _)| *place).chain(jobs.iter().map(|job| job.place));
        let measured = places.filter(|it| (low..=high).contains(it)).sorted().dedup().collect_vec();
        if low == high || measured.first() != Some(&low) || measured.last() != Some(&high) {
            return None;
        }
        let ran = probes.iter().filter(|probe| probe.has_run()).map(|probe| probe.place);
        let unusable =
            ran.filter(|it| (low..=high).contains(it) && !measured.contains(it)).collect();

        let stretches = stretches(rules.priors, &measured);
        let belief = match symptom {
            Symptom::Series(_) => timings::belief(
                &set_apart(jobs, low, high),
                stretches,
                no_culprit,
                rules.threshold,
                rules.most_runs,
            ),
            _ => failures::belief(&tallies, stretches, rules.most_runs),
        };
        let mut inquiry = Self {
            symptom,
            probes,
            rules,
            unusable,
            belief,
            settled: Vec::new(),
            sections: Vec::new(),
        };
        inquiry.settled =
            (0..inquiry.belief.stretches.len()).filter(|&it| inquiry.is_settled(it)).collect();
        if matches!(symptom, Symptom::Series(_))
            && !inquiry.settled.is_empty()
            && inquiry.open_chances().is_none()
        {
            let settled = inquiry.settled.iter().map(|&it| inquiry.belief.stretches[it]);
            let ends =
                [low].into_iter().chain(settled.flat_map(|it| [it.after, it.last])).chain([high]);
            let section = |(low, high)| {
                Self::between([low, high], NO_FURTHER_CULPRIT, symptom, probes, rules)
            };
            inquiry.sections = ends.tuples().filter_map(section).collect();
        }
        Some(inquiry)
    }

    /// What each possible probe would teach. Empty once nothing is left to ask.
    pub fn prospects(&self) -> Vec<Prospect> {
        if self.open_chances().is_none() {
            return self.sections.iter().flat_map(Self::prospects).collect();
        }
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
        add(self.belief.stretches[0].after, 0, 0.0);
        for (index, stretch) in self.belief.stretches.iter().enumerate() {
            let mut share = 0.0;
            for place in stretch.after + 1..=stretch.last {
                share += self.rules.priors[place] / stretch.prior;
                add(place, index, share.min(1.0));
            }
        }
        prospects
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
            findings.push(finding(
                after,
                last,
                confidence,
                last == after + 1 && !self.may_be_renamed(after, last),
            ));
        }
        if let Some(chances) = self.open_chances()
            && chances.iter().sum::<f64>() >= 0.5
        {
            let (first, last) = self.narrowest_cover(&chances);
            let stretches = &self.belief.stretches;
            let confidence = chances[first..=last].iter().sum();
            findings.push(finding(stretches[first].after, stretches[last].last, confidence, false));
        }
        findings.extend(self.sections.iter().flat_map(Self::findings));
        findings
    }

    /// A test that appears while the number of failures stays may be an old failure under a new name.
    fn may_be_renamed(&self, before: CommitPlace, after: CommitPlace) -> bool {
        let at = |place| self.probes.iter().filter(move |probe| probe.place == place);
        let failures = |place| at(place).filter_map(Probe::readings).map(|it| it.failures).min();
        at(before).any(|probe| probe.lacks(self.symptom)) && failures(before) >= failures(after)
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
        if self.belief.stretches.iter().any(|it| it.after == place || it.last == place) {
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
        Some(TimedJob {
            place: probe.place,
            machine: &probe.readings()?.machine,
            apart: None,
            values,
        })
    };
    probes.iter().filter_map(job).collect()
}

/// A test that the good end lacks is fine wherever it is lacking. Any other must be seen to pass.
fn tallies(symptom: &Symptom, probes: &[Probe]) -> Vec<(CommitPlace, TestTally)> {
    let is_new = probes.iter().any(|probe| probe.place == 0 && probe.lacks(symptom));
    let tally = |probe: &Probe| {
        let lacking = (is_new && probe.lacks(symptom)).then_some(TestTally::PASSED);
        Some((probe.place, probe.tally(symptom).or(lacking)?))
    };
    probes.iter().filter_map(tally).collect()
}

/// Jobs outside a section tell only of the noise. They come first, as the newest job sets the level.
fn set_apart(
    mut jobs: Vec<TimedJob<'_>>,
    low: CommitPlace,
    high: CommitPlace,
) -> Vec<TimedJob<'_>> {
    for job in jobs.iter_mut().filter(|job| !(low..=high).contains(&job.place)) {
        job.apart = Some(job.place);
    }
    jobs.sort_by_key(|job| job.apart.is_none());
    jobs
}
