//! A YAML file's text, and the reader's errors in an author's words.

use serde::de::DeserializeOwned;
use serde_saphyr::{Error, Location, NonFiniteFloatPolicy, budget::BudgetBreach};

use super::{
    Diagnostic, DiagnosticSeverity,
    diagnostic::{shortened, suggest},
    limits::{MAX_DEPTH, MAX_EXPANDED_BYTES, MAX_NODES, MAX_POLICY_BYTES},
    yaml::{Located, YamlShape, YamlText},
};

#[derive(Debug, Default)]
pub struct YamlSource {
    text: String,
    line_starts: Vec<usize>,
}

impl YamlSource {
    pub fn decode(bytes: &[u8]) -> Result<Self, Diagnostic> {
        if bytes.len() > MAX_POLICY_BYTES {
            let message = format!("the file is larger than {} KiB", MAX_POLICY_BYTES / 1024);
            return Err(Self::default().at(DiagnosticSeverity::Error, 1, 1, &message));
        }
        let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        let breaks = text.match_indices('\n').map(|(offset, _)| offset + 1);
        let source = Self { line_starts: [0].into_iter().chain(breaks).collect(), text };
        let is_damage = |c| c == '\0' || malformed && c == char::REPLACEMENT_CHARACTER;
        let damage = source.text.lines().zip(1..).find_map(|(text, line)| {
            text.chars().position(is_damage).map(|index| (line, index as u64 + 1))
        });
        let Some((line, column)) = damage else { return Ok(source) };
        let mut error =
            source.at(DiagnosticSeverity::Error, line, column, "the file is not UTF-8 text");
        error.hint("save it with the encoding UTF-8");
        Err(error)
    }

    pub fn read<T: DeserializeOwned>(&self) -> Result<T, Diagnostic> {
        let options = serde_saphyr::options! {
            with_snippet: false,
            reject_unsupported_tags: true,
            non_finite_float_policy: NonFiniteFloatPolicy::PassThrough,
            budget: serde_saphyr::budget! {
                max_depth: MAX_DEPTH,
                max_nodes: MAX_NODES,
                max_total_scalar_bytes: MAX_EXPANDED_BYTES,
                enforce_alias_anchor_ratio: false,
            },
        };
        serde_saphyr::from_str_with_options(&self.text, options).map_err(|e| self.explain(&e))
    }

    /// The value's text as it was typed, if it is a scalar.
    pub fn scalar<L, M>(&self, node: &Located<YamlShape<L, M>>) -> Option<YamlText> {
        let value = match &node.value {
            YamlShape::Word(word) => word.clone(),
            YamlShape::Literal => {
                let span = node.at.span();
                let start = usize::try_from(span.byte_offset()?).ok()?;
                self.text.get(start..)?.get(..usize::try_from(span.byte_len()?).ok()?)?.into()
            }
            YamlShape::Empty | YamlShape::List(_) | YamlShape::Map(_) => return None,
        };
        Some(YamlText { value, at: node.at })
    }

    pub fn diagnostic(
        &self,
        severity: DiagnosticSeverity,
        at: Location,
        message: &str,
    ) -> Diagnostic {
        self.at(severity, at.line(), at.column(), message)
    }

    fn at(
        &self,
        severity: DiagnosticSeverity,
        line: u64,
        column: u64,
        message: &str,
    ) -> Diagnostic {
        let from_one = |number: u64| u32::try_from(number.max(1)).unwrap_or(u32::MAX);
        let line = from_one(line);
        Diagnostic {
            severity,
            line,
            column: from_one(column),
            message: shortened(message),
            hint: None,
            source_line: shortened(self.line(line as usize)),
        }
    }

    fn line(&self, number: usize) -> &str {
        let Some(&start) = self.line_starts.get(number - 1) else { return "" };
        let end = self.line_starts.get(number).map_or(self.text.len(), |next| next - 1);
        &self.text[start..end]
    }

    fn explain(&self, error: &Error) -> Diagnostic {
        // No-break spaces cause an error on another line, where nothing looks wrong.
        let is_pasted = |line: &str| {
            line.trim_start_matches([' ', '-']).starts_with('\u{a0}') || line.contains(":\u{a0}")
        };
        if let Some(index) = self.text.lines().position(is_pasted) {
            let message = "the line has no-break spaces, which YAML does not take for spaces";
            let mut diagnostic = self.at(DiagnosticSeverity::Error, index as u64 + 1, 1, message);
            diagnostic.hint("replace them with plain spaces; they come from copying a web page");
            return diagnostic;
        }
        let cause = error.original_error();
        let at = cause.location().or(error.location()).unwrap_or(Location::UNKNOWN);
        let line = self.line(at.line().max(1) as usize);
        let (message, hint) = describe(cause, line);
        let mut diagnostic = self.diagnostic(DiagnosticSeverity::Error, at, &message);
        if let Some(hint) = hint {
            diagnostic.hint(hint);
        }
        diagnostic
    }
}

