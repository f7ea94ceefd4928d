//! The first error of a build.

use super::quoting::{fitted, quoted};
use crate::{
    check_run::{AnnotationLevel, FileAnnotation},
    judge::{BuildError, SourceLine},
    render::markdown::{clip, code, fenced, one_line, without_escapes},
};

pub fn markdown(error: &BuildError, budget: usize) -> String {
    let lead = lead(error, code);
    fitted(budget, |limit| format!("{lead}\n\n{}\n", fenced(&clip(&error.text, limit))))
}

pub fn terminal(error: &BuildError) -> String {
    format!("{}\n{}", lead(error, one_line), quoted(&error.text))
}

fn lead(error: &BuildError, quote: fn(&str) -> String) -> String {
    match &error.place {
        Some(SourceLine { path, line }) => {
            format!("The first error, in {} at line {line}:", quote(path))
        }
        None => "The first error:".into(),
    }
}

pub fn annotation(error: &BuildError) -> Option<FileAnnotation> {
    let SourceLine { path, line } = error.place.clone()?;
    Some(FileAnnotation {
        path,
        line,
        level: AnnotationLevel::Failure,
        title: "The build's first error".into(),
        message: without_escapes(&error.text),
    })
}
