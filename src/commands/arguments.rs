//! Parsers for what follows a command's name.

use super::{CheckSelection, CommandSyntaxError, SlashCommand};

const CURLY_QUOTES: [char; 6] = ['‘', '’', '‚', '“', '”', '„'];

pub fn test(arguments: &str) -> Result<SlashCommand, CommandSyntaxError> {
    selection(arguments).map(SlashCommand::Test)
}

pub fn bench(arguments: &str) -> Result<SlashCommand, CommandSyntaxError> {
    let selection = selection(arguments)?;
    if selection.checks.len() > 1 {
        return Err(CommandSyntaxError::SeveralBenchmarks);
    }
    Ok(SlashCommand::Bench(selection))
}

pub fn ok_to_test(arguments: &str) -> Result<SlashCommand, CommandSyntaxError> {
    let unquoted = arguments.trim_matches(['`', '\'', '"']);
    let sha = unquoted.parse().map_err(|_| CommandSyntaxError::NeedsFullSha)?;
    Ok(SlashCommand::OkToTest { sha })
}

/// The reason is prose, not shell: an apostrophe in it opens no quote.
pub fn override_check(arguments: &str) -> Result<SlashCommand, CommandSyntaxError> {
    let (check, reason) = split_check_name(arguments)?;
    if check.trim().is_empty() || reason.trim().is_empty() {
        return Err(CommandSyntaxError::OverrideIncomplete);
    }
    Ok(SlashCommand::Override { check: check.trim().into(), reason: reason.trim().into() })
}

/// A check's name, which may be quoted, and the text after it.
fn split_check_name(text: &str) -> Result<(&str, &str), CommandSyntaxError> {
    if let Some(quote @ ('\'' | '"' | '`')) = text.chars().next() {
        return text[1..].split_once(quote).ok_or(CommandSyntaxError::UnclosedQuote);
    }
    if text.starts_with(CURLY_QUOTES) {
        return Err(CommandSyntaxError::CurlyQuotes);
    }
    let (check, rest) = split_word(text);
    if rest.starts_with('(') {
        return Err(CommandSyntaxError::OverrideUnquotedCell);
    }
    Ok((check, rest))
}

pub fn split_word(text: &str) -> (&str, &str) {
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
            // A word with a space before its `=` is a check's quoted name, such as `Build (opt=3)`.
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

/// A curly quote inside straight quotes is meant. Outside them, a keyboard put it for a straight one.
fn has_bare_curly_quote(arguments: &str) -> bool {
    let mut open = None;
    let mut has_curly_inside = false;
    let mut characters = arguments.chars();
    while let Some(character) = characters.next() {
        match (open, character) {
            (None | Some('"'), '\\') => _ = characters.next(),
            (None, '\'' | '"') => {
                open = Some(character);
                has_curly_inside = false;
            }
            (Some(quote), _) if quote == character => open = None,
            (None, _) if CURLY_QUOTES.contains(&character) => return true,
            _ => has_curly_inside |= CURLY_QUOTES.contains(&character),
        }
    }
    open.is_some() && has_curly_inside
}
