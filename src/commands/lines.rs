//! The lines of a comment that are its author's own words, not a quotation or a code sample.

use pulldown_cmark::{Event, Parser, Tag, TagEnd};

const QUOTING_ELEMENTS: [&str; 4] = ["blockquote", "code", "pre", "q"];

/// The source of each line of prose that starts with `/`. Markdown only decides which lines those
/// are: they keep their backslashes and asterisks.
pub fn slash_lines(comment: &str) -> impl Iterator<Item = &str> {
    let mut quote_depth = 0_usize;
    let mut html_depth = 0;
    Parser::new(comment).into_offset_iter().filter_map(move |(event, range)| {
        match event {
            Event::Start(Tag::BlockQuote(_) | Tag::CodeBlock(_) | Tag::Image { .. }) => {
                quote_depth += 1
            }
            Event::End(TagEnd::BlockQuote(_) | TagEnd::CodeBlock | TagEnd::Image) => {
                quote_depth -= 1
            }
            Event::Html(html) | Event::InlineHtml(html) => {
                html_depth = depth_after(&html, html_depth)
            }
            Event::Text(_) if quote_depth == 0 && html_depth == 0 => {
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

/// How many quoting elements are open after `html`. A blank line ends Markdown's block of HTML, but
/// not the element that the block opened.
fn depth_after(html: &str, mut depth: usize) -> usize {
    for tag in html.split('<').skip(1).filter(|tag| is_quoting(tag)) {
        depth = if tag.starts_with('/') { depth.saturating_sub(1) } else { depth + 1 };
    }
    depth
}

fn is_quoting(tag: &str) -> bool {
    let name = tag.trim_start_matches('/').split(|c: char| !c.is_ascii_alphanumeric()).next();
    name.is_some_and(|name| QUOTING_ELEMENTS.iter().any(|known| known.eq_ignore_ascii_case(name)))
}
