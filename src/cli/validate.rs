//! `proofgate validate`

use std::path::{Path, PathBuf};

use anyhow::anyhow;
use bstr::BString;

use super::{
    actions,
    exit::{CliError, CliResult, ExitStatus, Printer},
    policy_file,
    product_flag::ProductFlag,
};
use crate::{
    git,
    model::{GitHubProduct, POLICY_PATH},
    policy,
    policy::Policy,
    public_json::{ValidateDocument, ValidatedFileEntry},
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
    #[command(flatten)]
    github: ProductFlag,
}

pub fn run(args: Args, output: Printer) -> CliResult {
    let path = args.file.map_or_else(default_path, Ok)?;
    let bytes = policy_file::read(&path)?;
    let reviewed =
        |diagnostics| ValidatedFileEntry { path: path.display().to_string(), diagnostics };
    let mut report = ValidateDocument::default();
    match policy::parse_in_repository(&bytes, repository_paths(&path).as_deref()) {
        Ok(valid) => {
            report.valid = true;
            report.checks = valid.policy.checks.keys().cloned().collect();
            report.files.push(reviewed(valid.warnings));
            let product = args.github.product(&path.with_file_name("."));
            review_workflows(
                &mut report,
                &valid.policy,
                &path.with_file_name("workflows"),
                product,
            )?;
        }
        Err(invalid) => report.files.push(reviewed(invalid.errors)),
    }
    output.print(&report, || terminal(&report, &path));
    publish(&report)?;
    Ok(if report.valid { ExitStatus::Success } else { ExitStatus::Invalid })
}

fn default_path() -> Result<PathBuf, CliError> {
    if Path::new(POLICY_PATH).exists() {
        return Ok(POLICY_PATH.into());
    }
    if let Ok(repository) = git::LocalRepository::open(".") {
        let path = repository.root().join(POLICY_PATH);
        if path.exists() {
            return Ok(path);
        }
    }
    Err(CliError::invalid(anyhow!("there is no {POLICY_PATH}"))
        .hint("name the file, or write a starter policy with `proofgate init`"))
}

/// The committed paths to test the policy's patterns against. `None` without a repository or a
/// commit, and for a policy outside `.github`, which may be meant for another repository.
fn repository_paths(policy: &Path) -> Option<Vec<BString>> {
    let policy = std::path::absolute(policy).ok()?;
    let folder = policy.parent().filter(|folder| folder.ends_with(".github"))?;
    let repository = git::LocalRepository::open(folder).ok()?;
    repository.paths(&repository.resolve("HEAD").ok()?).ok()
}

fn review_workflows(
    report: &mut ValidateDocument,
    policy: &Policy,
    folder: &Path,
    product: GitHubProduct,
) -> Result<(), CliError> {
    for name in policy.workflow_files() {
        let file = folder.join(name);
        let path = file.display().to_string();
        if file.exists() {
            let diagnostics =
                policy::workflow_warnings(policy, name, &policy_file::read(&file)?, product);
            report.files.push(ValidatedFileEntry { path, diagnostics });
        } else {
            report.missing_workflows.push(path);
        }
    }
    Ok(())
}

fn terminal(report: &ValidateDocument, policy: &Path) -> String {
    let found = report.files.iter().filter(|file| !file.diagnostics.is_empty());
    let mut blocks: Vec<_> =
        found.map(|f| diagnostics::terminal(&f.path, &f.diagnostics)).collect();
    blocks.extend(report.missing_workflows.iter().map(|path| {
        format!("note: the policy dispatches {}, which does not exist\n", one_line(path))
    }));
    let total = report.files.iter().map(|file| file.diagnostics.len()).sum();
    let checks = count(report.checks.len(), "check");
    let state = match (report.valid, total) {
        (false, _) => format!("invalid: {}", count(total, "error")),
        (true, 0) => format!("valid: {checks}"),
        (true, _) => format!("valid: {checks}, {}", count(total, "warning")),
    };
    blocks.push(format!("{} is {state}", one_line(&policy.display().to_string())));
    blocks.join("\n")
}

fn publish(report: &ValidateDocument) -> anyhow::Result<()> {
    let annotate =
        |file: &ValidatedFileEntry| diagnostics::annotations(&file.path, &file.diagnostics);
    let annotations: Vec<_> = report.files.iter().flat_map(annotate).collect();
    let summary = match report.files.first() {
        Some(policy) if !report.valid => diagnostics::markdown(&policy.diagnostics, GITHUB_LIMIT),
        _ => "The Proofgate policy is valid.".into(),
    };
    actions::publish(&[("valid".into(), report.valid.to_string())], &summary, &annotations)
}
