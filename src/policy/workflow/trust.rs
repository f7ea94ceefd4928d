//! A dispatched run has the default branch's privileges, and here it runs a pull request's code.

use super::{
    node::YamlNode,
    review::{WorkflowReview, dotted_names},
};
use crate::model::GitHubProduct;

impl WorkflowReview<'_> {
    pub(super) fn trust(&mut self, product: GitHubProduct) {
        self.secrets();
        self.id_token();
        // Enterprise Server has no key that would forbid them.
        if product == GitHubProduct::Cloud {
            self.cache_writes();
        }
    }

    fn secrets(&mut self) {
        let is_secret = |name: &str| {
            name.split('.').next() == Some("secrets")
                && !name.eq_ignore_ascii_case("secrets.GITHUB_TOKEN")
        };
        let expressions = self.expressions().into_iter();
        let read = expressions.filter(|(_, _, text)| dotted_names(text).any(is_secret));
        let inherited =
            self.settings("secrets").into_iter().filter(|n| n.word() == Some("inherit"));
        for node in read.map(|(_, node, _)| node).chain(inherited) {
            self.warn(
                node.at(),
                "a pull request's code can read this secret",
                "use it in a job that runs none of that code, and keep `forks: never`",
            );
        }
    }

    fn id_token(&mut self) {
        for permissions in self.settings("permissions") {
            let grant = permissions.get("id-token").unwrap_or(permissions);
            if matches!(grant.word(), Some("write" | "write-all")) {
                self.warn(
                    grant.at(),
                    "with `id-token`, a pull request's code gets the default branch's cloud identity",
                    "grant it only to a job that runs none of that code, and keep `forks: never`",
                );
            }
        }
    }

    /// Any step can write the cache, so having no cache action is no defence.
    fn cache_writes(&mut self) {
        let top = self.root.get("cache-mode");
        for mode in self.jobs().map(|job| job.get("cache-mode").or(top)) {
            if !matches!(mode.and_then(YamlNode::word), Some("read" | "none")) {
                self.warn(
                    mode.unwrap_or(self.root).at(),
                    "a pull request's code can write caches that the default branch restores",
                    "set `cache-mode: read` at the top of the workflow",
                );
            }
        }
    }
}
