//! `proofgate doctor`

use anyhow::anyhow;

use super::{
    exit::{CliError, CliResult, Printer},
    settings_file::SettingsFile,
};
use crate::{
    audit::AuditFinding,
    doctor,
    github::HttpTransport,
    model::RepoName,
    public_json::{DoctorDocument, DoctorFindingEntry},
    render,
    render::audit::FindingText,
};

const EXAMPLES: &str = "\
It reads the server's settings, asks GitHub, and changes nothing. Exit status: 0 if there are at
most warnings; 1 if something is broken; 2 bad usage; 3 if something could not be read.

Examples:
  proofgate doctor
  proofgate doctor --config /etc/proofgate/server.toml acme/compiler
  proofgate doctor --json | jq '.findings[] | select(.level == \"error\")'";

/// Audit the App and its repositories, and say how to mend what is wrong
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    config: SettingsFile,

    /// The repositories to audit [default: all that the App is installed in]
    #[arg(value_name = "OWNER/REPO")]
    repositories: Vec<RepoName>,
}

pub fn run(args: &Args, output: Printer) -> CliResult {
    let settings = args.config.settings()?.with_own_binary();
    let credentials = settings.app.as_ref().ok_or_else(|| {
        let folder = settings.data_dir.display();
        CliError::invalid(anyhow!("no App is set up, in the settings or in the folder {folder}"))
            .hint("use the server's --config, variables and working folder; `proofgate serve` sets one up")
    })?;
    let runtime = tokio::runtime::Runtime::new()?;
    let transport = runtime.block_on(async { HttpTransport::from_env() });
    let transport = transport.map_err(CliError::invalid)?;
    let audit = doctor::examine(&settings, credentials, transport, &args.repositories);
    let report = runtime.block_on(audit);
    let document = DoctorDocument {
        verdict: report.verdict(),
        app: report.app.as_deref(),
        repositories: &report.repositories,
        findings: report.findings.iter().map(finding_entry).collect(),
    };
    output.print(&document, || render::audit::terminal(&report));
    Ok(document.verdict.into())
}

fn finding_entry(finding: &AuditFinding) -> DoctorFindingEntry {
    let FindingText { level, code, place, message, fix } = render::audit::word(finding);
    DoctorFindingEntry { level, code, place, message, fix }
}
