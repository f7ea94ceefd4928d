//! `proofgate demo`: the real pipeline on a sample repository.

mod nights;
mod record;
mod sample;
mod serve;

use std::path::Path;

use anstyle::Style;
use anyhow::Context as _;
use jiff::Timestamp;
use serde::Serialize;

use super::{
    bisect,
    exit::{CliError, CliResult, ExitStatus, Printer},
    run,
    run::LocalReport,
};
use crate::{
    bisect::Bisection, model::Verdict, platform::InterruptFlag, public_json::BisectionJson, render,
    render::markdown::thousands,
};

/// Make a sample repository, judge a change to it, find a culprit in it, and serve its dashboard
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

const SLOWED_SERIES: &str = "many-names|lookups";

#[derive(Serialize)]
struct Document<'a, Run> {
    #[serde(flatten)]
    run: Run,
    bisect: BisectionJson<'a>,
}

pub fn run(args: &Args, output: Printer) -> CliResult {
    let interrupt = InterruptFlag::on_signals()?;
    let folder = tempfile::Builder::new().prefix("proofgate-demo-").tempdir();
    let folder = folder.context("cannot make a temporary folder")?;
    if !output.json {
        output.print(&(), introduction);
    }
    let report = perform(folder.path(), &interrupt)?;
    if !output.json {
        output.print(&(), || format!("\n{}", report.terminal()));
    }
    if interrupt.is_raised() || report.run.verdict() == Verdict::Unknown {
        output.print(&report.document(), String::new);
        return Ok(ExitStatus::Unknown);
    }

    let nights = sample::add_nights(folder.path(), Timestamp::now())?;
    if !output.json {
        output.print(&(), || before_the_search(nights.len()));
    }
    let bisection = search(folder.path(), nights.len(), &interrupt)?;
    let document = Document { run: report.document(), bisect: (&bisection).into() };
    output.print(&document, || format!("\n{}", render::bisect::terminal(&bisection)));
    if interrupt.is_raised() {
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
        let results =
            serve::DemoResults { report: &report, nights: &nights, bisection: &bisection };
        tokio::runtime::Runtime::new()?.block_on(serve::dashboard(&path, &results, &interrupt))?;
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

/// Does `proofgate bisect` over all the nights.
fn search(folder: &Path, nights: usize, interrupt: &InterruptFlag) -> Result<Bisection, CliError> {
    let args = bisect::Args {
        good: format!("{}~{}", sample::NIGHTLY, nights - 1),
        bad: sample::NIGHTLY.into(),
        repo: folder.into(),
        check: "speed".into(),
        series: vec![SLOWED_SERIES.into()],
        ..Default::default()
    };
    bisect::perform(&args, interrupt)
}

fn before_the_search(nights: usize) -> String {
    let bold = Style::new().bold();
    format!(
        "\n{bold}On the branch {}, the change is merged all the same{bold:#}\n\
         It is one of {nights} commits. Which of them slowed {SLOWED_SERIES}?",
        sample::NIGHTLY,
    )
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
