//! From a line to a command.

use serde::{Deserialize, Serialize};

use super::{CheckSelection, SlashCommand, lines::slash_lines};
use crate::policy::nearest;

pub const MAX_COMMANDS: usize = 20;
pub const MAX_LINE_BYTES: usize = 8 * 1024;

pub const COMMAND_NAMES: [&str; 7] =
    ["test", "bench", "retest", "cancel", "ok-to-test", "override", "help"];

const CURLY_QUOTES: [char; 6] = ['‘', '’', '‚', '“', '”', '„'];

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum CommandSyntaxError {
    /// Only after `/proofgate`: any other unknown name may be another bot's.
    UnknownCommand {
        name: String,
        suggestion: Option<String>,
    },
    UnclosedQuote,
    CurlyQuotes,
    TakesNoArguments {
        command: String,
    },
    /// `=value`, or `key = value`.
    InputWithoutName,
    RepeatedInput {
        name: String,
    },
    UnknownPolicy {
        value: String,
    },
    SeveralBenchmarks,
    /// `/ok-to-test` with anything but one full commit id.
    NeedsFullSha,
    OverrideIncomplete,
    /// `/override gpu (h100) …` would override every cell.
    OverrideUnquotedCell,
    LineTooLong,
    /// Stands for all commands after the first [`MAX_COMMANDS`].
    TooManyCommands,
}

/// The commands in a comment, in order. Other bots' commands are left out.
pub fn parse(comment: &str) -> Vec<Result<SlashCommand, CommandSyntaxError>> {
    // Pasted text brings these along, and nobody can see them.
    let comment = comment
        .trim_start_matches('\u{feff}')
        .replace("\r\n", "\n")
        .replace('\r', "\n")
        .replace('\u{a0}', " ");
    let mut commands: Vec<_> =
        slash_lines(&comment).filter_map(command).take(MAX_COMMANDS + 1).collect();
    if let Some(extra) = commands.get_mut(MAX_COMMANDS) {
        *extra = Err(CommandSyntaxError::TooManyCommands);
    }
    commands
}

fn command(line: &str) -> Option<Result<SlashCommand, CommandSyntaxError>> {
    let (name, arguments) = first_word(line.strip_prefix('/')?);
    let is_addressed = name.eq_ignore_ascii_case("proofgate");
    let (name, arguments) = if is_addressed { first_word(arguments) } else { (name, arguments) };
    let name = name.to_ascii_lowercase();
    if !is_addressed && !COMMAND_NAMES.contains(&name.as_str()) {
        return None;
    }
    Some(match line.len() <= MAX_LINE_BYTES {
        true => named(name.strip_prefix('/').unwrap_or(&name), arguments),
        false => Err(CommandSyntaxError::LineTooLong),
    })
}

fn named(name: &str, arguments: &str) -> Result<SlashCommand, CommandSyntaxError> {
    let bare = |command| match arguments.is_empty() {
        true => Ok(command),
        false => Err(CommandSyntaxError::TakesNoArguments { command: name.into() }),
    };
    match name {
        "test" => selection(arguments).map(SlashCommand::Test),
        "bench" => match selection(arguments)? {
            selection if selection.checks.len() > 1 => Err(CommandSyntaxError::SeveralBenchmarks),
            selection => Ok(SlashCommand::Bench(selection)),
        },
        "retest" => bare(SlashCommand::Retest),
        "cancel" => bare(SlashCommand::Cancel),
        "help" | "" => bare(SlashCommand::Help),
        "ok-to-test" => {
            let sha = arguments.trim_matches(['`', '\'', '"']).parse();
            sha.map(|sha| SlashCommand::OkToTest { sha })
                .map_err(|_| CommandSyntaxError::NeedsFullSha)
        }
        "override" => overriding(arguments),
        _ => Err(CommandSyntaxError::UnknownCommand {
            name: name.into(),
            suggestion: nearest(name, COMMAND_NAMES).map(Into::into),
        }),
    }
}

fn first_word(text: &str) -> (&str, &str) {
    let (word, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
    (word, rest.trim_start())
}

fn selection(arguments: &str) -> Result<CheckSelection, CommandSyntaxError> {
    if has_bare_curly_quote(arguments) {
        return Err(CommandSyntaxError::CurlyQuotes);
    }
    let mut selection = CheckSelection::default();
    for word in shell_words::split(arguments).map_err(|_| CommandSyntaxError::UnclosedQuote)? {
        match word.split_once('=') {
            Some(("", _)) => return Err(CommandSyntaxError::InputWithoutName),
            Some(("policy", "head")) => selection.head_policy = true,
            Some(("policy", value)) => {
                return Err(CommandSyntaxError::UnknownPolicy { value: value.into() });
            }
            // With a space before the sign, it is a quoted name such as `Build (opt=3)`.
            Some((name, value)) if !name.contains(' ') => {
                if selection.inputs.insert(name.into(), value.into()).is_some() {
                    return Err(CommandSyntaxError::RepeatedInput { name: name.into() });
                }
            }
            _ => selection.checks.push(word),
        }
    }
    Ok(selection)
}

/// Inside straight quotes a curly one is meant; outside, a keyboard put it in a straight one's place.
fn has_bare_curly_quote(arguments: &str) -> bool {
    let (mut open, mut has_curly_inside) = (None, false);
    let mut characters = arguments.chars();
    while let Some(character) = characters.next() {
        match (open, character) {
            (None | Some('"'), '\\') => _ = characters.next(),
            (None, '\'' | '"') => (open, has_curly_inside) = (Some(character), false),
            (Some(quote), _) if quote == character => open = None,
            (None, _) if CURLY_QUOTES.contains(&character) => return true,
            _ => has_curly_inside |= CURLY_QUOTES.contains(&character),
        }
    }
    open.is_some() && has_curly_inside
}

/// The reason is prose, not shell: an apostrophe in it opens no quote.
fn overriding(arguments: &str) -> Result<SlashCommand, CommandSyntaxError> {
    let (check, reason) = match arguments.chars().next() {
        Some(quote @ ('\'' | '"' | '`')) => {
            arguments[1..].split_once(quote).ok_or(CommandSyntaxError::UnclosedQuote)?
        }
        Some(curly) if CURLY_QUOTES.contains(&curly) => {
            return Err(CommandSyntaxError::CurlyQuotes);
        }
        _ => match first_word(arguments) {
            (_, rest) if rest.starts_with('(') => {
                return Err(CommandSyntaxError::OverrideUnquotedCell);
            }
            words => words,
        },
    };
    match (check.trim(), reason.trim()) {
        ("", _) | (_, "") => Err(CommandSyntaxError::OverrideIncomplete),
        (check, reason) => {
            Ok(SlashCommand::Override { check: check.into(), reason: reason.into() })
        }
    }
}
