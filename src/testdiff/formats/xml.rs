//! Reads an XML document one record at a time, and insists that it is whole.

use std::borrow::Cow;

use quick_xml::{
    Reader, XmlVersion,
    escape::resolve_xml_entity,
    events::{BytesRef, BytesStart, Event},
};

const MAX_DEPTH: usize = 64;
const MAX_RECORD_ELEMENTS: usize = 1_000_000;
const CUT_SHORT: &str = "the XML is cut short";

pub struct XmlElement<'a> {
    tag: BytesStart<'a>,
    pub text: Cow<'a, str>,
    pub children: Vec<XmlElement<'a>>,
}

impl<'a> XmlElement<'a> {
    pub fn name(&self) -> &str {
        self.tag.name().0
    }

    pub fn tag_bytes(&self) -> usize {
        self.tag.len()
    }

    pub fn attribute(&self, name: &str) -> Option<Cow<'_, str>> {
        let mut attributes = self.tag.attributes();
        let attribute = attributes.with_checks(false).flatten().find(|it| it.key.0 == name)?;
        Some(attribute.normalized_value(XmlVersion::Implicit1_0).unwrap_or(attribute.value))
    }

    /// The attribute's value, which is empty if there is none.
    pub fn get(&self, name: &str) -> Cow<'_, str> {
        self.attribute(name).unwrap_or_default()
    }

    pub fn child(&self, name: &str) -> Option<&Self> {
        self.children.iter().find(|child| child.name() == name)
    }

    fn append(&mut self, text: Cow<'a, str>) {
        if self.text.is_empty() {
            self.text = text;
        } else {
            self.text.to_mut().push_str(&text);
        }
    }
}

fn reader(text: &str) -> Reader<&[u8]> {
    let mut reader = Reader::from_str(text);
    reader.config_mut().expand_empty_elements = true;
    reader.config_mut().allow_dangling_amp = true;
    reader
}

fn next<'a>(reader: &mut Reader<&'a [u8]>) -> Result<Event<'a>, String> {
    reader.read_event().map_err(|error| match error {
        quick_xml::Error::Syntax(_) if reader.get_ref().is_empty() => CUT_SHORT.into(),
        error => format!("{error}, at byte {}", reader.error_position()),
    })
}

pub fn root(text: &str) -> Result<String, String> {
    let mut reader = reader(text);
    loop {
        match next(&mut reader)? {
            Event::Start(tag) => return Ok(tag.name().0.into()),
            Event::Eof => return Err(CUT_SHORT.into()),
            _ => {}
        }
    }
}

pub fn is_well_formed(text: &str) -> bool {
    text.starts_with('<') && root(text).is_ok() && records(text, "", |_, _| Ok(())).is_ok()
}

/// Calls `each` with the ancestors and the whole of every element named `record`.
/// Of the ancestors, only the attributes are kept.
pub fn records<'a>(
    text: &'a str,
    record: &str,
    each: impl FnMut(&[XmlElement<'a>], &XmlElement<'a>) -> Result<(), String>,
) -> Result<(), String> {
    records_and_rest(text, record, each, |_, _| {})
}

/// Also calls `rest` at the end of every element that is in no record, with its depth and its tag.
pub fn records_and_rest<'a>(
    text: &'a str,
    record: &str,
    mut each: impl FnMut(&[XmlElement<'a>], &XmlElement<'a>) -> Result<(), String>,
    mut rest: impl FnMut(usize, &XmlElement<'a>),
) -> Result<(), String> {
    let mut reader = reader(text);
    let mut open: Vec<XmlElement<'a>> = Vec::new();
    let mut open_records = 0;
    let mut record_elements = 0;
    loop {
        let text = match next(&mut reader)? {
            Event::Start(_) if open.len() == MAX_DEPTH => {
                return Err(format!("the XML is nested more than {MAX_DEPTH} deep"));
            }
            Event::Start(_) if record_elements == MAX_RECORD_ELEMENTS => {
                return Err(format!("a test has more than {MAX_RECORD_ELEMENTS} elements"));
            }
            Event::Start(tag) => {
                record_elements = if open_records > 0 { record_elements + 1 } else { 0 };
                if let Some(error) = tag.attributes().with_checks(false).find_map(Result::err) {
                    return Err(format!(
                        "{error}, in the tag before byte {}",
                        reader.buffer_position()
                    ));
                }
                open_records += usize::from(tag.name().0 == record);
                open.push(XmlElement { tag, text: Cow::default(), children: Vec::new() });
                continue;
            }
            Event::End(_) => {
                let element = open.pop().ok_or("an end tag has no start")?;
                if element.name() == record {
                    open_records -= 1;
                    each(&open, &element)?;
                } else if open_records == 0 {
                    rest(open.len(), &element);
                } else if let Some(parent) = open.last_mut() {
                    parent.children.push(element);
                }
                continue;
            }
            Event::Eof if open.is_empty() => return Ok(()),
            Event::Eof => return Err(CUT_SHORT.into()),
            Event::Text(text) => text.into_inner(),
            Event::CData(text) => text.into_inner(),
            Event::GeneralRef(reference) => resolved(&reference),
            _ => continue,
        };
        if open_records > 0
            && let Some(element) = open.last_mut()
        {
            element.append(text);
        }
    }
}

/// Entities that a document defines for itself are never expanded.
fn resolved(reference: &BytesRef<'_>) -> Cow<'static, str> {
    match (resolve_xml_entity(reference), reference.resolve_char_ref()) {
        (Some(text), _) => text.into(),
        (_, Ok(Some(character))) => character.to_string().into(),
        _ => format!("&{};", &**reference).into(),
    }
}
