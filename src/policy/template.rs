//! `${{ name }}`: plain substitution, with no expression language.

use std::collections::BTreeMap;

use super::Cell;
use crate::model::{Branch, PrNumber, Sha};

/// Text with names to fill in. Validation has made sure that its check defines each of them.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Template(pub(super) Vec<Piece>);

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Piece {
    Text(String),
    Id,
    Pr,
    HeadSha,
    BaseSha,
    BaseRef,
    Input(String),
    Matrix(String),
    Flag(String),
}

pub type Inputs = BTreeMap<String, String>;

/// How scripts get a name: in capitals, with `_` for all but letters and digits.
pub fn as_variable(name: &str) -> String {
    name.to_ascii_uppercase().replace(|c: char| !c.is_ascii_alphanumeric(), "_")
}

/// What the names stand for. One that does not apply to the event is empty text.
#[derive(Debug, Clone, Copy)]
pub struct Values<'a> {
    pub id: &'a str,
    pub pr: Option<PrNumber>,
    pub head: Option<&'a Sha>,
    pub base: Option<&'a Sha>,
    pub base_ref: Option<&'a Branch>,
    pub inputs: &'a Inputs,
    pub matrix: &'a Cell,
    pub flags: &'a BTreeMap<String, bool>,
}

impl Template {
    pub fn fill(&self, values: &Values<'_>) -> String {
        fn text(value: Option<impl ToString>) -> String {
            value.map_or_else(String::new, |value| value.to_string())
        }
        let filled = self.0.iter().map(|piece| match piece {
            Piece::Text(literal) => literal.clone(),
            Piece::Id => values.id.into(),
            Piece::Pr => text(values.pr),
            Piece::HeadSha => text(values.head),
            Piece::BaseSha => text(values.base),
            Piece::BaseRef => text(values.base_ref),
            Piece::Input(name) => text(values.inputs.get(name)),
            Piece::Matrix(name) => text(values.matrix.get(name)),
            Piece::Flag(name) => text(values.flags.get(name)),
        });
        filled.collect()
    }

    pub fn uses(&self, piece: &Piece) -> bool {
        self.0.contains(piece)
    }

    pub fn pieces(&self) -> &[Piece] {
        &self.0
    }
}
