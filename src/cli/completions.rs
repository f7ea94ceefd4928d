//! `proofgate completions`

use clap_complete::Shell;

use super::exit::{CliResult, ExitStatus, Printer};
use crate::public_json::CompletionsDocument;

const EXAMPLES: &str = "\
Examples:
  proofgate completions bash > ~/.local/share/bash-completion/completions/proofgate
  proofgate completions zsh > ~/.zfunc/_proofgate
  proofgate completions fish > ~/.config/fish/completions/proofgate.fish";

/// Print a script that lets a shell complete commands and options
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The shell that reads the script
    shell: Shell,
}

pub fn run(args: &Args, mut cli: clap::Command, output: Printer) -> CliResult {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut cli, "proofgate", &mut script);
    let script = String::from_utf8(script)?;
    output.print(&CompletionsDocument { script: &script }, || script.clone());
    Ok(ExitStatus::Success)
}