fn describe(error: &Error, line: &str) -> (String, Option<String>) {
    let plain = |message: &str, hint: &str| (message.to_owned(), Some(hint.to_owned()));
    let too_deep = || (format!("the file is nested more than {MAX_DEPTH} levels deep"), None);
    match error {
        Error::SerdeUnknownField { field, expected, .. } => {
            let hint = actions_equivalent(field, expected)
                .unwrap_or_else(|| suggest(field, expected.iter().copied()));
            (format!("unknown key `{field}`"), Some(hint))
        }
        Error::SerdeUnknownVariant { variant, expected, .. } => {
            (format!("unknown value `{variant}`"), Some(suggest(variant, expected.iter().copied())))
        }
        Error::SerdeMissingField { field, .. } => (format!("`{field}` is missing"), None),
        Error::DuplicateMappingKey { key, .. } => plain(
            &format!("the key `{}` appears twice", key.as_deref().unwrap_or_default()),
            "keep one of the two, or rename it",
        ),
        Error::NullIntoString { .. } => {
            plain("a value is missing", "write one, or `''` for empty text")
        }
        Error::InvalidScalar { ty: "boolean", .. } => {
            plain("expected a boolean", "write `true` or `false`, without quotes")
        }
        Error::InvalidScalar { .. } => ("expected a whole number, 0 or more".into(), None),
        Error::Unexpected { expected, .. } => {
            let wanted = match *expected {
                kind if kind.contains("mapping") => "keys with values",
                kind if kind.contains("sequence") => "a list",
                _ => "a single value",
            };
            (format!("expected {wanted} here"), syntax_hint(line))
        }
        Error::SerdeInvalidType { expected, .. } => {
            (format!("expected {expected} here"), syntax_hint(line))
        }
        Error::UnsupportedTag { .. } => plain(
            "YAML reads a leading `!` as a tag",
            "put the value in single quotes, as in `'!docs/**'`",
        ),
        Error::UnknownAnchor { .. } => plain(
            "YAML reads a leading `*` as an alias, and no such anchor comes before it",
            "put a pattern in single quotes, as in `'*.md'`",
        ),
        Error::MultipleDocuments { .. } => {
            plain("the file holds more than one YAML document", "remove the `---` between them")
        }
        Error::Budget { breach: BudgetBreach::Depth { .. }, .. } => too_deep(),
        Error::ExternalMessage { msg, .. } if msg.contains("recursion limit") => too_deep(),
        Error::Budget { .. } | Error::AliasReplayLimitExceeded { .. } => {
            let size = MAX_EXPANDED_BYTES / (1024 * 1024);
            let limits = format!("{MAX_NODES} values or {size} MiB");
            (format!("with its aliases expanded, the file exceeds {limits}"), None)
        }
        other => {
            let rendered = other.render_with_formatter(&serde_saphyr::UserMessageFormatter);
            let cause = rendered.rsplit_once(" at line ").map_or(&*rendered, |(cause, _)| cause);
            (format!("invalid YAML: {cause}"), syntax_hint(line))
        }
    }
}

/// What to write for a key that was pasted from a workflow file.
pub fn actions_equivalent(key: &str, expected: &[&str]) -> Option<String> {
    let (instead, how) = match key {
        "jobs" => ("checks", ""),
        "runs-on" => ("runner", ", naming an entry under `runners`"),
        "steps" | "script" => ("run", ", or `workflow` to dispatch a workflow of your own"),
        "timeout-minutes" => ("timeout", ", as in `timeout: 90m`"),
        "strategy" => ("matrix", " directly under the check"),
        "workflow_dispatch" => ("manual", ""),
        "issue_comment" => ("command", ""),

        "paths" | "paths-ignore" if expected.contains(&"branches") => {
            return Some(format!("move `{key}` to the check, beside `run` or `workflow`"));
        }
        _ => return None,
    };
    expected.contains(&instead).then(|| format!("write `{instead}`{how}"))
}

/// The usual reasons why a line is not the YAML that its author meant.
fn syntax_hint(line: &str) -> Option<String> {
    let indent = &line[..line.len() - line.trim_start().len()];
    let hint = if ["<<<<<<<", "=======", ">>>>>>>"].iter().any(|mark| line.starts_with(mark)) {
        "resolve the merge conflict"
    } else if line.starts_with("```") {
        "remove Markdown's fence from around the policy"
    } else if indent.contains('\t') {
        "indent with spaces, not tabs"
    } else if line.contains('\u{a0}') {
        "replace the no-break spaces on this line with plain ones"
    } else if line.contains("${{") {
        "inside `[ ]` or `{ }`, put a value with `${{ }}` in single quotes"
    } else if ["- *", ": *", "[*", "- !", ": !", "[!"].iter().any(|start| line.contains(start)) {
        "put a value that starts with `*` or `!` in single quotes"
    } else if line.matches(": ").count() > 1 && !line.contains('{') {
        "put a value that holds `: ` in single quotes"
    } else {
        return None;
    };
    Some(hint.into())
}
