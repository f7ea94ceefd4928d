//! Answers to comment commands: `/help`, and why a command was not understood.

use itertools::Itertools as _;

use super::markdown::{BoundedDocument, GITHUB_LIMIT, cell_code, clip, code};
use crate::{
    commands::{
        COMMANDS, CheckSelectionError, CommandSyntaxError, HelpListing, MAX_COMMANDS,
        MAX_LINE_BYTES, RunVerb, command_names,
    },
    model::CheckId,
    policy::{
        Check, InputDefinition, InputError, InputProblem, Policy, RepoRole, limits::MAX_INPUT_BYTES,
    },
};

/// The size of `/help`, which leaves room for the answers to a comment's other commands.
const HELP_BYTES: usize = GITHUB_LIMIT / 2;
const MAX_LISTED: usize = 20;
const MAX_QUOTED_BYTES: usize = 120;

pub fn help(policy: &Policy) -> String {
    let mut document = BoundedDocument::new(HELP_BYTES);
    document.push(
        "Write a command on a line of its own, and quote arguments as in a shell. \
         All but `/help` need write access, and each also works as `/proofgate NAME`.\n\n",
    );
    document.push(&command_table(policy));
    let checks: Vec<_> = policy.checks.values().filter(|c| RunVerb::Test.can_start(c)).collect();
    if !checks.is_empty() {
        document.push("\n| Check | Starts | Required | Inputs |\n|---|---|---|---|\n");
    }
    for (index, check) in checks.iter().enumerate() {
        if !document.push_keeping(&check_row(check), 64) {
            document.push(&format!("\nThe policy has {} more.\n", checks.len() - index));
            break;
        }
    }
    document.finish()
}

fn command_table(policy: &Policy) -> String {
    let has_benchmark = policy.checks.values().any(|check| RunVerb::Bench.can_start(check));
    let who_may_override = match policy.override_needs {
        RepoRole::Write => "",
        RepoRole::Admin if has_benchmark => " (admins; for a benchmark regression, any writer)",
        RepoRole::Admin => " (admins)",
    };
    let mut table = String::from("| Command | What it does |\n|---|---|\n");
    for command in COMMANDS {
        let note = match command.listing {
            HelpListing::IfBenchmarks if !has_benchmark => continue,
            HelpListing::IfBenchmarks | HelpListing::Always => "",
            HelpListing::WithOverrideRole => who_may_override,
        };
        for (usage, effect) in command.usages {
            table += &format!("| `{usage}` | {effect}{note} |\n");
        }
    }
    table
}

fn check_row(check: &Check) -> String {
    let mut name = cell_code(check.id.as_str());
    if check.name != check.id.as_str() {
        name += &format!(" or {}", cell_code(&shell_words::quote(&check.name)));
    }
    let verb = if RunVerb::Bench.can_start(check) { RunVerb::Bench } else { RunVerb::Test };
    let starts = match check.on.pull_request {
        Some(_) if let Some(label) = check.condition.labels.first() => {
            format!("with the label {}", cell_code(label))
        }
        Some(_) => "by itself".into(),
        None if check.on.merge_group.is_some() => "in the merge queue".into(),
        None => format!("with {}", cell_code(&format!("{} {}", command(verb), check.id))),
    };
    let required = if check.required && check.on.guards_merges() { "yes" } else { "no" };
    let inputs = check.inputs.iter().map(|(name, input)| input_line(name, input)).join("<br>");
    format!("| {name} | {starts} | {required} | {} |\n", inputs.replace('|', "\\|"))
}

fn input_line(name: &str, input: &InputDefinition) -> String {
    let mut line = quoted(&format!("{name}={}", shell_words::quote(&input.default)));
    if !input.options.is_empty() {
        line += &format!(", one of {}", list(&input.options));
    }
    if let Some(pattern) = input.written_pattern() {
        line += &format!(", matching {}", quoted(pattern));
    }
    if let Some(description) = &input.description {
        line += &format!(": {}", unformatted(&clip(description, 300)));
    }
    line
}

/// The policy's own words, in which nothing formats. The caller escapes `|` for its table.
fn unformatted(text: &str) -> String {
    let is_plain = |word: &str| {
        let word = word.trim_end_matches(['.', ':']);
        word.chars().all(|c| c.is_alphanumeric() || ",;'\"()?%-".contains(c))
    };
    text.split_whitespace()
        .map(|word| if is_plain(word) { word.into() } else { code(word) })
        .join(" ")
}

