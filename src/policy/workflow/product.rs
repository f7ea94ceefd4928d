//! What works on github.com and not on Enterprise Server, and the other way round.

use super::{node::YamlNode, review::WorkflowReview};
use crate::{model::GitHubProduct, policy::DiagnosticSeverity};

impl WorkflowReview<'_> {
    pub(super) fn fit(&mut self, product: GitHubProduct) {
        if product == GitHubProduct::EnterpriseServer {
            for mode in self.settings("cache-mode") {
                self.warn(
                    mode.at(),
                    "Enterprise Server has no `cache-mode`, and will not read this workflow",
                    "remove it; `proofgate init --github enterprise-server` writes a job workflow that fits",
                );
            }
        }
        for step in self.jobs().filter_map(|job| job.get("steps")).flat_map(YamlNode::items) {
            self.upload_action(step, product);
        }
    }

    fn upload_action(&mut self, step: &YamlNode, product: GitHubProduct) {
        // A workflow for both products chooses its step by the server's address.
        let condition = step.get("if").and_then(YamlNode::word).unwrap_or_default();
        if condition.contains("server_url") {
            return;
        }
        let Some(uses) = step.get("uses") else { return };
        match (product, self.upload_version(uses)) {
            (GitHubProduct::EnterpriseServer, Some(4..)) => self.warn(
                uses.at(),
                "this version of upload-artifact fails on Enterprise Server",
                "use v3; `proofgate init --github enterprise-server` writes a job workflow that fits",
            ),
            (GitHubProduct::Cloud, Some(..4)) => self.warn(
                uses.at(),
                "this version of upload-artifact works only on Enterprise Server",
                "use v4 or later; `proofgate init --github cloud` writes a job workflow that fits",
            ),
            _ => {}
        }
    }

    /// The major version: that of the tag, or of the comment beside a pinned commit.
    fn upload_version(&self, uses: &YamlNode) -> Option<u32> {
        let major = |tag: &str| tag.strip_prefix('v')?.split(['.', '-', ' ']).next()?.parse().ok();
        let git_ref = uses.word()?.strip_prefix("actions/upload-artifact@")?;
        let line = self.source.diagnostic(DiagnosticSeverity::Warning, uses.at(), "").source_line;
        major(git_ref).or_else(|| major(line.split_once('#')?.1.trim()))
    }
}
