//! Markdown in which other people's text stays text, and which fits a budget of bytes.

use itertools::Itertools as _;
use quick_xml::escape::partial_escape;

pub use crate::model::text::{GITHUB_LIMIT, TITLE_LIMIT, clip, clip_start};

/// Sets someone else's text apart: [`code`] in Markdown, [`one_line`] in plain text.
pub type QuoteFn = fn(&str) -> String;

/// A name on one line, as a code span: nothing in it links, mentions or formats.
pub fn code(text: &str) -> String {
    let line = one_line(text);
    let ticks = "`".repeat(longest_tick_run(&line) + 1);
    let padded = line.is_empty() || line.starts_with(['`', ' ']) || line.ends_with(['`', ' ']);
    let pad = if padded { " " } else { "" };
    format!("{ticks}{pad}{line}{pad}{ticks}")
}

/// As [`code`], for a table's cell, which a bare `|` would end even inside a code span.
pub fn cell_code(text: &str) -> String {
    code(text).replace('|', "\\|")
}

/// As [`code`], for the inside of an HTML element such as `<summary>`.
pub fn html_code(text: &str) -> String {
    format!("<code>{}</code>", partial_escape(one_line(text)))
}

/// Output of any shape, in a fence that it cannot close. Ends with a newline.
pub fn fenced(text: &str) -> String {
    let plain: String =
        without_escapes(text).chars().filter(|&c| c == '\n' || !is_invisible(c)).collect();
    let fence = "`".repeat((longest_tick_run(&plain) + 1).max(3));
    format!("{fence}text\n{}\n{fence}\n", plain.trim_end_matches('\n'))
}

/// A program's output without its colours. The stripper would drop tabs too, so they become spaces.
pub fn without_escapes(output: &str) -> String {
    strip_ansi_escapes::strip_str(output.replace('\t', "    "))
}

/// A folded section. `summary` is HTML and `body` is Markdown.
pub fn details(summary: &str, body: &str) -> String {
    format!("<details><summary>{summary}</summary>\n\n{}\n\n</details>\n", body.trim_end())
}

/// Text for a title or a terminal's line: control characters become visible escapes.
pub fn one_line(text: &str) -> String {
    let mut line = String::with_capacity(text.len());
    for c in text.chars() {
        if is_invisible(c) {
            line.extend(c.escape_default());
        } else {
            line.push(c);
        }
    }
    line
}

/// `1 file`, `3,100 files`.
pub fn count(n: usize, noun: &str) -> String {
    format!("{} {noun}{}", thousands(n), if n == 1 { "" } else { "s" })
}

pub fn thousands(n: usize) -> String {
    match n / 1000 {
        0 => n.to_string(),
        rest => format!("{},{:03}", thousands(rest), n % 1000),
    }
}

/// Control characters, and those that reorder the text around them.
fn is_invisible(c: char) -> bool {
    c.is_control() || matches!(c, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
}

fn longest_tick_run(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}

/// A document that takes whole blocks while they fit, so that a cut never breaks a fence or a row.
#[derive(Debug)]
pub struct BoundedDocument {
    text: String,
    limit: usize,
}

impl BoundedDocument {
    pub fn new(limit: usize) -> Self {
        Self { text: String::new(), limit }
    }

    pub fn left(&self) -> usize {
        self.limit - self.text.len()
    }

    /// Adds the block if it fits, and says whether it did.
    pub fn push(&mut self, block: &str) -> bool {
        self.push_keeping(block, 0)
    }

    /// Adds the block if `reserve` bytes are still left after it.
    pub fn push_keeping(&mut self, block: &str, reserve: usize) -> bool {
        let fits = block.len() + reserve <= self.left();
        if fits {
            self.text.push_str(block);
        }
        fits
    }

    pub fn finish(self) -> String {
        self.text
    }
}

/// A plain line that may quote other people's text, such as a headline, as running text.
pub fn prose(line: &str) -> String {
    let mut escaped = String::with_capacity(line.len());
    for c in one_line(line).chars() {
        if "\\`*_[]<>|~&$".contains(c) {
            escaped.push('\\');
        }
        escaped.push(c);
        // GitHub finds mentions, references and addresses after it has undone backslashes.
        if matches!(c, '@' | '#') || escaped.ends_with(":/") || escaped.ends_with("www.") {
            escaped.insert(escaped.len() - usize::from(c == '.'), '\u{2060}');
        }
    }
    escaped
}

/// Names as code spans: the first few, and how many more there are.
pub fn names<'a>(names: impl ExactSizeIterator<Item = &'a String>) -> String {
    const SHOWN: usize = 12;
    let more = names.len().saturating_sub(SHOWN);
    let shown = names.take(SHOWN).map(|name| code(&clip(name, 200))).join(", ");
    if more == 0 { shown } else { format!("{shown} and {} more", thousands(more)) }
}

/// Blocks with one empty line between them. Empty ones are left out.
pub fn join(blocks: &[String]) -> String {
    let mut blocks =
        blocks.iter().map(|block| block.trim_matches('\n')).filter(|block| !block.is_empty());
    blocks.join("\n\n") + "\n"
}
