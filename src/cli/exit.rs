//! What a command prints, and the one place that chooses the exit status.

use std::{io::Write as _, process::ExitCode};

use anstyle::AnsiColor;
use serde::Serialize;

use super::actions::without_commands;
use crate::{
    model::{Verdict, json},
    public_json::ErrorDocument,
};

/// How a command that did its work ends.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ExitStatus {
    Success,
    Fail,
    /// Bad usage, an invalid policy or a path that does not exist.
    Invalid,
    Unknown,
}

impl From<Verdict> for ExitStatus {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Pass | Verdict::Skipped => Self::Success,
            Verdict::Fail => Self::Fail,
            Verdict::Unknown => Self::Unknown,
        }
    }
}

/// Why a command could not do its work.
#[derive(Debug)]
pub struct CliError {
    error: anyhow::Error,
    hint: Option<String>,
    exit: ExitStatus,
}

pub type CliResult = Result<ExitStatus, CliError>;

impl CliError {
    /// The user's input is at fault.
    pub fn invalid(error: impl Into<anyhow::Error>) -> Self {
        Self { error: error.into(), hint: None, exit: ExitStatus::Invalid }
    }

    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }
}

/// Any other error leaves the answer unknown.
impl<E: Into<anyhow::Error>> From<E> for CliError {
    fn from(error: E) -> Self {
        Self { error: error.into(), hint: None, exit: ExitStatus::Unknown }
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Printer {
    pub json: bool,
}

impl Printer {
    /// Prints the document or the text. Styles reach only a terminal, and not under `NO_COLOR`.
    pub fn print(self, document: &impl Serialize, text: impl FnOnce() -> String) {
        let printed = if self.json {
            // The escape means the same to a JSON parser, and is no workflow command to an Actions runner.
            json::pretty(document).replace("##[", r"##\u005b")
        } else {
            without_commands(text())
        };
        // A reader that closed the pipe has what it wanted; the exit status still tells the verdict.
        writeln!(anstream::stdout().lock(), "{}", printed.trim_end()).ok();
    }

    pub fn finish(self, outcome: CliResult) -> ExitCode {
        let exit = outcome.unwrap_or_else(|failure| self.report(&failure));
        ExitCode::from(match exit {
            ExitStatus::Success => 0,
            ExitStatus::Fail => 1,
            ExitStatus::Invalid => 2,
            ExitStatus::Unknown => 3,
        })
    }

    fn report(self, failure: &CliError) -> ExitStatus {
        let red = AnsiColor::Red.on_default().bold();
        let cyan = AnsiColor::Cyan.on_default().bold();
        let cause = format!("{:#}", failure.error);
        let mut text = format!("{red}error:{red:#} {cause}");
        if let Some(hint) = &failure.hint {
            text += &format!("\n{cyan}hint:{cyan:#} {hint}");
        }
        anstream::eprintln!("{}", without_commands(text));
        if self.json {
            self.print(
                &ErrorDocument { error: &cause, hint: failure.hint.as_deref() },
                String::new,
            );
        }
        failure.exit
    }
}
