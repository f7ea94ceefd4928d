//! Our own Markdown as HTML.

use pulldown_cmark::{Event, Parser, Tag, TagEnd, html};

/// It quotes other people's text, so even a slip in that quoting gives no markup, link or image.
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