pub fn syntax_error(error: &CommandSyntaxError) -> String {
    match error {
        CommandSyntaxError::UnknownCommand { name, suggestion } => {
            let suggestion = suggestion.as_ref().map(|name| format!("/proofgate {name}"));
            let advice =
                advice(suggestion.as_deref(), "The commands are", &command_names().collect_vec());
            format!("There is no command {}.{advice}", quoted(name))
        }
        CommandSyntaxError::UnclosedQuote => {
            "A quote is never closed. Arguments are quoted as in a \
            shell: `filter='a b'`, or `note=\"it's\"`."
                .into()
        }
        CommandSyntaxError::CurlyQuotes => {
            "The command has curly quotes (`‘ ’ “ ”`), which do not \
            quote. Write it again with straight ones (`'` or `\"`)."
                .into()
        }
        CommandSyntaxError::TakesNoArguments { command } => {
            let other = if command == "retest" { " `/test CHECK` runs one check." } else { "" };
            format!("{} takes no arguments.{other}", quoted(&format!("/{command}")))
        }
        CommandSyntaxError::InputWithoutName => {
            "An input is written `key=value`, with no space around the `=`.".into()
        }
        CommandSyntaxError::RepeatedInput { name } => {
            format!("The input {} is given twice.", quoted(name))
        }
        CommandSyntaxError::UnknownPolicy { value } => format!(
            "`policy` cannot be {}. Write `policy=head` to try this pull request's own policy.",
            quoted(value)
        ),
        CommandSyntaxError::SeveralBenchmarks => {
            "`/bench` takes one check. Write a line for each, and \
            put a name or a value with spaces in quotes."
                .into()
        }
        CommandSyntaxError::NeedsFullSha => {
            "`/ok-to-test` needs the full 40-digit id of the commit that you reviewed.".into()
        }
        CommandSyntaxError::OverrideIncomplete => "`/override` needs a check and a reason, as in \
            `/override lint the runner's disk was full`."
            .into(),
        CommandSyntaxError::OverrideUnquotedCell => "Put a name with spaces in quotes, as in \
            `/override \"gpu (h100)\" the runner is down`."
            .into(),
        CommandSyntaxError::LineTooLong => {
            format!("A command has at most {} KiB.", MAX_LINE_BYTES / 1024)
        }
        CommandSyntaxError::TooManyCommands => {
            format!("A comment holds at most {MAX_COMMANDS} commands. The rest were not read.")
        }
    }
}

pub fn select_error(error: &CheckSelectionError) -> String {
    match error {
        CheckSelectionError::UnknownCheck { name, suggestion, choices } => {
            let suggestion = suggestion.as_ref().map(CheckId::as_str);
            let advice = advice(suggestion, "Choose from", choices);
            format!("There is no check {}.{advice}", quoted(name))
        }
        CheckSelectionError::NotForPullRequests { check } => format!(
            "{} does not run on pull requests: its `on` has no `pull_request` or `command`.",
            quoted(check.as_str())
        ),
        CheckSelectionError::NotABenchmark { check } => format!(
            "{} is not a benchmark. Run it with {}.",
            quoted(check.as_str()),
            quoted(&format!("/test {check}"))
        ),
        CheckSelectionError::NeedsName { verb, choices } => {
            format!(
                "`{}` needs a check's name here. Choose from {}.",
                command(*verb),
                list(choices)
            )
        }
        CheckSelectionError::NothingToStart { verb } => {
            format!("The policy has no check that `{}` can start.", command(*verb))
        }
        CheckSelectionError::Input { error } => input_error(error),
    }
}

pub fn input_error(error: &InputError) -> String {
    let name = quoted(&error.name);
    let check = quoted(error.check.as_str());
    let suggestion = error.suggestion.as_deref();
    match &error.problem {
        InputProblem::Unknown { known } if known.is_empty() => {
            format!("There is no input {name}: the check has no inputs. Leave it out.")
        }
        InputProblem::Unknown { known } => {
            format!("There is no input {name}.{}", advice(suggestion, "Choose from", known))
        }
        InputProblem::NotAnOption { value, options } => {
            let advice = advice(suggestion, "Choose from", options);
            format!("{name} of {check} cannot be {}.{advice}", quoted(value))
        }
        InputProblem::NoMatch { value, pattern } => {
            format!(
                "{name} of {check} must match {}, and {} does not.",
                quoted(pattern),
                quoted(value)
            )
        }
        InputProblem::NotOneLine => {
            format!("{name} of {check} must be one line of at most {MAX_INPUT_BYTES} bytes.")
        }
    }
}

fn command(verb: RunVerb) -> &'static str {
    match verb {
        RunVerb::Test => "/test",
        RunVerb::Bench => "/bench",
    }
}

fn advice(suggestion: Option<&str>, lead_in: &str, choices: &[impl ToString]) -> String {
    match suggestion {
        Some(suggestion) => format!(" Did you mean {}?", quoted(suggestion)),
        None if choices.is_empty() => String::new(),
        None => format!(" {lead_in} {}.", list(choices)),
    }
}

fn list(items: &[impl ToString]) -> String {
    let shown = items.iter().take(MAX_LISTED).map(|item| quoted(&item.to_string())).join(", ");
    match items.len().saturating_sub(MAX_LISTED) {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

fn quoted(text: &str) -> String {
    code(&clip(text, MAX_QUOTED_BYTES))
}
