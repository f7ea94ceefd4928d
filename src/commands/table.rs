//! Every slash command, for the grammar and for `/help`. A new command is a row here, a variant of
//! [`SlashCommand`], and an arm in `apply.rs`.

use super::{CommandSyntaxError, SlashCommand, arguments};

pub struct CommandDefinition {
    pub name: &'static str,
    /// Its rows in `/help`: what to type, and what that does.
    pub usages: &'static [(&'static str, &'static str)],
    pub listing: HelpListing,
    pub(super) arguments: CommandArguments,
}

/// How a command's rows in `/help` depend on the policy.
pub enum HelpListing {
    Always,
    /// Only if the policy has a benchmark that a command can start.
    IfBenchmarks,
    /// Followed by who may override a check.
    WithOverrideRole,
}

pub(super) enum CommandArguments {
    None(SlashCommand),
    ParsedBy(fn(&str) -> Result<SlashCommand, CommandSyntaxError>),
}

/// In the order that `/help` lists them.
pub static COMMANDS: &[CommandDefinition] = &[
    CommandDefinition {
        name: "test",
        usages: &[
            (
                "/test [CHECK…] [key=value…]",
                "Run these checks, or all pull request checks, whatever paths changed",
            ),
            ("/test policy=head", "Try this pull request's own policy, in preview checks"),
        ],
        listing: HelpListing::Always,
        arguments: CommandArguments::ParsedBy(arguments::test),
    },
    CommandDefinition {
        name: "bench",
        usages: &[("/bench [CHECK] [key=value…]", "Compare a benchmark with the base")],
        listing: HelpListing::IfBenchmarks,
        arguments: CommandArguments::ParsedBy(arguments::bench),
    },
    CommandDefinition {
        name: "retest",
        usages: &[("/retest", "Run again what did not pass")],
        listing: HelpListing::Always,
        arguments: CommandArguments::None(SlashCommand::Retest),
    },
    CommandDefinition {
        name: "cancel",
        usages: &[("/cancel", "Stop what is waiting or running")],
        listing: HelpListing::Always,
        arguments: CommandArguments::None(SlashCommand::Cancel),
    },
    CommandDefinition {
        name: "ok-to-test",
        usages: &[("/ok-to-test SHA", "Let this exact commit of a fork run")],
        listing: HelpListing::Always,
        arguments: CommandArguments::ParsedBy(arguments::ok_to_test),
    },
    CommandDefinition {
        name: "override",
        usages: &[("/override CHECK REASON", "Accept a check for this commit")],
        listing: HelpListing::WithOverrideRole,
        arguments: CommandArguments::ParsedBy(arguments::override_check),
    },
    CommandDefinition {
        name: "help",
        usages: &[("/help", "Show this")],
        listing: HelpListing::Always,
        arguments: CommandArguments::None(SlashCommand::Help),
    },
];

pub fn command_names() -> impl Iterator<Item = &'static str> {
    COMMANDS.iter().map(|command| command.name)
}
