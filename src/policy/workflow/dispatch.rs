//! A workflow that was written for `pull_request` and `push` sees another event under dispatch.

use super::{
    node::YamlNode,
    review::{WorkflowReview, dotted_names},
};
use crate::policy::{Check, CheckWork, TemplatePiece, nearest};

/// The inputs of the job workflow and of its extended copies.
const JOB_INPUTS: [&str; 4] = ["id", "runs-on", "container", "job"];

impl Check {
    fn dispatch_inputs(&self) -> Vec<&str> {
        match &self.work {
            CheckWork::Exec(_) => JOB_INPUTS.into(),
            CheckWork::Workflow(workflow) => workflow.inputs.keys().map(String::as_str).collect(),
        }
    }

    /// The inputs of the check's dispatch that hold one of the pieces.
    fn inputs_with(&self, pieces: &[TemplatePiece]) -> Vec<&str> {
        let CheckWork::Workflow(workflow) = &self.work else { return vec!["id"] };
        let holding = workflow.inputs.iter().filter(|(_, v)| pieces.iter().any(|p| v.uses(p)));
        holding.map(|(name, _)| name.as_str()).collect()
    }
}

impl WorkflowReview<'_> {
    pub(super) fn dispatch(&mut self) {
        self.trigger();
        self.run_name();
        self.concurrency();
        self.event_uses();
    }

    pub(super) fn trigger(&mut self) {
        if self.jobs().next().is_none() {
            self.warn(self.root.at(), "the workflow has no jobs", "add one under `jobs`");
        }
        let on = self.root.get("on").unwrap_or(self.root);
        let mut listed = [on].into_iter().chain(on.items());
        let named = || listed.find(|event| event.word() == Some("workflow_dispatch"));
        match on.get("workflow_dispatch").or_else(named) {
            Some(trigger) => self.inputs(trigger),
            None => self.warn(
                on.at(),
                "the workflow cannot be dispatched",
                "add `workflow_dispatch` to its `on`",
            ),
        }
    }

    fn inputs(&mut self, trigger: &YamlNode) {
        let declared = trigger.get("inputs").map_or(&[][..], YamlNode::entries);
        let declared_names = || declared.iter().map(|(name, _)| name.as_str());
        for check in self.checks {
            let given = check.dispatch_inputs();
            for name in given.iter().filter(|name| !declared_names().any(|d| d == **name)) {
                let hint = match nearest(name, declared_names()) {
                    Some(near) => format!("did the policy mean `{near}`?"),
                    None => "declare it under `on.workflow_dispatch.inputs`".into(),
                };
                let message = format!("GitHub will refuse the undeclared input `{name}`");
                self.warn(trigger.at(), &message, &hint);
            }
            for (name, input) in declared {
                let required = input.get("required").and_then(|flag| self.source.scalar(&flag.0));
                if required.is_some_and(|flag| flag.eq_ignore_ascii_case("true"))
                    && input.get("default").is_none()
                    && !given.contains(&name.as_str())
                {
                    let message =
                        format!("`{name}` is required, and `{}` does not pass it", check.id);
                    let hint = "pass it under `workflow.inputs`, or give it a default";
                    self.warn(name.at, &message, hint);
                }
            }
        }
    }

    fn run_name(&mut self) {
        let run_name = self.root.get("run-name");
        let text = run_name.and_then(YamlNode::word).unwrap_or_default();
        if !self.depends_on(text, &[TemplatePiece::Id]) {
            self.warn(
                run_name.unwrap_or(self.root).at(),
                "no `run-name` shows the job's id, by which a run is found if the dispatch returns none",
                "pass `${{ id }}` as an input, and write `run-name: NAME ${{ inputs.id }}`",
            );
        }
    }

    fn concurrency(&mut self) {
        let distinguishing = [TemplatePiece::Id, TemplatePiece::Pr, TemplatePiece::HeadSha];
        for setting in self.settings("concurrency") {
            let group = setting.get("group").unwrap_or(setting);
            let text = group.word().unwrap_or_default();
            if !dotted_names(text).any(|name| name == "github.run_id")
                && !self.depends_on(text, &distinguishing)
            {
                self.warn(
                    group.at(),
                    "all dispatched runs have one ref and share this group, so they cancel each other",
                    "remove `concurrency`: Proofgate cancels outdated jobs, and has `max-parallel`",
                );
            }
        }
    }

    /// Whether, for every check, the text reads an input that holds one of the pieces.
    fn depends_on(&self, text: &str, pieces: &[TemplatePiece]) -> bool {
        let read = || dotted_names(text).filter_map(|name| Some(name.split_once("inputs.")?.1));
        self.checks.iter().all(|check| {
            let carriers = check.inputs_with(pieces);
            read().any(|input| carriers.contains(&input))
        })
    }

    fn event_uses(&mut self) {
        for (key, node, expression) in self.expressions() {
            let reads = |wanted: &[&str]| {
                dotted_names(expression)
                    .any(|name| wanted.iter().any(|start| name.starts_with(start)))
            };
            if matches!(key, "concurrency" | "group")
                || reads(&["workflow_dispatch", "inputs.", "github.event.inputs."])
            {
                continue;
            }
            if reads(&["github.event_name"]) {
                self.warn(
                    node.at(),
                    "`github.event_name` is always `workflow_dispatch` in a dispatched run",
                    "decide by an input, such as one that gets `${{ pr }}`",
                );
            } else if reads(&["github.event.pull_request", "github.base_ref", "github.head_ref"]) {
                self.warn(
                    node.at(),
                    "a dispatched run has no pull request, so this is empty",
                    "pass `${{ pr }}`, `${{ head.sha }}` or `${{ base.ref }}` as an input",
                );
            }
        }
    }
}
