//! `${{ name }}`: plain substitution, with no expression language.

use std::collections::BTreeMap;

use super::MatrixCell;
use crate::model::{Branch, PrNumber, Sha};

/// Text with names to fill in. Validation has made sure that its check defines each of them.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TextTemplate(pub(super) Vec<TemplatePiece>);

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum TemplatePiece {
    Text(String),
    Id,
    Pr,
    HeadSha,
    BaseSha,
    BaseRef,
    /// The series that a benchmark's next round must measure.
    OpenSeries,
    Input(String),
    Matrix(String),
    Flag(String),
}

pub type InputValues = BTreeMap<String, String>;

/// A name as part of an environment variable: in capitals, with `_` for all but letters and digits.
pub fn as_variable(name: &str) -> String {
    name.to_ascii_uppercase().replace(|c: char| !c.is_ascii_alphanumeric(), "_")
}

/// What a template's names stand for. A name that does not apply to the event is empty text.
#[derive(Debug, Clone, Copy)]
pub struct TemplateValues<'a> {
    pub id: &'a str,
    pub pr: Option<PrNumber>,
    pub head: Option<&'a Sha>,
    pub base: Option<&'a Sha>,
    pub base_ref: Option<&'a Branch>,
    pub inputs: &'a InputValues,
    pub matrix: &'a MatrixCell,
    pub flags: &'a BTreeMap<String, bool>,
}

impl TextTemplate {
    pub fn fill(&self, values: &TemplateValues<'_>) -> String {
        fn text(value: Option<impl ToString>) -> String {
            value.map_or_else(String::new, |value| value.to_string())
        }
        let filled = self.0.iter().map(|piece| match piece {
            TemplatePiece::Text(literal) => literal.clone(),
            TemplatePiece::Id => values.id.into(),
            TemplatePiece::Pr => text(values.pr),
            TemplatePiece::HeadSha => text(values.head),
            TemplatePiece::BaseSha => text(values.base),
            TemplatePiece::BaseRef => text(values.base_ref),
            // Like the id, it is no part of what a job is. The dispatch fills it in.
            TemplatePiece::OpenSeries => String::new(),
            TemplatePiece::Input(name) => text(values.inputs.get(name)),
            TemplatePiece::Matrix(name) => text(values.matrix.get(name)),
            TemplatePiece::Flag(name) => text(values.flags.get(name)),
        });
        filled.collect()
    }

    /// For a template that names only matrix values.
    pub fn fill_matrix(&self, matrix: &MatrixCell) -> String {
        self.fill(&TemplateValues {
            id: "",
            pr: None,
            head: None,
            base: None,
            base_ref: None,
            inputs: &InputValues::new(),
            matrix,
            flags: &BTreeMap::new(),
        })
    }

    pub fn uses(&self, piece: &TemplatePiece) -> bool {
        self.0.contains(piece)
    }

    pub fn pieces(&self) -> &[TemplatePiece] {
        &self.0
    }
}
