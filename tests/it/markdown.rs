//! Whatever people write stays text in our Markdown.

use proofgate::internals::render::markdown::{cell_code, clip, clip_start, code, fenced, prose};
use proptest::prelude::*;
use pulldown_cmark::{Event, Options, Parser, Tag};

use crate::support::seeded;

/// The elements that the Markdown opens, and its text outside code.
fn parse(markdown: &str) -> (Vec<String>, String) {
    let mut elements = Vec::new();
    let mut text = String::new();
    for event in Parser::new_ext(markdown, Options::all()) {
        match event {
            Event::Start(Tag::CodeBlock(_)) => elements.push("CodeBlock".into()),
            Event::Start(Tag::Table(_)) => elements.push("Table".into()),
            Event::Start(tag) => elements.push(format!("{tag:?}")),
            Event::Code(_) => elements.push("Code".into()),
            Event::Text(part) => text += &part,
            Event::End(_) => {}
            other => elements.push(format!("{other:?}")),
        }
    }
    (elements, text)
}

fn hostile() -> impl Strategy<Value = String> {
    let pieces = [
        "`",
        "```",
        "~~",
        "*",
        "_",
        "|",
        "\\",
        "\n",
        "\r",
        "\0",
        " ",
        "<b>",
        "</details>",
        "<!--",
        "[a](b)",
        "![",
        "&amp;",
        "$x$",
        "@team",
        "#12",
        "https://a.example",
        "www.a.example",
        "é",
        "\u{202E}",
        "\u{1b}[31m",
        "a",
    ];
    prop::collection::vec(prop::sample::select(pieces.to_vec()), 0..12)
        .prop_map(|parts| parts.concat())
}

proptest! {
    #![proptest_config(seeded(1, 500))]

    #[test]
    fn a_name_is_one_code_span(name in hostile()) {
        prop_assert_eq!(parse(&format!("a {} b", code(&name))), (vec!["Paragraph".into(), "Code".into()], "a  b".into()));
    }

    #[test]
    fn a_row_keeps_its_cells(name in hostile(), line in hostile()) {
        let table = format!("| a | b | c |\n|---|---|---|\n| {} | x{} | end |\n", cell_code(&name), prose(&line));
        let (elements, text) = parse(&table);
        prop_assert_eq!(elements.join(" "), "Table TableHead TableCell TableCell TableCell TableRow TableCell Code TableCell TableCell");
        prop_assert!(text.ends_with("end"));
    }

    #[test]
    fn output_cannot_leave_its_fence(output in hostile()) {
        prop_assert_eq!(parse(&format!("{}\nafter", fenced(&output))).0, ["CodeBlock", "Paragraph"]);
    }

    #[test]
    fn a_line_neither_formats_nor_links_nor_mentions(line in hostile()) {
        let (elements, text) = parse(&format!("a {}", prose(&line)));
        prop_assert_eq!(elements, ["Paragraph"]);
        prop_assert!(!["@team", "#12", "://", "www."].iter().any(|live| text.contains(live)), "{}", text);
    }

    #[test]
    fn a_clipped_text_fits(text in hostile(), limit in 3..40_usize) {
        prop_assert!(clip(&text, limit).len() <= limit && clip_start(&text, limit).len() <= limit);
    }
}
