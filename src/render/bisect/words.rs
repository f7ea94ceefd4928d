//! The sentences that every report on a search shares. All are plain text, apart from what `quote` sets apart.

use itertools::Itertools as _;

use crate::{
    bench::median,
    bisect::{
        Bisection, CommitPlace, Culprit, FindingEvidence, Probe, ProbeOutcome, SearchObstacle,
        SearchVerdict, Symptom, SymptomFinding, TestTally,
    },
    render::{
        bench::{percent, value},
        markdown::{QuoteFn, clip, count, thousands},
    },
};

const MAX_NAME_BYTES: usize = 200;

pub fn headline(bisection: &Bisection) -> String {
    let Some(end) = &bisection.end else {
        return match bisection.search.probes.len() {
            0 => "Waiting to start".into(),
            job => format!("Searching {}: job {job}", count(bisection.commits.len(), "commit")),
        };
    };
    match end.result.verdict() {
        SearchVerdict::Culprit => {
            let noun = if end.culprits.len() == 1 { "Culprit" } else { "Culprits" };
            format!("{noun}: {}", end.culprits.iter().map(culprit_name).join(", "))
        }
        SearchVerdict::Range => format!("One of {}", count(end.result.suspects().len(), "commit")),
        SearchVerdict::None => "No commit is to blame".into(),
        SearchVerdict::Unknown => "No answer".into(),
    }
}

pub fn culprit_name(culprit: &Culprit) -> String {
    match culprit.pull {
        Some(number) => format!("{} (#{number})", culprit.commit.short()),
        None => culprit.commit.short().into(),
    }
}

/// Why there is no culprit, or why the answer may not be all of it.
pub fn remark(bisection: &Bisection) -> Option<String> {
    let left_out = (bisection.names_left_out > 0).then(|| {
        format!(
            "It left out {} more that moved too, and may have other culprits.",
            thousands(bisection.names_left_out)
        )
    });
    let remarks = how_it_ended(bisection).into_iter().chain(left_out).join(" ");
    (!remarks.is_empty()).then_some(remarks)
}

fn how_it_ended(bisection: &Bisection) -> Option<String> {
    let result = &bisection.end.as_ref()?.result;
    Some(match &result.cut_short {
        Some(SearchObstacle::NoResultAt(place)) => no_result(bisection, *place),
Some(SearchObstacle::OutOfJobs) => format!(
            "The search has used its {}. Raise max-jobs, unless the change came little by little.",
            count(bisection.search.max_jobs as usize, "job")
        ),
        Some(SearchObstacle::LostJobs) => "Three jobs got no runner, lost it, or could not check their commit out.".into(),
        Some(SearchObstacle::Stopped { by: Some(by) }) => format!("It was stopped by {by}."),
        Some(SearchObstacle::Stopped { by: None }) => "It was interrupted.".into(),
        Some(SearchObstacle::NoRange(cause)) => format!("It could not start, as {cause}."),
        None if result.findings.is_empty() => no_difference(bisection).into(),
None if result.findings.iter().all(|finding| finding.is_blame) => return None,
None => "A commit that gives no result, or a test that may only have been renamed, keeps a range from being narrowed.".into(),
    })
}

fn no_result(bisection: &Bisection, place: CommitPlace) -> String {
    let end = if place == 0 { "good" } else { "bad" };
    let probes = &bisection.search.probes;
    let cause = if probes.iter().any(|probe| probe.place == place && probe.readings().is_some()) {
        "has no result for something that is searched for. It may be misspelt, renamed or skipped. A series also needs a direction, and values above zero"
    } else {
        "does not build, crashes or times out"
    };
    format!("The {end} end, {}, {cause}.", bisection.commit(place).short())
}

fn no_difference(bisection: &Bisection) -> &'static str {
    let search = &bisection.search;
    let tallies = |place| {
        let probes = search.probes.iter().filter(move |probe| probe.place == place);
        probes.filter_map(Probe::readings).flat_map(|readings| readings.failed.values())
    };
    if tallies(0).any(|tally| tally.passed == 0) {
        "A test fails at the good end too. Either that commit is too new, or the machine has changed."
    } else if tallies(search.bad_end()).next().is_some() {
        "At the bad end it fails, and passes on a retry. It is flaky, or fails only after other tests."
    } else {
        "Run again, the two ends do not differ. What was seen came by chance, or from a change of the machine."
    }
}

