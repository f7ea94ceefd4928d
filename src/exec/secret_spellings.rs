//! The forms in which a secret turns up in a log or a report.

use std::collections::BTreeSet;

use base64::{Engine as _, prelude::BASE64_STANDARD_NO_PAD};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use quick_xml::escape;

use crate::model::json;

const ESCAPED_IN_ADDRESSES: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// A shorter piece of Base64 would be found by chance.
const MIN_BASE64_BYTES: usize = 10;

pub fn spellings(value: &str) -> BTreeSet<Vec<u8>> {
    let in_an_address = utf8_percent_encode(value, ESCAPED_IN_ADDRESSES).to_string();
    let printed =
        [value.into(), in_an_address].into_iter().chain(as_quoted(value)).chain(in_base64(value));
    let mut all: BTreeSet<Vec<u8>> =
        printed.flat_map(|text| in_reports(&text)).map(Into::into).collect();
    all.insert(value.encode_utf16().flat_map(u16::to_le_bytes).collect());
    all
}

/// The value as a trace, `export -p`, `printf %q`, `repr` and a trace without a locale show it.
fn as_quoted(value: &str) -> [String; 5] {
    let escaped = |special: &str| {
        let escape = |c: char| if special.contains(c) { format!("\\{c}") } else { c.into() };
        value.chars().map(escape).collect::<String>()
    };
    let in_octal =
        |byte: u8| if byte.is_ascii() { char::from(byte).into() } else { format!("\\{byte:o}") };
    [
        value.replace('\'', r"'\''"),
        escaped(r#"\"$`"#),
        escaped(r##" !"$&'()*,;<>?[\]^`{|}"##),
        escaped(r"\'"),
        escaped(r"\'").bytes().map(in_octal).collect(),
    ]
}

/// The text as it is, and as the writers of JSON and XML escape it.
fn in_reports(text: &str) -> [String; 8] {
    let quoted = json::compact(&text);
    let in_json = quoted[1..quoted.len() - 1].to_owned();
    let as_ascii = |unit: u16| match u8::try_from(unit) {
        Ok(byte) if byte.is_ascii() => char::from(byte).to_string(),
        _ => format!("\\u{unit:04x}"),
    };
    let in_xml_text = escape::partial_escape(text).into_owned();
    [
        text.into(),
        in_json.encode_utf16().map(as_ascii).collect(),
        in_json.replace('/', r"\/"),
        in_json,
        escape::escape(text).into(),
        in_xml_text.replace('"', "&quot;"),
        in_xml_text.replace('"', "&#34;").replace('\'', "&#39;"),
        in_xml_text,
    ]
}

/// The characters that depend on the value alone, at each of the three places where it can start,
/// as after the user's name in an `Authorization` header.
fn in_base64(value: &str) -> impl Iterator<Item = String> {
    let shifted = (0..3).map(move |shift| {
        let bytes = [&[0; 2][..shift], value.as_bytes()].concat();
        let encoded = BASE64_STANDARD_NO_PAD.encode(&bytes);
        encoded[(shift * 8).div_ceil(6)..bytes.len() * 8 / 6].to_owned()
    });
    shifted.filter(|encoded| encoded.len() >= MIN_BASE64_BYTES)
}
