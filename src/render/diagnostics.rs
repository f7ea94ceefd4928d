//! A policy's errors and warnings, each with its line and a mark under the place.

use anstyle::{AnsiColor, Style};
use itertools::Itertools;

use super::markdown::{BoundedDocument, fenced, one_line};
use crate::{
    check_run::{AnnotationLevel, FileAnnotation},
    policy::{Diagnostic, DiagnosticSeverity},
};

/// Room for the line that says how many were left out.
const OMISSION_BYTES: usize = 32;

/// Messages quote the file, so each stands in a fence, where it stays text.
pub fn markdown(diagnostics: &[Diagnostic], budget: usize) -> String {
    let mut document = BoundedDocument::new(budget);
    for (index, diagnostic) in diagnostics.iter().enumerate() {
        let location = format!("line {}, column {}", diagnostic.line, diagnostic.column);
        let block = fenced(&with_source_line(&location, diagnostic, false));
        let left_out = diagnostics.len() - index;
        if !document.push_keeping(&block, if left_out > 1 { OMISSION_BYTES } else { 0 }) {
            document.push(&format!("\n{left_out} more not shown.\n"));
            break;
        }
    }
    document.finish()
}

pub fn terminal(file: &str, diagnostics: &[Diagnostic]) -> String {
    let draw = |diagnostic: &Diagnostic| {
        let location = format!("{}:{}:{}", one_line(file), diagnostic.line, diagnostic.column);
        with_source_line(&location, diagnostic, true)
    };
    diagnostics.iter().map(draw).join("\n")
}

pub fn annotations(path: &str, diagnostics: &[Diagnostic]) -> Vec<FileAnnotation> {
    let annotate = |diagnostic: &Diagnostic| {
        let (level, title) = match diagnostic.severity {
            DiagnosticSeverity::Error => (AnnotationLevel::Failure, "Invalid Proofgate policy"),
            DiagnosticSeverity::Warning => (AnnotationLevel::Warning, "Proofgate warning"),
        };
        let mut message = one_line(&diagnostic.message);
        if let Some(hint) = &diagnostic.hint {
            message += &format!("\nHint: {}", one_line(hint));
        }
        FileAnnotation {
            path: path.into(),
            line: diagnostic.line,
            level,
            title: title.into(),
            message,
        }
    };
    diagnostics.iter().map(annotate).collect()
}

/// A diagnostic as a compiler prints it: the message, the source line with a caret, and the hint.
fn with_source_line(location: &str, diagnostic: &Diagnostic, styled: bool) -> String {
    let style = |color: AnsiColor| if styled { color.on_default().bold() } else { Style::new() };
    let (word, tone) = match diagnostic.severity {
        DiagnosticSeverity::Error => ("error", style(AnsiColor::Red)),
        DiagnosticSeverity::Warning => ("warning", style(AnsiColor::Yellow)),
    };
    let number = diagnostic.line.to_string();
    let gutter = " ".repeat(number.len());
    let mut text = format!(
        "{tone}{word}:{tone:#} {}\n{gutter}--> {location}\n",
        one_line(&diagnostic.message)
    );
    let source = diagnostic.source_line.replace('\t', " ");
    if !source.trim().is_empty() {
        text += &format!("{number} | {}\n", one_line(&source));
        let before = (diagnostic.column as usize).saturating_sub(1);
        if before <= source.chars().count() {
            let width = one_line(&source.chars().take(before).collect::<String>()).chars().count();
            text += &format!("{gutter} | {}{tone}^{tone:#}\n", " ".repeat(width));
        }
    }
    if let Some(hint) = &diagnostic.hint {
        let cyan = style(AnsiColor::Cyan);
        text += &format!("{cyan}hint:{cyan:#} {}\n", one_line(hint));
    }
    text
}
