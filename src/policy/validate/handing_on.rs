//! `outputs` and `shards`, and whether each cell can have what it needs.

use serde_saphyr::Location;

use super::validator::PolicyValidator;
use crate::{
    model::{BaseTree, Pattern, Patterns},
    policy::cell::{MatrixCell, agree},
    policy::limits::{MAX_PRODUCERS, MAX_SHARDS},
    policy::raw::RawCheck,
    policy::valid::{Check, Policy},
    policy::yaml::YamlText,
};

impl PolicyValidator<'_> {
    pub(super) fn outputs(&mut self, raw: &RawCheck) -> Patterns {
        let Some(list) = &*raw.outputs else { return Patterns::default() };
        if raw.tests.is_some() || raw.benchmark.is_some() || raw.shards.is_some() {
            self.error(list.at, "a check with `outputs` has no `tests`, `benchmark` or `shards`")
                .hint("make the build a check of its own, and name it in this one's `needs`");
        }
        let items = self.nonempty_items(list);
        let patterns = Patterns(items.iter().filter_map(|item| self.output(item)).collect());
        if !patterns.is_empty() && patterns.0.iter().all(Pattern::is_negated) {
            self.error(list.at, "`outputs` only leaves files out").hint("name a folder first");
        }
        patterns
    }

    fn output(&mut self, text: &YamlText) -> Option<Pattern> {
        let path = text.trim_start_matches("./").trim_end_matches('/');
        let is_absolute = text.starts_with(['/', '\\', '~', '$']) || path.get(1..2) == Some(":");
        let leaves = |segment| matches!(segment, "" | "." | ".." | ".git");
        if is_absolute || path.trim_start_matches('!').split(['/', '\\']).any(leaves) {
            self.error(text.at, format!("the output `{text}` is no path inside the checkout"))
                .hint("build into a folder of the checkout, and name it, as in `outputs: [build]`");
            return None;
        }
        self.compile(path).map_err(|cause| self.error(text.at, cause)).ok()
    }

    pub(super) fn shards(&mut self, raw: &RawCheck) -> Option<u32> {
        let shards = raw.shards.as_ref()?;
        if raw.benchmark.is_some() {
            self.error(shards.at, "a benchmark has no `shards`")
                .hint("split it with a `matrix`, so that each part has both sides on one machine");
        }
        Some(self.number("shards", shards, 1..=MAX_SHARDS).clamp(1, MAX_SHARDS))
    }

    pub(super) fn needed_cells(&mut self, written: &[(YamlText, RawCheck)], policy: &Policy) {
        for (id, raw) in written {
            let (Some(check), Some(needs)) = (policy.checks.get(id.as_str()), &*raw.needs) else {
                continue;
            };
            for need in check.needs.iter().filter_map(|need| policy.checks.get(need)) {
                self.need_of_each_cell(needs.at, check, need);
            }
            let producers = check.cells.iter().map(|cell| policy.producers_for(check, cell).len());
            let most = producers.max().unwrap_or(0);
            if most > MAX_PRODUCERS {
                let message = format!("a job gets the outputs of at most {MAX_PRODUCERS} cells");
                self.error(needs.at, message)
                    .hint("give both checks the axes that tell them apart");
            }
            let base_tree = raw.tests.as_ref().and_then(|tests| tests.base_tree.as_ref());
            if let Some(base_tree) = base_tree
                && most > 0
                && base_tree.value == BaseTree::Shared
            {
                self.error(base_tree.at, "the base would get the head's outputs")
                    .hint("remove `base-tree`");
            }
        }
    }

    fn need_of_each_cell(&mut self, at: Location, check: &Check, need: &Check) {
        let lacks_match = |cell: &&MatrixCell| !need.cells.iter().any(|other| agree(cell, other));
        let Some(cell) = check.cells.iter().find(lacks_match) else { return };
        if need.cells.is_empty() {
            return;
        }
        let message = format!("no cell of `{}` agrees with `{}`", need.id, check.cell_name(cell));
        if need.has_outputs() {
            self.error(at, message).hint("add a cell that builds for it, or `exclude` this one");
        } else {
            self.warn(at, message).hint("so it waits for all of them");
        }
    }
}
