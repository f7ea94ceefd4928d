//! `proofgate exec`: one job, on a runner.

use std::{
    env,
    io::{self, Write as _},
    path::PathBuf,
};

use anyhow::{Context as _, anyhow};

use super::exit::{CliError, CliResult, ExitStatus, Printer};
use crate::{
    clock::Clock,
    exec,
    exec::{CheckoutMode, ExecSite, FetchRemote, OutputsRoute, StepWatcher},
    model::{RepoName, Side},
    platform,
    platform::InterruptFlag,
    protocol,
    protocol::{ExecJob, ExecStep, ProtocolError, RESULT_FILE, StepPhase},
    render::outcome::steps,
};

/// Do one job on a runner, and save its logs, reports and result
///
/// The job is read from PROOFGATE_JOB. Commits are fetched from GITHUB_SERVER_URL and
/// GITHUB_REPOSITORY with GITHUB_TOKEN. It exits 0 once the result is saved, whatever the scripts
/// did: the server judges.
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Example:\n  proofgate exec --out \"$RUNNER_TEMP/proofgate-out\" --repo llvm-project/llvm/projects/translator"
)]
pub struct Args {
    /// The folder to save to
    #[arg(long, value_name = "DIR")]
    out: PathBuf,

    /// Use this checkout, which is never cleaned, instead of making one
    #[arg(long, value_name = "DIR")]
    repo: Option<PathBuf>,
}

pub fn run(args: &Args, output: Printer) -> CliResult {
    platform::hide_environment();
    exec::clear_leftovers(&args.out);
    let mut job = read_job()?;
    job.fit_runner(non_empty_variable("RUNNER_ENVIRONMENT").as_deref());
    let remote = read_remote()?;
    let checkout = match &args.repo {
        Some(folder) if folder.is_dir() => CheckoutMode::Adopted(folder),
        Some(folder) => {
            return Err(CliError::invalid(anyhow!("{} is not a folder", folder.display())));
        }
        None if remote.is_some() => CheckoutMode::Fresh,
        None => {
            let failure = CliError::invalid(anyhow!("GITHUB_REPOSITORY is not set"));
            return Err(
                failure.hint("set it and GITHUB_SERVER_URL, or name a checkout with --repo")
            );
        }
    };
    let interrupt = &InterruptFlag::on_signals()?;
    let upload_from = non_empty_variable("PROOFGATE_OUTPUTS").map(PathBuf::from);
    let api = non_empty_variable("GITHUB_API_URL").zip(non_empty_variable("GITHUB_REPOSITORY"));
    let api = api.map(|(root, name)| format!("{}/repos/{name}", root.trim_end_matches('/')));
    let outputs =
        OutputsRoute::Artifacts { upload_from: upload_from.as_deref(), api: api.as_deref() };
    let site = ExecSite {
        out: &args.out,
        checkout,
        remote,
        work: None,
        outputs,
        machine: exec::this_machine(),
        interrupt,
    };
    let stream: Box<dyn io::Write> =
        if output.json { Box::new(io::stderr()) } else { Box::new(io::stdout()) };
    let result = exec::execute(&job, &site, &mut Console { stream, is_mid_line: false })
        .with_context(|| format!("cannot save the result in {}", args.out.display()))?;
    output.print(&result, || format!("Saved {}", args.out.join(RESULT_FILE).display()));
    Ok(ExitStatus::Success)
}

fn non_empty_variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

fn read_job() -> Result<ExecJob, CliError> {
    let json = non_empty_variable("PROOFGATE_JOB").ok_or_else(|| {
        CliError::invalid(anyhow!("PROOFGATE_JOB is not set"))
            .hint("the job workflow sets it; `proofgate run` does checks on this machine")
    })?;
    protocol::parse(json.as_bytes()).map_err(|error| {
        let hint = match error {
            ProtocolError::Newer(_) => {
                "update proofgate on this runner, or its pin in the job workflow"
            }
            ProtocolError::Malformed(_) => {
                "it must be the `job` input of the job workflow, unchanged"
            }
        };
        CliError::invalid(anyhow!("cannot do the job in PROOFGATE_JOB: {error}")).hint(hint)
    })
}

fn read_remote() -> Result<Option<FetchRemote>, CliError> {
    let Some(name) = non_empty_variable("GITHUB_REPOSITORY") else { return Ok(None) };
    let name: RepoName = name.parse().context("GITHUB_REPOSITORY").map_err(CliError::invalid)?;
    let server = non_empty_variable("GITHUB_SERVER_URL")
        .context("GITHUB_SERVER_URL is not set")
        .map_err(CliError::invalid)?;
    let server = format!("{}/", server.trim_end_matches('/'));
    let token = non_empty_variable("GITHUB_TOKEN").map(Into::into);
    Ok(Some(FetchRemote {
        url: format!("{server}{name}.git"),
        server,
        token,
        clock: Clock::System,
    }))
}

/// Streams everything to the run's log. A closed console does not stop the job.
struct Console {
    stream: Box<dyn io::Write>,
    is_mid_line: bool,
}

impl Console {
    fn print_line(&mut self, line: &str) {
        let break_first = if self.is_mid_line { "\n" } else { "" };
        self.printed(format!("{break_first}proofgate: {line}\n").as_bytes());
    }
}

impl StepWatcher for Console {
    fn started(&mut self, side: Side, phase: StepPhase, round: u32) {
        self.print_line(&steps::name(side, phase, round));
    }

    fn printed(&mut self, bytes: &[u8]) {
        self.is_mid_line = !bytes.ends_with(b"\n");
        self.stream.write_all(bytes).and_then(|()| self.stream.flush()).ok();
    }

    fn ended(&mut self, step: &ExecStep) {
        self.print_line(&steps::ended(step));
    }
}
