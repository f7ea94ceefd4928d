//! The message for Slack on one benchmark job.

use itertools::Itertools as _;

use super::words;
use crate::{
    history::trend::{LevelChangeStatus, PointAssessment},
    model::{RepoName, Sha, Verdict},
    render::{
        markdown::thousands,
        slack::{self, code, link},
    },
};

const SHOWN_CHANGES: usize = 5;

#[derive(Debug, Clone)]
pub struct SlackReport<'a> {
    pub repo: &'a RepoName,
    pub repo_url: &'a str,
    pub commit: &'a Sha,
    /// The check run's name and title.
    pub name: &'a str,
    pub title: &'a str,
    /// `None` if the job gave no point.
    pub assessment: Option<&'a PointAssessment>,
    /// Each link is a label and a URL.
    pub links: Vec<(&'static str, String)>,
}

/// The body of the request to an incoming webhook.
pub fn message(report: &SlackReport<'_>) -> String {
    let SlackReport { repo, repo_url, commit, assessment, .. } = report;
    let lead = match assessment {
        None => ":x: *Job failed*",
        Some(assessment) => match assessment.verdict() {
            Verdict::Fail => ":warning: *Regression*",
            Verdict::Unknown => ":grey_question: *No verdict*",
            _ if assessment.wants_confirmation() => ":hourglass: *Possible regression*",
            _ => ":white_check_mark: *No regression*",
        },
    };
    let lead = format!("{lead} in {} of {}", code(report.name), code(repo.as_str()));
    let commit_link = link(&format!("{repo_url}/commit/{commit}"), commit.short());
    let links = report.links.iter().map(|(label, url)| link(url, label));
    let links = [commit_link].into_iter().chain(links).join(" · ");

    let mut lines = vec![links, code(report.title)];
    let changes = assessment.iter().flat_map(|assessment| &assessment.changes);
    let changes: Vec<_> =
        changes.filter(|change| change.status != LevelChangeStatus::Improved).collect();
    lines.extend(changes.iter().take(SHOWN_CHANGES).map(|change| {
        let range = words::range(change);
        let range = words::range_url(change, repo_url).map_or(code(&range), |it| link(&it, &range));
        let name = code(&change.series);
        let status = words::status(change);
        format!("• {name} {status} {} in {range}", words::size(change))
    }));
    if changes.len() > SHOWN_CHANGES {
        lines.push(format!("…and {} more", thousands(changes.len() - SHOWN_CHANGES)));
    }
    slack::message(&lead, &lines)
}
