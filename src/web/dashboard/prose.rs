//! Our own Markdown as HTML.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd, html};

/// Escapes raw HTML and drops links and images, because the Markdown quotes other people's text
/// and a slip in that quoting must do no harm.
pub fn to_html(markdown: &str) -> String {
    html_of(Parser::new(markdown))
}

/// For a page that has a better table of its own.
pub fn without_tables(markdown: &str) -> String {
    let mut is_in_table = false;
    html_of(Parser::new_ext(markdown, Options::ENABLE_TABLES).filter(|event| {
        is_in_table |= matches!(event, Event::Start(Tag::Table(_)));
        let is_kept = !is_in_table;
        is_in_table &= !matches!(event, Event::End(TagEnd::Table));
        is_kept
    }))
}

fn html_of<'a>(events: impl Iterator<Item = Event<'a>>) -> String {
    let events = events.filter_map(|event| match event {
        Event::Html(text) | Event::InlineHtml(text) => Some(Event::Text(text)),
        Event::Start(Tag::Link { .. } | Tag::Image { .. })
        | Event::End(TagEnd::Link | TagEnd::Image) => None,
        other => Some(other),
    });
    let mut page = String::new();
    html::push_html(&mut page, events);
    page
}
