//! Reading `${{ name }}`, against the names that a check defines.

use std::collections::BTreeSet;

use super::PolicyValidator;
use crate::policy::{
    MatrixCell, TemplatePiece, TextTemplate, as_variable,
    diagnostic::suggest,
    raw::{RawCheck, RawPolicy},
    yaml::YamlText,
};

const FIXED: [(&str, TemplatePiece); 5] = [
    ("id", TemplatePiece::Id),
    ("pr", TemplatePiece::Pr),
    ("head.sha", TemplatePiece::HeadSha),
    ("base.sha", TemplatePiece::BaseSha),
    ("base.ref", TemplatePiece::BaseRef),
];

/// The names that one check's templates may use.
pub struct TemplateScope<'a> {
    pub check: &'a YamlText,
    inputs: BTreeSet<&'a str>,
    flags: BTreeSet<&'a str>,
    pub cells: &'a [MatrixCell],
    /// The check is a benchmark on a team's own workflow.
    has_series: bool,
}

impl<'a> TemplateScope<'a> {
    pub fn new(
        id: &'a YamlText,
        raw: &'a RawCheck,
        cells: &'a [MatrixCell],
        top: &'a RawPolicy,
    ) -> Self {
        let inputs = raw.inputs.names().collect();
        let flags = top.flags.names().collect();
        Self {
            check: id,
            inputs,
            flags,
            cells,
            has_series: raw.workflow.is_some() && raw.benchmark.is_some(),
        }
    }

    fn piece(&self, name: &str) -> Option<TemplatePiece> {
        let in_every_cell = |key: &str| self.cells.iter().all(|cell| cell.contains_key(key));
        match name.split_once('.') {
            Some(("inputs", key)) if self.inputs.contains(key) => {
                Some(TemplatePiece::Input(key.into()))
            }
            Some(("flags", key)) if self.flags.contains(key) => {
                Some(TemplatePiece::Flag(key.into()))
            }
            Some(("matrix", key)) if in_every_cell(key) => Some(TemplatePiece::Matrix(key.into())),
            None if name == "open-series" && self.has_series => Some(TemplatePiece::OpenSeries),
            _ => FIXED.into_iter().find(|(fixed, _)| *fixed == name).map(|(_, piece)| piece),
        }
    }

    fn hint(&self, name: &str) -> String {
        if let Some(key) = name.strip_prefix("matrix.")
            && self.cells.iter().any(|cell| cell.contains_key(key))
        {
            return format!("give `{key}` a value in every cell of the matrix");
        }
        if name.starts_with("secrets.") {
            return "a policy has no secrets; use them in a workflow of your own".into();
        }
        if name.contains([' ', '(', '|', '&', '=', '!']) {
            return "`${{ }}` holds one name; there are no expressions".into();
        }
        let axes = self.cells.iter().take(1).flat_map(MatrixCell::keys);
        let names: Vec<String> = (FIXED.iter().map(|(name, _)| (*name).to_owned()))
            .chain(self.inputs.iter().map(|key| format!("inputs.{key}")))
            .chain(axes.map(|key| format!("matrix.{key}")))
            .chain(self.flags.iter().map(|key| format!("flags.{key}")))
            .collect();
        suggest(name, names.iter().map(String::as_str))
    }
}

impl PolicyValidator<'_> {
    pub(super) fn template(&mut self, text: &YamlText, scope: &TemplateScope<'_>) -> TextTemplate {
        let mut parts = text.split("${{");
        let mut pieces =
            Vec::from_iter(parts.next().map(|start| TemplatePiece::Text(start.into())));
        for part in parts {
            let Some((name, after)) = part.split_once("}}") else {
                self.error(text.at, "`${{` is never closed").hint("end the name with `}}`");
                break;
            };
            let name = name.trim();
            let Some(piece) = scope.piece(name) else {
                let message = format!("check `{}` has no `{name}` to fill in", scope.check);
                self.error(text.at, message).hint(scope.hint(name));
                break;
            };
            pieces.extend([piece, TemplatePiece::Text(after.into())]);
        }
        pieces.retain(|piece| !matches!(piece, TemplatePiece::Text(text) if text.is_empty()));
        TextTemplate(pieces)
    }

    /// A script is never a template, so that a comment's text never becomes shell.
    pub(super) fn script(&mut self, key: &str, text: &YamlText) -> String {
        if text.trim().is_empty() {
            self.error(text.at, format!("`{key}` is empty"));
        }
        if let Some((_, rest)) = text.split_once("${{") {
            let name = rest.split("}}").next().unwrap_or(rest).trim();
            let hint = match variable_for(name) {
                Some(variable) => format!("write `\"$PROOFGATE_{variable}\"`"),
                None => "set a variable under `env`, and use that".into(),
            };
            self.error(text.at, format!("`${{{{ }}}}` is not allowed in `{key}`")).hint(hint);
        }
        text.value.clone()
    }
}

fn variable_for(name: &str) -> Option<String> {
    let variable = match name.split_once('.') {
        Some(("inputs", key)) => format!("input_{key}"),
        Some(("flags", key)) => format!("flag_{key}"),
        Some(("matrix", _) | ("head" | "base", "sha")) => name.into(),
        None if name == "pr" => name.into(),
        _ => return None,
    };
    Some(as_variable(&variable))
}
