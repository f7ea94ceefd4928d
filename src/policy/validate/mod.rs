//! From the raw policy to a valid one. Each step records its errors and carries on with a stand-in,
//! so that one pass finds them all; a policy with any error is thrown away.

mod check;
mod inputs;
mod kind;
mod matrix;
mod names;
mod order;
mod patterns;
mod runner;
mod templates;
mod triggers;
mod work;

use std::{
    collections::{BTreeMap, HashMap},
    ops::RangeInclusive,
    time::Duration,
};

use bstr::BString;
use regex::Regex;
use serde::{Deserialize, de::IgnoredAny};
use serde_saphyr::Location;
pub use triggers::EVENTS;

use super::{
    Diagnostic, DiagnosticSeverity, InvalidPolicy, ParsedPolicy, Policy, RepoRole,
    limits::{MAX_CHECKS, MAX_DIAGNOSTICS},
    raw,
    source::YamlSource,
    yaml::{Located, YamlList, YamlShape, YamlText},
};
use crate::model::{Pattern, PatternUse, Patterns};

pub const VERSION: u32 = 1;

/// Comes before all else, as a later version's keys would only be reported as unknown.
pub fn version(source: &YamlSource) -> Result<(), Diagnostic> {
    #[derive(Deserialize)]
    struct Versioned {
        version: Option<YamlText>,
    }
    let top: Located<YamlShape<IgnoredAny, Versioned>> = source.read()?;
    let start = format!("start the file with `version: {VERSION}`");
    let (at, message, hint) = match &top.value {
        YamlShape::Map(Versioned { version: Some(found) })
            if found.value == VERSION.to_string() =>
        {
            return Ok(());
        }
        YamlShape::Map(Versioned { version: Some(found) }) => (
            found.at,
            format!("unknown version `{found}`"),
            format!("this release of Proofgate reads `version: {VERSION}`"),
        ),
        YamlShape::Map(_) => (top.at, "`version` is missing".into(), start),
        YamlShape::Empty => (Location::UNKNOWN, "the policy is empty".into(), start),
        _ => (top.at, "a policy is made of keys such as `version` and `checks`".into(), start),
    };
    let mut error = source.diagnostic(DiagnosticSeverity::Error, at, &message);
    error.hint(hint);
    Err(error)
}

pub fn policy(
    raw: &raw::RawPolicy,
    source: &YamlSource,
    paths: Option<&[BString]>,
) -> Result<ParsedPolicy, InvalidPolicy> {
    let mut validator = Validator {
        source,
        paths,
        diagnostics: Vec::new(),
        patterns: HashMap::new(),
        pattern_bytes: 0,
        expressions: HashMap::new(),
    };
    let policy = validator.policy(raw);
    let errors = validator.found(DiagnosticSeverity::Error);
    match errors.is_empty() {
        true => Ok(ParsedPolicy { policy, warnings: validator.found(DiagnosticSeverity::Warning) }),
        false => Err(InvalidPolicy { errors }),
    }
}

struct Validator<'a> {
    source: &'a YamlSource,
    paths: Option<&'a [BString]>,
    diagnostics: Vec<Diagnostic>,
    /// Aliases repeat patterns, and compiling one is the costly part of validation.
    patterns: HashMap<String, Pattern>,
    pattern_bytes: usize,
    expressions: HashMap<String, Result<Regex, String>>,
}

impl Validator<'_> {
    fn policy(&mut self, raw: &raw::RawPolicy) -> Policy {
        let flags = self.flags(raw);
        let on = self.default_triggers(raw.on.as_ref());
        let runners = self.runners(&raw.runners);
        let written = &raw.checks.value.0;
        if written.is_empty() {
            self.error(raw.checks.at, "the policy has no checks")
                .hint("add one: an id, and under it `runner` and `run`");
        }
        if let Some((id, _)) = written.get(MAX_CHECKS) {
            self.error(id.at, format!("a policy has at most {MAX_CHECKS} checks"));
        }
        let shared = check::PolicyDefaults { policy: raw, on: &on, runners: &runners };
        let written = &written[..written.len().min(MAX_CHECKS)];
        let checks: Vec<_> = written.iter().map(|(id, raw)| self.check(id, raw, &shared)).collect();
        self.check_run_names(written, &checks);
        let checks = self.in_order(written, checks);
        Policy { checks, flags, override_needs: raw.override_needs.unwrap_or(RepoRole::Admin) }
    }

    fn flags(&mut self, raw: &raw::RawPolicy) -> BTreeMap<String, Patterns> {
        self.variable_names("flag", raw.flags.keys());
        let flags = raw.flags.0.iter();
        flags
            .map(|(name, list)| (name.value.clone(), self.patterns(list, PatternUse::Paths)))
            .collect()
    }

    fn error(&mut self, at: Location, message: impl AsRef<str>) -> &mut Diagnostic {
        self.diagnostics.push_mut(self.source.diagnostic(
            DiagnosticSeverity::Error,
            at,
            message.as_ref(),
        ))
    }

    fn warn(&mut self, at: Location, message: impl AsRef<str>) -> &mut Diagnostic {
        self.diagnostics.push_mut(self.source.diagnostic(
            DiagnosticSeverity::Warning,
            at,
            message.as_ref(),
        ))
    }

    /// In the file's order. An anchor's fault is found once for each alias, and reported once.
    fn found(&self, severity: DiagnosticSeverity) -> Vec<Diagnostic> {
        let mut found: Vec<_> =
            self.diagnostics.iter().filter(|d| d.severity == severity).collect();
        found.sort_by_key(|d| (d.line, d.column, &d.message));
        found.dedup();
        found.into_iter().take(MAX_DIAGNOSTICS).cloned().collect()
    }

    /// The items of a list that may be empty.
    fn items(&mut self, list: &YamlList) -> Vec<YamlText> {
        match (&list.value, self.source.scalar(list)) {
            (YamlShape::List(items), _) => {
                items.iter().filter_map(|item| self.item(item)).collect()
            }
            (_, Some(only)) => vec![only],
            _ => {
                self.error(list.at, "expected a value or a list here")
                    .hint("write one, as in `[a, b]`, or remove the key");
                Vec::new()
            }
        }
    }

    fn item(&mut self, item: &Located<YamlShape<IgnoredAny, IgnoredAny>>) -> Option<YamlText> {
        let text = self.source.scalar(item);
        if text.is_none() {
            self.error(item.at, "expected a single value here")
                .hint("put it in single quotes if it holds `: ` or starts with `[`, `{` or `#`");
        }
        text
    }

    fn some_items(&mut self, list: &YamlList) -> Vec<YamlText> {
        if matches!(&list.value, YamlShape::List(items) if items.is_empty()) {
            self.error(list.at, "the list is empty").hint("add to it, or remove the key");
        }
        self.items(list)
    }

    fn number(&mut self, key: &str, number: &Located<u32>, range: RangeInclusive<u32>) -> u32 {
        if !range.contains(number) {
            let (least, most) = range.into_inner();
            self.error(number.at, format!("`{key}` is between {least} and {most}"));
        }
        number.value
    }

    fn duration(&mut self, text: &YamlText, most: Duration) -> Duration {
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
