//! `proofgate validate`

use std::path::{Path, PathBuf};

use anyhow::anyhow;
use bstr::BString;
use serde::Serialize;

use super::{
    actions,
    exit::{CliError, CliResult, ExitStatus, Printer},
    policy_file,
};
use crate::{
    git,
    model::{CheckId, POLICY_PATH},
    policy::{self, Diagnostic, Policy},
    render::{
        diagnostics,
        markdown::{GITHUB_LIMIT, count, one_line},
    },
};

const EXAMPLES: &str = "\
It also reviews the workflows that the policy dispatches, from `workflows/` beside it. For a
policy in a repository's .github, it warns of path patterns that match no committed file.
Exit status: 0 valid, with or without warnings; 2 invalid.

Examples:
  proofgate validate
  proofgate validate drafts/proofgate.yml
  proofgate validate --json | jq '.files[].diagnostics[].message'";

/// Check a policy, and say where it is wrong and what to write
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The policy [default: .github/proofgate.yml, here or at the top of this repository]
    file: Option<PathBuf>,
}

#[derive(Debug, Default, Serialize)]
struct Report {
    valid: bool,
    checks: Vec<CheckId>,
    /// The policy, then the workflows that it dispatches.
    files: Vec<Reviewed>,
    missing_workflows: Vec<String>,
}

#[derive(Debug, Serialize)]
struct Reviewed {
    path: String,
    diagnostics: Vec<Diagnostic>,
}

pub fn run(args: Args, output: Printer) -> CliResult {
    let path = args.file.map_or_else(default_path, Ok)?;
    let bytes = policy_file::read(&path)?;
    let reviewed = |diagnostics| Reviewed { path: path.display().to_string(), diagnostics };
    let mut report = Report::default();
    match policy::parse_in_repository(&bytes, repository_paths(&path).as_deref()) {
        Ok(valid) => {
            report.valid = true;
            report.checks = valid.policy.checks.keys().cloned().collect();
            report.files.push(reviewed(valid.warnings));
            report.review_workflows(&valid.policy, &path.with_file_name("workflows"))?;
        }
        Err(invalid) => report.files.push(reviewed(invalid.errors)),
    }
    output.print(&report, || report.terminal(&path));
    report.publish()?;
    Ok(if report.valid { ExitStatus::Success } else { ExitStatus::Invalid })
}

fn default_path() -> Result<PathBuf, CliError> {
    let at_top = || Some(git::LocalRepository::open(".").ok()?.root().join(POLICY_PATH));
    let here = Some(PathBuf::from(POLICY_PATH)).filter(|path| path.exists());
    here.or_else(|| at_top().filter(|path| path.exists())).ok_or_else(|| {
        CliError::invalid(anyhow!("there is no {POLICY_PATH}"))
            .hint("name the file, or write a starter policy with `proofgate init`")
    })
}

/// Without a repository or a commit in it, there is nothing to hold patterns against. Nor is there
/// for a policy outside `.github`, which may be meant for another repository.
fn repository_paths(policy: &Path) -> Option<Vec<BString>> {
    let policy = std::path::absolute(policy).ok()?;
    let repository =
        git::LocalRepository::open(policy.parent().filter(|dir| dir.ends_with(".github"))?).ok()?;
    repository.paths(&repository.resolve("HEAD").ok()?).ok()
}

impl Report {
    fn review_workflows(&mut self, policy: &Policy, folder: &Path) -> Result<(), CliError> {
        for name in policy.workflow_files() {
            let file = folder.join(name);
            let path = file.display().to_string();
            if file.exists() {
                let diagnostics =
                    policy::workflow_warnings(policy, name, &policy_file::read(&file)?);
                self.files.push(Reviewed { path, diagnostics });
            } else {
                self.missing_workflows.push(path);
            }
        }
        Ok(())
    }

    fn terminal(&self, policy: &Path) -> String {
        let found = self.files.iter().filter(|file| !file.diagnostics.is_empty());
        let mut blocks: Vec<_> =
            found.map(|f| diagnostics::terminal(&f.path, &f.diagnostics)).collect();
        blocks.extend(self.missing_workflows.iter().map(|path| {
            format!("note: the policy dispatches {}, which does not exist\n", one_line(path))
        }));
        let total = self.files.iter().map(|file| file.diagnostics.len()).sum();
        let checks = count(self.checks.len(), "check");
        let state = match (self.valid, total) {
            (false, _) => format!("invalid: {}", count(total, "error")),
            (true, 0) => format!("valid: {checks}"),
            (true, _) => format!("valid: {checks}, {}", count(total, "warning")),
        };
        blocks.push(format!("{} is {state}", one_line(&policy.display().to_string())));
        blocks.join("\n")
    }

    fn publish(&self) -> anyhow::Result<()> {
        let annotate = |file: &Reviewed| diagnostics::annotations(&file.path, &file.diagnostics);
        let annotations: Vec<_> = self.files.iter().flat_map(annotate).collect();
        let summary = match self.files.first().filter(|_| !self.valid) {
            Some(policy) => diagnostics::markdown(&policy.diagnostics, GITHUB_LIMIT),
            None => "The Proofgate policy is valid.".into(),
        };
        actions::publish(&[("valid".into(), self.valid.to_string())], &summary, &annotations)
    }
}