/// What happens on each side of the finding.
pub fn evidence(bisection: &Bisection, finding: &SymptomFinding, quote: QuoteFn) -> String {
    let name = finding
        .symptom
        .name()
        .map_or("Building and running".into(), |it| quote(&clip(it, MAX_NAME_BYTES)));
    let [before, at] = [finding.after, finding.last].map(|place| bisection.commit(place).short());
    let before = if finding.last == finding.after + 1 {
        format!("its parent {before}")
    } else {
        before.into()
    };
    match FindingEvidence::of(finding, &bisection.search.probes) {
        FindingEvidence::Failures([old, new]) if old == TestTally::default() => {
            format!("{name} failed {} at {at}, and is absent or skipped at {before}.", share(new))
        }
        FindingEvidence::Failures([old, new]) => {
            format!("{name} failed {} at {at}, and {} at {before}.", share(new), share(old))
        }
        FindingEvidence::Timings { medians: [old, new], runs, unit } => {
            let [old_runs, new_runs] = runs.map(|runs| count(runs, "run"));
            let [old_value, new_value] = [old, new].map(|median| quote(&value(median, &unit)));
            let change = percent(new / old - 1.0);
            format!(
                "{name} changes by {change}: {new_value} in {new_runs} at {at}, and {old_value} in \
                 {old_runs} at {before}."
            )
        }
        FindingEvidence::None => format!("{name} is worse at {at} than at {before}."),
    }
}

fn share(TestTally { failed, passed }: TestTally) -> String {
    format!("{failed} of {}", count((failed + passed) as usize, "run"))
}

/// Rounded down, and never certain.
pub fn confidence(finding: &SymptomFinding) -> String {
    format!("{:.1}%", (finding.confidence * 1000.0).floor().min(999.0) / 10.0)
}

/// `abc..def`, as git writes the commits after the one up to the other.
pub fn range(bisection: &Bisection, finding: &SymptomFinding) -> String {
    [finding.after, finding.last].map(|place| bisection.commit(place).short()).join("..")
}

pub fn submodule_moves(culprit: &Culprit, quote: QuoteFn) -> Option<String> {
    let moves = culprit.facts.moved_submodules.iter().take(5).map(|moved| {
        let range = format!("{}..{}", moved.from, moved.to);
        format!("{} over {}", quote(&clip(&moved.path, MAX_NAME_BYTES)), quote(&range))
    });
    let moves = moves.collect_vec();
    (!moves.is_empty()).then(|| {
        format!(
            "It only moves the submodule {}, so the cause is in that range.",
            moves.join(", and ")
        )
    })
}

pub fn cost(bisection: &Bisection) -> String {
    format!(
        "{} and {} for {}.",
        count(bisection.search.builds(), "build"),
        count(bisection.search.runs() as usize, "run"),
        count(bisection.commits.len(), "commit"),
    )
}

/// What one job showed of one symptom.
pub fn reading(probe: &Probe, symptom: &Symptom) -> String {
    if let Some(tally) = probe.tally(symptom) {
        return if tally.failed == 0 {
            "passed".into()
        } else {
            format!("failed {}", share(tally))
        };
    }
    if let Some(series) = probe.series(symptom) {
        let middle = value(median(series.values.iter().copied()), &series.unit);
        return format!("{middle} in {}", count(series.values.len(), "run"));
    }
    match probe.outcome {
        None => "under way",
        Some(ProbeOutcome::Lost) => "job lost",
        Some(ProbeOutcome::Broken) => "does not build or run",
        Some(ProbeOutcome::Measured(_)) => "no result",
    }
    .into()
}

/// `None` for a team's own workflow, which cannot run on a laptop.
pub fn repeat_command(bisection: &Bisection) -> Option<String> {
    let order = &bisection.order;
    let mut words = Vec::from(["proofgate", "bisect"].map(String::from));
    words.extend(["--good".into(), order.good.to_string(), "--bad".into(), order.bad.to_string()]);
    words.push(order.check.to_string());
    for (flag, pairs) in
        [("--matrix", order.cell.iter().collect_vec()), ("--input", order.inputs.iter().collect())]
    {
        for (name, value) in pairs {
            words.extend([flag.into(), format!("{name}={value}")]);
        }
    }
    for symptom in &bisection.search.symptoms {
        match symptom {
            Symptom::Test(name) => words.extend(["--test".into(), name.clone()]),
            Symptom::Series(name) => words.extend(["--series".into(), name.clone()]),
            Symptom::Build => {}
        }
    }
    bisection.runs_locally.then(|| shell_words::join(words))
}
