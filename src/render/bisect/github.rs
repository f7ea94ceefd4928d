//! The check run on a culprit, and the comment on its pull request.

use itertools::Itertools as _;

use super::words::{confidence, cost, evidence, repeat_command, submodule_moves};
use crate::{
    bisect::{Bisection, Culprit, Symptom, SymptomFinding},
    check_run::{CheckConclusion, CheckRunContent, CheckRunState},
    model::{PrNumber, Sha},
    render::{
        check::RepoLinks,
        markdown::{BoundedDocument, GITHUB_LIMIT, clip, code, fenced, join, one_line},
    },
};

pub const COMMENT_MARKER: &str = "<!-- proofgate:bisect -->";

/// One search's case against one commit.
struct Blame<'a> {
    bisection: &'a Bisection,
    culprit: &'a Culprit,
    /// Never empty.
    findings: Vec<&'a SymptomFinding>,
}

/// One for each cell whose searches blame the commit.
pub fn check_runs(
    bisections: &[Bisection],
    commit: &Sha,
    links: &RepoLinks,
) -> Vec<CheckRunContent> {
    let blames = blames(bisections, |culprit| culprit.commit == *commit);
    let by_cell = blames.iter().into_group_map_by(|blame| &blame.bisection.cell_name);
    let check_run = |(name, blames): (&String, Vec<&Blame<'_>>)| CheckRunContent {
        details_url: links.of_bisection(&blames[0].bisection.id),
        ..CheckRunContent::new(
            &format!("{name} [bisect]"),
            CheckRunState::Completed(CheckConclusion::Failure),
            format!("This commit {}", blames[0].deed(one_line)),
            sections(String::new(), &blames, links),
        )
    };
    by_cell.into_iter().sorted_by_key(|(name, _)| *name).map(check_run).collect()
}

pub fn comment(bisections: &[Bisection], pull: PrNumber, links: &RepoLinks) -> String {
    let blames = blames(bisections, |culprit| culprit.pull == Some(pull));
    let lead = format!(
        "{COMMENT_MARKER}\n### 🔎 Proofgate has traced a regression to this pull request\n\n\
         Nothing has been reverted. Please mend it, or revert it.\n\n"
    );
    sections(lead, &blames.iter().collect_vec(), links)
}

/// Oldest first, from searches that are newest first.
fn blames(bisections: &[Bisection], is_wanted: impl Fn(&Culprit) -> bool) -> Vec<Blame<'_>> {
    let mut blames = Vec::new();
    for bisection in bisections.iter().rev() {
        for culprit in bisection.culprits().iter().filter(|culprit| is_wanted(culprit)) {
            let is_its = |it: &&SymptomFinding| bisection.culprit_of(it) == Some(culprit);
            let findings = bisection.findings().iter().filter(is_its).collect_vec();
            if !findings.is_empty() {
                blames.push(Blame { bisection, culprit, findings });
            }
        }
    }
    blames
}

fn sections(lead: String, blames: &[&Blame<'_>], links: &RepoLinks) -> String {
    const OMISSION: &str = "Further searches came to the same commit. The dashboard lists them.\n";
    let mut text = BoundedDocument::new(GITHUB_LIMIT - 1000);
    text.push(&lead);
    if !blames.iter().all(|blame| text.push_keeping(&(blame.section(links) + "\n"), OMISSION.len()))
    {
        text.push(OMISSION);
    }
    text.finish()
}

impl Blame<'_> {
    /// Such as "broke `a` and 2 more".
    fn deed(&self, quote: fn(&str) -> String) -> String {
        let name = |name: &str| quote(&clip(name, 120));
        let first = match &self.findings[0].symptom {
            Symptom::Test(test) => format!("broke {}", name(test)),
            Symptom::Series(series) => format!("slowed {}", name(series)),
            Symptom::Build => "broke the build or the run".into(),
        };
        match self.findings.len() - 1 {
            0 => first,
            more => format!("{first} and {more} more"),
        }
    }

    fn section(&self, links: &RepoLinks) -> String {
        let Self { bisection, culprit, findings } = self;
        let title = format!(
            "#### {} on {}: {} {}",
            code(&bisection.cell_name),
            code(bisection.order.branch.as_str()),
            culprit.commit.short(),
            self.deed(code),
        );
        let line = |finding: &&SymptomFinding| {
            format!("- {} Confidence: {}.", evidence(bisection, finding, code), confidence(finding))
        };
        let link = links.of_bisection(&bisection.id).map(|url| format!(" [Every job]({url})"));
        let repeat =
            repeat_command(bisection).map(|it| format!("To repeat it:\n\n{}", fenced(&it)));
        join(&[
            title,
            findings.iter().map(line).join("\n"),
            submodule_moves(culprit, code).unwrap_or_default(),
            format!("The search took {}{}", cost(bisection), link.unwrap_or_default()),
            repeat.unwrap_or_default(),
        ])
    }
}
