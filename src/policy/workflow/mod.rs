//! What breaks a workflow, or makes it unsafe, once Proofgate dispatches it.

mod dispatch;
mod node;
mod product;
mod review;
mod trust;

use std::collections::BTreeSet;

use review::WorkflowReview;

use super::{
    Check, CheckWork, Diagnostic, DiagnosticSeverity, Policy, diagnostic::in_file_order,
    source::YamlSource,
};
use crate::model::GitHubProduct;

impl Check {
    /// The file under `.github/workflows` that is dispatched for the check.
    pub fn workflow_file(&self) -> &str {
        match &self.work {
            CheckWork::Exec(exec) => &exec.job_workflow,
            CheckWork::Workflow(workflow) => &workflow.file,
        }
    }
}

impl Policy {
    pub fn workflow_files(&self) -> BTreeSet<&str> {
        self.checks.values().map(Check::workflow_file).collect()
    }
}

/// Warnings at lines of `file`, a name under `.github/workflows`. None if no check dispatches it.
pub fn workflow_warnings(
    policy: &Policy,
    file: &str,
    bytes: &[u8],
    product: GitHubProduct,
) -> Vec<Diagnostic> {
    review(policy, file, bytes, |review| {
        review.dispatch();
        review.fit(product);
        if review.checks.iter().any(|check| check.on.takes_pull_requests()) {
            review.trust(product);
        }
    })
}

/// The subset of [`workflow_warnings`] for which GitHub refuses the dispatch.
pub fn dispatch_refusals(policy: &Policy, file: &str, bytes: &[u8]) -> Vec<Diagnostic> {
    review(policy, file, bytes, |review| review.trigger())
}

/// The subset of [`workflow_warnings`] for which the workflow fails on this product of GitHub's.
pub fn product_misfits(
    policy: &Policy,
    file: &str,
    bytes: &[u8],
    product: GitHubProduct,
) -> Vec<Diagnostic> {
    review(policy, file, bytes, |review| review.fit(product))
}

fn review(
    policy: &Policy,
    file: &str,
    bytes: &[u8],
    inspect: impl FnOnce(&mut WorkflowReview),
) -> Vec<Diagnostic> {
    let name = file.rsplit('/').next().unwrap_or(file);
    let checks: Vec<_> = policy.checks.values().filter(|c| c.workflow_file() == name).collect();
    if checks.is_empty() {
        return Vec::new();
    }
    let reviewed = YamlSource::decode(bytes).and_then(|source| {
        let root = source.read()?;
        let mut review =
            WorkflowReview { source: &source, root: &root, checks: &checks, found: Vec::new() };
        inspect(&mut review);
        Ok(review.found)
    });
    let found = reviewed.unwrap_or_else(|error| {
        vec![Diagnostic { severity: DiagnosticSeverity::Warning, ..error }]
    });
    in_file_order(found.iter())
}
