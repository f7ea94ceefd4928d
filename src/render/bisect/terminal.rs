//! The result of a search, for a terminal.

use itertools::Itertools as _;

use super::words::{confidence, cost, evidence, headline, range, reading, remark, submodule_moves};
use crate::{
    bisect::Bisection,
    render::{
        markdown::{clip, one_line},
        terminal::{BOLD, table},
    },
};

pub fn terminal(bisection: &Bisection) -> String {
    let mut parts = Vec::from_iter(probes(bisection));
    parts.push(format!("{BOLD}{}{BOLD:#}", headline(bisection)));
    let findings = bisection.findings().iter();
    for (_, alike) in &findings.chunk_by(|finding| (finding.after, finding.last, finding.is_blame))
    {
        let alike = alike.collect_vec();
        let commit = bisection.commit(alike[0].last);
        let culprit = bisection.culprit_of(alike[0]);
        let mut lines = vec![match culprit {
            Some(culprit) => format!("{commit} {}", one_line(&culprit.facts.subject)),
            None => format!("In {}:", range(bisection, alike[0])),
        }];
        for finding in alike {
            let evidence = evidence(bisection, finding, one_line);
            lines.push(format!("{evidence} Confidence: {}.", confidence(finding)));
        }
        lines.extend(culprit.and_then(|culprit| submodule_moves(culprit, one_line)));
        parts.push(lines.join("\n  "));
    }
    parts.extend(remark(bisection));
    parts.push(format!("It took {}", cost(bisection)));
    parts.join("\n\n") + "\n"
}

/// In the order of the commits.
fn probes(bisection: &Bisection) -> Option<String> {
    let symptoms = bisection.search.followed();
    if symptoms.is_empty() {
        return None;
    }
    let names =
        symptoms.iter().map(|it| clip(&one_line(it.name().unwrap_or("Build")), 60)).join("; ");
    let probes = bisection.search.probes.iter().sorted_by_key(|probe| probe.place);
    let rows = probes.map(|probe| {
        let commit = bisection.commit(probe.place).short().into();
        let readings = symptoms.iter().map(|symptom| reading(probe, symptom)).join("; ");
        [probe.place.to_string(), commit, one_line(&readings)]
    });
    table(["#", "Commit", &names], &["#"], rows)
}
