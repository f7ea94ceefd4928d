//! A workflow under review: its YAML, and the warnings so far.

use serde_saphyr::Location;

use super::node::YamlNode;
use crate::policy::{Check, Diagnostic, DiagnosticSeverity, source::YamlSource};

pub struct WorkflowReview<'a> {
    pub source: &'a YamlSource,
    pub root: &'a YamlNode,
    /// The checks that dispatch the workflow.
    pub checks: &'a [&'a Check],
    pub found: Vec<Diagnostic>,
}

impl<'a> WorkflowReview<'a> {
    pub fn warn(&mut self, at: Location, message: &str, hint: &str) {
        self.found
            .push_mut(self.source.diagnostic(DiagnosticSeverity::Warning, at, message))
            .hint(hint);
    }

    pub fn jobs(&self) -> impl Iterator<Item = &'a YamlNode> + use<'a> {
        self.root.get("jobs").into_iter().flat_map(YamlNode::entries).map(|(_, job)| job)
    }

    /// A key's values at the top of the workflow and in each job.
    pub fn settings(&self, key: &str) -> Vec<&'a YamlNode> {
        [self.root].into_iter().chain(self.jobs()).filter_map(|node| node.get(key)).collect()
    }

    /// Every expression, with the key and the node that hold it. `if` needs no `${{ }}`.
    pub fn expressions(&self) -> Vec<(&'a str, &'a YamlNode, &'a str)> {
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
pub fn dotted_names(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric() && !"._-".contains(c))
}
