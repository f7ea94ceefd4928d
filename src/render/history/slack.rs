//! The message for Slack on one benchmark job.

use quick_xml::escape::partial_escape as escape;
use serde_json::json;

use super::words;
use crate::{
    history::trend::{LevelChangeStatus, PointAssessment},
    model::{RepoName, Sha, Verdict},
    render::markdown::{BoundedDocument, clip, one_line, thousands},
};

/// Slack refuses a section of more than 3,000 characters.
const BUDGET: usize = 2_900;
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
    /// Each a label and an address.
    pub links: Vec<(&'static str, String)>,
}

/// The body of the request to an incoming webhook.
pub fn message(notice: &SlackReport<'_>) -> String {
    let SlackReport { repo, repo_url, commit, assessment, .. } = notice;
    let lead = match assessment.map(|it| (it.verdict(), it.wants_confirmation())) {
        None => ":x: *Job failed*",
        Some((Verdict::Fail, _)) => ":warning: *Regression*",
        Some((Verdict::Unknown, _)) => ":grey_question: *No verdict*",
        Some((_, true)) => ":hourglass: *Possible regression*",
        Some((_, false)) => ":white_check_mark: *No regression*",
    };
    let lead = format!("{lead} in {} of {}", code(notice.name), code(repo.as_str()));
    let commit_link = link(&format!("{repo_url}/commit/{commit}"), commit.short());
    let links = notice.links.iter().map(|(label, url)| link(url, label));
    let links = [commit_link].into_iter().chain(links).collect::<Vec<_>>().join(" · ");

    let mut text = BoundedDocument::new(BUDGET);
    text.push(&format!("{lead}\n"));
    text.push(&format!("{links}\n"));
    text.push(&format!("{}\n", code(notice.title)));
    let changes = assessment.iter().flat_map(|assessment| &assessment.changes);
    let changes: Vec<_> =
        changes.filter(|change| change.status != LevelChangeStatus::Improved).collect();
    let lines = changes.iter().take(SHOWN_CHANGES).map(|change| {
        let range = words::range(change);
        let range = words::range_url(change, repo_url).map_or(code(&range), |it| link(&it, &range));
        let (name, status) = (code(&change.series), words::status(change));
        format!("• {name} {status} {} in {range}\n", words::size(change))
    });
    let shown = lines.take_while(|line| text.push_keeping(line, 30)).count();
    if shown < changes.len() {
        text.push(&format!("…and {} more", thousands(changes.len() - shown)));
    }
    // `verbatim` keeps Slack from making links and mentions of what looks like them.
    let section = json!({ "type": "mrkdwn", "text": text.finish().trim_end(), "verbatim": true });
    json!({ "text": lead, "blocks": [{ "type": "section", "text": section }], "unfurl_links": false })
        .to_string()
}

/// Slack has no escape for a backtick.
fn code(text: &str) -> String {
    format!("`{}`", escape(clip(&one_line(text), 200)).replace('`', "'"))
}

fn link(url: &str, label: &str) -> String {
    format!("<{}|{}>", escape(url), escape(label))
}
