//! From a comment to commands.

use super::{
    COMMANDS, CommandSyntaxError, SlashCommand, arguments::split_word, command_names,
    lines::slash_lines, table::CommandArguments,
};
use crate::policy::nearest;

pub const MAX_COMMANDS: usize = 20;
pub const MAX_LINE_BYTES: usize = 8 * 1024;

/// The commands in a comment, in order. Other bots' commands are left out.
pub fn parse(comment: &str) -> Vec<Result<SlashCommand, CommandSyntaxError>> {
    // Pasted text brings along characters that nobody can see.
    let comment = comment
        .trim_start_matches('\u{feff}')
        .replace("\r\n", "\n")
        .replace('\r', "\n")
        .replace('\u{a0}', " ");
    let mut commands: Vec<_> =
        slash_lines(&comment).filter_map(parse_line).take(MAX_COMMANDS + 1).collect();
    if let Some(extra) = commands.get_mut(MAX_COMMANDS) {
        *extra = Err(CommandSyntaxError::TooManyCommands);
    }
    commands
}

/// `None` for another bot's command.
fn parse_line(line: &str) -> Option<Result<SlashCommand, CommandSyntaxError>> {
    let (mut name, mut arguments) = split_word(line.strip_prefix('/')?);
    if name.eq_ignore_ascii_case("proofgate") {
        (name, arguments) = split_word(arguments);
    } else if !command_names().any(|ours| ours.eq_ignore_ascii_case(name)) {
        return None;
    }
    if line.len() > MAX_LINE_BYTES {
        return Some(Err(CommandSyntaxError::LineTooLong));
    }
    let name = name.strip_prefix('/').unwrap_or(name).to_ascii_lowercase();
    Some(parse_command(&name, arguments))
}

fn parse_command(name: &str, arguments: &str) -> Result<SlashCommand, CommandSyntaxError> {
    // `/proofgate` alone asks for help.
    let wanted = if name.is_empty() { "help" } else { name };
    let Some(definition) = COMMANDS.iter().find(|command| command.name == wanted) else {
        let suggestion = nearest(name, command_names()).map(Into::into);
        return Err(CommandSyntaxError::UnknownCommand { name: name.into(), suggestion });
    };
    match &definition.arguments {
        CommandArguments::ParsedBy(parse) => parse(arguments),
        CommandArguments::None(command) if arguments.is_empty() => Ok(command.clone()),
        CommandArguments::None(_) => {
            Err(CommandSyntaxError::TakesNoArguments { command: name.into() })
        }
    }
}
