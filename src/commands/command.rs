//! What a maintainer can ask for in a comment, and the ways to mistype it.

use crate::{model::Sha, policy::InputValues};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum SlashCommand {
    Test(CheckSelection),
    Bench(CheckSelection),
    Retest,
    Cancel,
    OkToTest { sha: Sha },
    Override { check: String, reason: String },
    Help,
}

/// Checks and inputs as they were typed, not yet looked up in a policy.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct CheckSelection {
    pub checks: Vec<String>,
    pub inputs: InputValues,
    /// `policy=head`: try the pull request's own policy.
    pub head_policy: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum CommandSyntaxError {
    /// An unknown name after `/proofgate`. Without that prefix it may be another bot's command.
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
    /// Stands for all commands after the first `MAX_COMMANDS`.
    TooManyCommands,
}
