//! How likely each commit is as a culprit, before any job has run.

/// Path filters can be wrong, so a commit that they leave out stays a suspect.
const OUT_OF_SCOPE: f64 = 0.02;
/// For a commit up to one at which the tests passed. The machine may have changed since.
const BEFORE_A_PASS: f64 = 0.02;
/// For a commit after one at which they failed, which may have been by chance.
const AFTER_A_FAILURE: f64 = 0.1;

/// What is known of one commit of a range.
#[derive(Debug, Clone, Copy, Default)]
pub struct SuspectFacts {
    /// The gate shows that the commit touches none of the check's paths.
    pub is_out_of_scope: bool,
    /// An earlier search has blamed it.
    pub was_blamed: bool,
    /// Whether it had the symptoms in a stored run.
    pub looked_bad: Option<bool>,
}

/// For the commits after the good end, in their order.
pub fn suspect_weights(commits: &[SuspectFacts]) -> Vec<f64> {
    let last_good = commits.iter().rposition(|commit| commit.looked_bad == Some(false));
    let after_last_good = last_good.map_or(0, |index| index + 1);
    let first_bad =
        (after_last_good..commits.len()).find(|&it| commits[it].looked_bad == Some(true));
    let weight = |(index, commit): (usize, &SuspectFacts)| {
        let factors = [
            (commit.is_out_of_scope, OUT_OF_SCOPE),
            (commit.was_blamed, commits.len() as f64),
            (index < after_last_good, BEFORE_A_PASS),
            (first_bad.is_some_and(|first| index > first), AFTER_A_FAILURE),
        ];
        factors.iter().filter(|(applies, _)| *applies).map(|(_, factor)| factor).product()
    };
    commits.iter().enumerate().map(weight).collect()
}
