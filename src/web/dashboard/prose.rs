//! Our own Markdown as HTML.

use pulldown_cmark::{Event, Parser, Tag, TagEnd, html};

/// Escapes raw HTML and drops links and images, because the Markdown quotes other people's text
/// and a slip in that quoting must do no harm.
pub fn to_html(markdown: &str) -> String {
    let events = Parser::new(markdown).filter_map(|event| match event {
        Event::Html(text) | Event::InlineHtml(text) => Some(Event::Text(text)),
        Event::Start(Tag::Link { .. } | Tag::Image { .. })
        | Event::End(TagEnd::Link | TagEnd::Image) => None,
        other => Some(other),
    });
    let mut page = String::new();
    html::push_html(&mut page, events);
    page
}
