//! What breaks a workflow, or makes it unsafe, once Proofgate dispatches it.

mod dispatch;
mod node;
mod trust;

use std::collections::BTreeSet;

use node::YamlNode;
use serde_saphyr::Location;

use super::{
    Check, CheckWork, Diagnostic, DiagnosticSeverity, Policy, TemplatePiece,
    limits::MAX_DIAGNOSTICS, source::YamlSource,
};

/// The inputs of the job workflow and of its extended copies.
const JOB_INPUTS: [&str; 4] = ["id", "runs-on", "container", "job"];

impl Check {
    /// The file under `.github/workflows` that is dispatched for it.
    pub fn workflow_file(&self) -> &str {
        match &self.work {
            CheckWork::Exec(exec) => &exec.job_workflow,
            CheckWork::Workflow(workflow) => &workflow.file,
        }
    }

    fn dispatch_inputs(&self) -> Vec<&str> {
        match &self.work {
            CheckWork::Exec(_) => JOB_INPUTS.into(),
            CheckWork::Workflow(workflow) => workflow.inputs.keys().map(String::as_str).collect(),
        }
    }

    /// The inputs of its dispatch that hold one of these.
    fn inputs_with(&self, pieces: &[TemplatePiece]) -> Vec<&str> {
        let CheckWork::Workflow(workflow) = &self.work else { return vec!["id"] };
        let holding = workflow.inputs.iter().filter(|(_, v)| pieces.iter().any(|p| v.uses(p)));
        holding.map(|(name, _)| name.as_str()).collect()
    }
}

impl Policy {
    pub fn workflow_files(&self) -> BTreeSet<&str> {
        self.checks.values().map(Check::workflow_file).collect()
    }
}

/// Warnings at lines of `file`, a name under `.github/workflows`. None if no check dispatches it.
pub fn workflow_warnings(policy: &Policy, file: &str, bytes: &[u8]) -> Vec<Diagnostic> {
    review(policy, file, bytes, |review| {
        review.dispatch();
        if review.checks.iter().any(|check| check.on.pull_request.is_some() || check.on.command) {
            review.trust();
        }
    })
}

/// Those of [`workflow_warnings`] for which GitHub refuses the dispatch.
pub fn dispatch_refusals(policy: &Policy, file: &str, bytes: &[u8]) -> Vec<Diagnostic> {
    review(policy, file, bytes, |review| review.trigger())
}

fn review(policy: &Policy, file: &str, bytes: &[u8], look: fn(&mut Review)) -> Vec<Diagnostic> {
    let name = file.rsplit('/').next().unwrap_or(file);
    let checks: Vec<_> = policy.checks.values().filter(|c| c.workflow_file() == name).collect();
    if checks.is_empty() {
        return Vec::new();
    }
    let reviewed = YamlSource::decode(bytes).and_then(|source| {
        let root = source.read()?;
        let mut review =
            Review { source: &source, root: &root, checks: &checks, found: Vec::new() };
        look(&mut review);
        Ok(review.found)
    });
    let mut found = reviewed.unwrap_or_else(|error| {
        vec![Diagnostic { severity: DiagnosticSeverity::Warning, ..error }]
    });
    found.sort_by(|a, b| (a.line, a.column, &a.message).cmp(&(b.line, b.column, &b.message)));
    found.dedup();
    found.truncate(MAX_DIAGNOSTICS);
    found
}

struct Review<'a> {
    source: &'a YamlSource,
    root: &'a YamlNode,
    /// Those that dispatch the workflow.
    checks: &'a [&'a Check],
    found: Vec<Diagnostic>,
}

impl<'a> Review<'a> {
    fn warn(&mut self, at: Location, message: &str, hint: &str) {
        self.found
            .push_mut(self.source.diagnostic(DiagnosticSeverity::Warning, at, message))
            .hint(hint);
    }

    fn jobs(&self) -> impl Iterator<Item = &'a YamlNode> + use<'a> {
        self.root.get("jobs").into_iter().flat_map(YamlNode::entries).map(|(_, job)| job)
    }

    /// A key's values at the top of the workflow and in each job.
    fn settings(&self, key: &str) -> Vec<&'a YamlNode> {
        [self.root].into_iter().chain(self.jobs()).filter_map(|node| node.get(key)).collect()
    }

    /// Every expression, with the key and the node that hold it. `if` needs no `${{ }}`.
    fn expressions(&self) -> Vec<(&'a str, &'a YamlNode, &'a str)> {
        let mut all = Vec::new();
        self.root.walk("", &mut |key, node| match node.word() {
            Some(condition) if key == "if" => all.push((key, node, condition)),
            Some(text) => all.extend(
                text.split("${{").skip(1).filter_map(|t| Some((key, node, t.split_once("}}")?.0))),
            ),
            None => {}
        });
        all
    }
}

/// The dotted names in a text, such as `inputs.head-sha`.
fn names(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric() && !"._-".contains(c))
}
