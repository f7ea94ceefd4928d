//! Step outputs, the job summary and annotations, for a command that is a step in GitHub Actions.

use std::{env, fmt::Write as _, fs::OpenOptions, io::Write as _};

use anyhow::{Context as _, ensure};

use crate::{
    check_run::{AnnotationLevel, FileAnnotation},
    model::{Digest, Verdict},
    render::markdown::code,
};

pub fn is_step() -> bool {
    env::var_os("GITHUB_ACTIONS").is_some_and(|value| value == "true")
}

/// Escapes workflow commands. The runner takes a line of output that starts with `::` or holds `##[`
/// as one, and the name of a test or a benchmark can contain either.
pub fn without_commands(text: String) -> String {
    if !is_step() {
        return text;
    }
    let escape_line = |line: &str| {
        if strip_ansi_escapes::strip_str(line).trim_start().starts_with("::") {
            line.replacen(':', "\\:", 1)
        } else {
            line.into()
        }
    };
    let text: String = text.split_inclusive(['\n', '\r']).map(escape_line).collect();
    text.replace("##[", "##\\[")
}

/// Does nothing outside GitHub Actions. Annotations go to stderr, so that `--json` stays one document.
pub fn publish(
    outputs: &[(String, String)],
    summary_markdown: &str,
    annotations: &[FileAnnotation],
) -> anyhow::Result<()> {
    if !is_step() {
        return Ok(());
    }
    append("GITHUB_OUTPUT", &output_lines(outputs)?)?;
    append("GITHUB_STEP_SUMMARY", &format!("{}\n", summary_markdown.trim_end()))?;
    let mut stderr = std::io::stderr().lock();
    for annotation in annotations {
        writeln!(stderr, "{}", workflow_command(annotation))?;
    }
    Ok(())
}

/// Publishes the result of a command that ends in a verdict. `headline` is plain text, and
/// `details` is Markdown.
pub fn publish_verdict(
    topic: &str,
    verdict: Verdict,
    headline: &str,
    details: &str,
) -> anyhow::Result<()> {
    let outputs = [("verdict", verdict.as_str()), ("headline", headline)];
    publish(
        &outputs.map(|(name, value)| (name.into(), value.into())),
        &format!("### {topic}: {}\n\n{}\n\n{details}", verdict.as_str(), code(headline)),
        verdict_annotation(topic, verdict, headline).as_slice(),
    )
}

/// Says on the run's page why the step failed, if it did.
pub fn verdict_annotation(topic: &str, verdict: Verdict, headline: &str) -> Option<FileAnnotation> {
    let title = format!("{topic}: {}", verdict.as_str());
    (!verdict.is_green()).then(|| step_annotation(AnnotationLevel::Failure, title, headline.into()))
}

/// An annotation on the step as a whole, not on a file.
pub fn step_annotation(level: AnnotationLevel, title: String, message: String) -> FileAnnotation {
    FileAnnotation { path: String::new(), line: 0, level, title, message }
}

fn append(variable: &str, text: &str) -> anyhow::Result<()> {
    let Some(path) = env::var_os(variable).filter(|path| !path.is_empty()) else { return Ok(()) };
    let file = OpenOptions::new().create(true).append(true).open(&path);
    file.and_then(|mut file| file.write_all(text.as_bytes()))
        .with_context(|| format!("cannot write to {} (${variable})", path.display()))
}

fn output_lines(outputs: &[(String, String)]) -> anyhow::Result<String> {
    let mut lines = String::new();
    for (name, value) in outputs {
        let is_word = name.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c));
        ensure!(is_word && !name.is_empty(), "{name:?} cannot be the name of a step output");
        if value.contains(['\r', '\n']) {
            // No text holds its own hash, so the value cannot end the block early.
            let end = Digest::of_bytes(value.as_bytes());
            writeln!(lines, "{name}<<{end}\n{value}\n{end}")?;
        } else {
            writeln!(lines, "{name}={value}")?;
        }
    }
    Ok(lines)
}

fn workflow_command(annotation: &FileAnnotation) -> String {
    let FileAnnotation { path, line, level, title, message } = annotation;
    let command = match level {
        AnnotationLevel::Warning => "warning",
        AnnotationLevel::Failure => "error",
    };
    let location = if path.is_empty() {
        String::new()
    } else {
        format!("file={},line={line},", escape_property(path))
    };
    format!("::{command} {location}title={}::{}", escape_property(title), escape_data(message))
}

fn escape_data(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}

fn escape_property(text: &str) -> String {
    escape_data(text).replace(':', "%3A").replace(',', "%2C")
}
