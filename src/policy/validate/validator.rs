//! What all steps of validation share: the diagnostics so far, and reading plain values.

use std::{collections::HashMap, ops::RangeInclusive, time::Duration};

use bstr::BString;
use regex::Regex;
use serde::de::IgnoredAny;
use serde_saphyr::Location;

use crate::{
    model::Pattern,
    policy::yaml::YamlListOf,
    policy::{
        Diagnostic, DiagnosticSeverity,
        diagnostic::in_file_order,
        source::YamlSource,
        yaml::{Located, YamlList, YamlShape, YamlText},
    },
};

pub struct PolicyValidator<'a> {
    pub(super) source: &'a YamlSource,
    /// The repository's files, if they are known.
    pub(super) paths: Option<&'a [BString]>,
    pub(super) diagnostics: Vec<Diagnostic>,
    /// Compiled patterns by their text: aliases repeat them, and compiling is costly.
    pub(super) patterns: HashMap<String, Pattern>,
    pub(super) pattern_bytes: usize,
    pub(super) expressions: HashMap<String, Result<Regex, String>>,
}

impl<'a> PolicyValidator<'a> {
    pub fn new(source: &'a YamlSource, paths: Option<&'a [BString]>) -> Self {
        Self {
            source,
            paths,
            diagnostics: Vec::new(),
            patterns: HashMap::new(),
            pattern_bytes: 0,
            expressions: HashMap::new(),
        }
    }

    pub(super) fn error(&mut self, at: Location, message: impl AsRef<str>) -> &mut Diagnostic {
        let error = self.source.diagnostic(DiagnosticSeverity::Error, at, message.as_ref());
        self.diagnostics.push_mut(error)
    }

    pub(super) fn warn(&mut self, at: Location, message: impl AsRef<str>) -> &mut Diagnostic {
        let warning = self.source.diagnostic(DiagnosticSeverity::Warning, at, message.as_ref());
        self.diagnostics.push_mut(warning)
    }

    pub fn report(&self, severity: DiagnosticSeverity) -> Vec<Diagnostic> {
        in_file_order(self.diagnostics.iter().filter(|found| found.severity == severity))
    }

    /// The items of a list that may be empty or left out.
    pub(super) fn optional_items(&mut self, list: &Option<YamlList>) -> Vec<YamlText> {
        list.as_ref().map_or_else(Vec::new, |list| self.items(list))
    }

    fn items<M>(&mut self, list: &YamlListOf<M>) -> Vec<YamlText> {
        if let YamlShape::List(items) = &list.value {
            return items.iter().filter_map(|item| self.item(item)).collect();
        }
        let only = self.source.scalar(list);
        if only.is_none() {
            self.error(list.at, "expected a value or a list here")
                .hint("write one, as in `[a, b]`, or remove the key");
        }
        Vec::from_iter(only)
    }

    fn item<M>(&mut self, item: &Located<YamlShape<IgnoredAny, M>>) -> Option<YamlText> {
        let text = self.source.scalar(item);
        if text.is_none() {
            self.error(item.at, "expected a single value here")
                .hint("put it in single quotes if it holds `: ` or starts with `[`, `{` or `#`");
        }
        text
    }

    pub(super) fn nonempty_items<M>(&mut self, list: &YamlListOf<M>) -> Vec<YamlText> {
        if matches!(&list.value, YamlShape::List(items) if items.is_empty()) {
            self.error(list.at, "the list is empty").hint("add to it, or remove the key");
        }
        self.items(list)
    }

    /// A key that is `true`, `false` or a map such as `example`. After an error it is off.
    pub(super) fn switch<'r, M>(
        &mut self,
        key: &str,
        node: &'r Located<YamlShape<IgnoredAny, M>>,
        example: &str,
    ) -> Switch<&'r M> {
        let word = self.source.scalar(node).map(|word| word.to_ascii_lowercase());
        match (&node.value, word.as_deref()) {
            (YamlShape::Map(fields), _) => Switch::With(fields),
            (_, Some("true")) => Switch::On,
            (_, Some("false")) => Switch::Off,
            _ => {
                self.error(node.at, format!("`{key}` is `true`, `false` or `{example}`"));
                Switch::Off
            }
        }
    }

    pub(super) fn number(
        &mut self,
        key: &str,
        number: &Located<u32>,
        range: RangeInclusive<u32>,
    ) -> u32 {
        if !range.contains(number) {
            let (least, most) = range.into_inner();
            self.error(number.at, format!("`{key}` is between {least} and {most}"));
        }
        number.value
    }

    pub(super) fn duration(&mut self, text: &YamlText, most: Duration) -> Duration {
        let duration = humantime::parse_duration(text);
        match duration {
            Ok(duration) if (Duration::from_secs(1)..=most).contains(&duration) => {}
            Ok(_) => {
                let hours = most.as_secs() / 3600;
                self.error(text.at, format!("`{text}` is not between 1s and {hours}h"));
            }
            Err(_) => self
                .error(text.at, format!("`{text}` is not a duration"))
                .hint("write a number and its unit, such as `90m`, `2h` or `1h 30m`"),
        }
        duration.unwrap_or(most)
    }
}

pub(super) enum Switch<Fields> {
    Off,
    On,
    With(Fields),
}
