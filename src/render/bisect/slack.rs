//! The message for Slack on a search that has ended.

use itertools::Itertools as _;

use super::words::{confidence, evidence, headline, range, remark, repeat_command};
use crate::{
    bisect::Bisection,
    model::RepoName,
    render::{
        check::RepoLinks,
        slack::{code, link, message},
    },
};

pub fn slack_message(bisection: &Bisection, repo: &RepoName, links: &RepoLinks) -> String {
    let place = format!("{} of {}", code(&bisection.cell_name), code(repo.as_str()));
    let lead = format!(":mag: *{}* in {place}", headline(bisection));

    let mut targets = Vec::new();
    for culprit in bisection.culprits() {
        let commit = &culprit.commit;
        targets.push(link(&format!("{}/commit/{commit}", links.github), commit.short()));
        let pull = |number| link(&format!("{}/pull/{number}", links.github), &format!("#{number}"));
        targets.extend(culprit.pull.map(pull));
    }
    targets.extend(links.of_bisection(&bisection.id).map(|url| link(&url, "Every job")));

    let mut lines = vec![targets.join(" · ")];
    lines.extend(remark(bisection));
    for finding in bisection.findings() {
        let mut line = format!("• {}", evidence(bisection, finding, code));
        if !finding.is_blame {
            let [from, to] = [finding.after, finding.last].map(|place| bisection.commit(place));
            let url = format!("{}/compare/{from}...{to}", links.github);
            line += &format!(" The culprit is in {}.", link(&url, &range(bisection, finding)));
        }
        lines.push(format!("{line} Confidence: {}.", confidence(finding)));
    }
    // A command that is cut would be wrong.
    lines.extend(repeat_command(bisection).filter(|it| it.len() <= 200).map(|it| code(&it)));
    message(&lead, &lines.into_iter().filter(|line| !line.is_empty()).collect_vec())
}
