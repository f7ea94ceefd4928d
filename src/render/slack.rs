//! Slack's markup, in which other people's text stays text.

use quick_xml::escape::partial_escape as escape;
use serde_json::json;

use super::markdown::{BoundedDocument, clip, one_line};

/// Slack refuses a section of more than 3,000 characters.
const BUDGET: usize = 2_900;

/// The body of the request to an incoming webhook, with as many lines as fit.
pub fn message(lead: &str, lines: &[String]) -> String {
    let mut text = BoundedDocument::new(BUDGET);
    text.push(&format!("{lead}\n"));
    if !lines.iter().all(|line| text.push_keeping(&format!("{line}\n"), "…".len())) {
        text.push("…");
    }
    // `verbatim` keeps Slack from making links and mentions of what looks like them.
    let section = json!({ "type": "mrkdwn", "text": text.finish().trim_end(), "verbatim": true });
    json!({ "text": lead, "blocks": [{ "type": "section", "text": section }], "unfurl_links": false })
        .to_string()
}

/// Slack has no escape for a backtick.
pub fn code(text: &str) -> String {
    format!("`{}`", escape(clip(&one_line(text), 200)).replace('`', "'"))
}

pub fn link(url: &str, label: &str) -> String {
    format!("<{}|{}>", escape(url), escape(label))
}
