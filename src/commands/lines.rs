//! The lines of a comment that its author says, as opposed to quotes or shows.

use pulldown_cmark::{Event, Parser, Tag, TagEnd};

const QUOTING_ELEMENTS: [&str; 4] = ["blockquote", "code", "pre", "q"];

/// The source of each line of prose that starts with `/`. Markdown only decides which lines those
/// are, so it takes no backslash or asterisk from them.
pub fn slash_lines(comment: &str) -> impl Iterator<Item = &str> {
    let (mut quoted, mut in_html) = (0_usize, 0_usize);
    Parser::new(comment).into_offset_iter().filter_map(move |(event, range)| {
        match event {
            Event::Start(Tag::BlockQuote(_) | Tag::CodeBlock(_) | Tag::Image { .. }) => quoted += 1,
            Event::End(TagEnd::BlockQuote(_) | TagEnd::CodeBlock | TagEnd::Image) => quoted -= 1,
            Event::Html(html) | Event::InlineHtml(html) => in_html = depth_after(&html, in_html),
            Event::Text(_) if quoted == 0 && in_html == 0 => {
                return line_from(comment, range.start);
            }
            _ => {}
        }
        None
    })
}

fn line_from(comment: &str, offset: usize) -> Option<&str> {
    let (before, rest) = comment.split_at(offset);
    let before = before.trim_end_matches([' ', '\t']);
    let starts_line = before.is_empty() || before.ends_with('\n');
    (starts_line && rest.starts_with('/')).then(|| rest.lines().next().unwrap_or(rest).trim_end())
}

/// A blank line ends Markdown's block of HTML, but not the element that it opened.
fn depth_after(html: &str, depth: usize) -> usize {
    html.split('<').skip(1).fold(depth, |depth, tag| {
        let name = tag.trim_start_matches('/').split(|c: char| !c.is_ascii_alphanumeric()).next();
        let quotes =
            name.is_some_and(|n| QUOTING_ELEMENTS.iter().any(|q| q.eq_ignore_ascii_case(n)));
        match (quotes, tag.starts_with('/')) {
            (false, _) => depth,
            (true, false) => depth + 1,
            (true, true) => depth.saturating_sub(1),
        }
    })
}
