//! `proofgate init`

use std::{
    fs::{self, File},
    io::{self, Write as _},
    path::{Path, PathBuf},
};

use anyhow::{Context as _, anyhow};

use super::{
    exit::{CliError, CliResult, ExitStatus, Printer},
    product_flag::ProductFlag,
};
use crate::{
    git,
    model::{GitHubProduct, JOB_WORKFLOW, POLICY_PATH},
    public_json::InitDocument,
};

const STARTER_POLICY: &str = include_str!("../../config/proofgate.yml");
const JOB_WORKFLOW_TEXT: &str = include_str!("../../config/proofgate-job.yml");

/// Later versions fail on Enterprise Server.
const ENTERPRISE_UPLOAD: &str =
    "actions/upload-artifact@c24449f33cd45d4826c6702db7e49f7cdb9b551d # v3.2.1-node20";

const EXAMPLES: &str = "\
It writes .github/proofgate.yml and .github/workflows/proofgate-job.yml, and overwrites nothing.

Examples:
  proofgate init
  proofgate init --repo ~/src/compiler --github enterprise-server";

const NEXT_STEPS: &str = "
Next:
  1. Describe your checks in the policy, and run `proofgate validate`.
  2. Commit both files to the default branch.
  3. Make the check `proofgate` required in the branch's rules.";

/// Write a starter policy and the job workflow
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A folder in the repository; outside of one, the files go into the folder itself
    #[arg(long, value_name = "DIR", default_value = ".")]
    repo: PathBuf,
    #[command(flatten)]
    github: ProductFlag,
}

pub fn run(args: Args, output: Printer) -> CliResult {
    if !args.repo.is_dir() {
        return Err(CliError::invalid(anyhow!("there is no folder {}", args.repo.display())));
    }
    let root =
        git::LocalRepository::open(&args.repo).map_or(args.repo, |local| local.root().into());
    let product = args.github.product(&root);
    let files = [
        (POLICY_PATH.into(), starter_policy(product)),
        (format!(".github/workflows/{JOB_WORKFLOW}"), job_workflow(product)),
    ];
    let mut report =
        InitDocument { root: root.display().to_string(), written: vec![], kept: vec![] };
    for (name, text) in files {
        let path = root.join(&name);
        let is_new = create_if_absent(&path, &text)
            .with_context(|| format!("cannot write {}", path.display()))?;
        if is_new {
            report.written.push(name);
        } else {
            report.kept.push(name);
        }
    }
    output.print(&report, || {
        let note = match product {
            GitHubProduct::Cloud => "",
            GitHubProduct::EnterpriseServer => ", for Enterprise Server",
        };
        let written = report.written.iter().map(|name| format!("Wrote {name}{note}\n"));
        let kept = report.kept.iter().map(|name| format!("Kept {name}, which already exists\n"));
        let next = if report.written.is_empty() { "" } else { NEXT_STEPS };
        written.chain(kept).collect::<String>() + next
    });
    Ok(ExitStatus::Success)
}

fn starter_policy(product: GitHubProduct) -> String {
    match product {
        GitHubProduct::Cloud => STARTER_POLICY.into(),
        // Enterprise Server has no hosted runners.
        GitHubProduct::EnterpriseServer => {
            STARTER_POLICY.replace("[ubuntu-latest]", "[self-hosted]").replace(" hosted", " any")
        }
    }
}

fn job_workflow(product: GitHubProduct) -> String {
    if product == GitHubProduct::Cloud {
        return JOB_WORKFLOW_TEXT.into();
    }
    let mut text = String::new();
    for line in JOB_WORKFLOW_TEXT.lines() {
        match line.split_once("actions/upload-artifact@") {
            Some((start, _)) => text += &format!("{start}{ENTERPRISE_UPLOAD}"),
            None if line.trim_start().starts_with("compression-level:") => continue,
            None if line.starts_with("cache-mode:") => {
                text += "# Enterprise Server has no `cache-mode`, so this job can write caches."
            }
            None => text += line,
        }
        text.push('\n');
    }
    text
}

/// Returns whether the file is new.
fn create_if_absent(path: &Path, text: &str) -> io::Result<bool> {
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder)?;
    }
    match File::create_new(path) {
        Ok(mut file) => file.write_all(text.as_bytes()).map(|()| true),
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(false),
        Err(error) => Err(error),
    }
}
