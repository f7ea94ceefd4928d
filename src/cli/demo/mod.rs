//! `proofgate demo`: the real pipeline on a sample repository.

mod nights;
mod record;
mod sample;
mod serve;

use std::path::Path;

use anstyle::Style;
use anyhow::Context as _;

use super::{
    exit::{CliError, CliResult, ExitStatus, Printer},
    run,
    run::LocalReport,
};
use crate::{model::Verdict, platform::InterruptFlag, render::markdown::thousands};

/// Make a sample repository, gate, run and judge a change to it, and serve its dashboard
///
/// Everything shown is executed and measured. It needs only git and a POSIX shell with its usual
/// tools.
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:\n  proofgate demo\n  proofgate demo --once --json")]
pub struct Args {
    /// Print the report, remove the sample and exit
    #[arg(long)]
    once: bool,
}

pub fn run(args: &Args, output: Printer) -> CliResult {
    let interrupt = InterruptFlag::on_signals()?;
    let folder = tempfile::Builder::new().prefix("proofgate-demo-").tempdir();
    let folder = folder.context("cannot make a temporary folder")?;
    if !output.json {
        output.print(&(), introduction);
    }
    let report = perform(folder.path(), &interrupt)?;
    output.print(&report.document(), || format!("\n{}", report.terminal()));
    if interrupt.is_raised() || report.run.verdict() == Verdict::Unknown {
        return Ok(ExitStatus::Unknown);
    }
    if !args.once {
        let base = sample::TARGET;
        let head = sample::CHANGE;
        let path = folder.keep();
        let quoted = shell_words::quote(&path.to_string_lossy()).into_owned();
        anstream::eprintln!(
            "\nThe sample is yours to change. To run it again:\n  \
             proofgate run --repo {quoted} --base {base} --head {head}"
        );
        tokio::runtime::Runtime::new()?.block_on(serve::dashboard(&path, &report, &interrupt))?;
    }
    // The sample's failures are the point.
    Ok(ExitStatus::Success)
}

/// Makes the sample in an empty folder, and does `proofgate run` on it.
fn perform(folder: &Path, interrupt: &InterruptFlag) -> Result<LocalReport, CliError> {
    sample::create(folder).context("cannot make the sample repository")?;
    let base = sample::TARGET.into();
    let head = sample::CHANGE.into();
    run::perform(&run::Args { base, head, repo: folder.into(), ..Default::default() }, interrupt)
}

fn introduction() -> String {
    let bold = Style::new().bold();
    let vendored = thousands(sample::VENDORED_FILES);
    format!(
        "{bold}A pull request to calc, a tiny interpreter: {} into {}{bold:#}\n\
         It gives blocks their own scope. It also vendors {vendored} files, so GitHub's list of\n\
         changed files would end before it came to the two that matter.",
        sample::CHANGE,
        sample::TARGET,
    )
}
