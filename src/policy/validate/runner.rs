//! `runners`, and a check's choice among them.

use std::time::Duration;

use indexmap::IndexMap;

use super::{PolicyValidator, templates::TemplateScope};
use crate::{
    model::RunnerId,
    policy::{
        DEFAULT_QUEUE_TIMEOUT, RunnerDefinition,
        diagnostic::suggest,
        limits::{MAX_LABEL_BYTES, MAX_LABELS, MAX_PARALLEL, MAX_QUEUE_TIMEOUT},
        raw::{RawCheck, RawRunner},
        yaml::{OrEmpty, YamlMap, YamlText},
    },
};

/// A runner whose templates are still text: their names depend on the check that uses it.
pub struct DeclaredRunner<'a> {
    group: Option<&'a YamlText>,
    labels: Vec<YamlText>,
    max_parallel: Option<u32>,
    queue_timeout: Duration,
}

pub type DeclaredRunners<'a> = IndexMap<&'a str, DeclaredRunner<'a>>;

impl PolicyValidator<'_> {
    pub(super) fn runners<'r>(
        &mut self,
        raw: &'r YamlMap<OrEmpty<RawRunner>>,
    ) -> DeclaredRunners<'r> {
        raw.0.iter().map(|(id, runner)| (id.as_str(), self.declared(runner))).collect()
    }

    fn declared<'r>(&mut self, raw: &'r RawRunner) -> DeclaredRunner<'r> {
        let mut labels = self.optional_items(&raw.labels);
        if let Some(extra) = labels.get(MAX_LABELS) {
            self.error(extra.at, format!("a runner has at most {MAX_LABELS} labels"));
            labels.truncate(MAX_LABELS);
        }
        for text in labels.iter().chain(&*raw.group) {
            if text.trim().is_empty() || text.len() > MAX_LABEL_BYTES {
                self.error(text.at, format!("a label or group has 1 to {MAX_LABEL_BYTES} bytes"));
            }
        }
        let max_parallel = raw.max_parallel.as_ref();
        let queue_timeout = raw.queue_timeout.as_ref();
        DeclaredRunner {
            group: raw.group.as_ref(),
            labels,
            max_parallel: max_parallel.map(|n| self.number("max-parallel", n, 1..=MAX_PARALLEL)),
            queue_timeout: queue_timeout
                .map_or(DEFAULT_QUEUE_TIMEOUT, |t| self.duration(t, MAX_QUEUE_TIMEOUT)),
        }
    }

    pub(super) fn runner_of(
        &mut self,
        check: &RawCheck,
        runners: &DeclaredRunners<'_>,
        scope: &TemplateScope<'_>,
    ) -> Option<RunnerDefinition> {
        let runs_scripts = check.run.is_some() && check.workflow.is_none();
        let Some(id) = &*check.runner else {
            if runs_scripts {
                self.error(scope.check.at, format!("`{}` has no `runner`", scope.check))
                    .hint("add `runner`, with an id from `runners`");
            }
            return None;
        };
        let Some(declared) = runners.get(id.as_str()) else {
            let hint = if runners.is_empty() {
                format!("declare it at the top: `runners: {{ {id}: {{ labels: [{id}] }} }}`")
            } else {
                suggest(id, runners.keys().copied())
            };
            self.error(id.at, format!("there is no runner `{id}` under `runners`")).hint(hint);
            return None;
        };
        if runs_scripts && declared.labels.is_empty() && declared.group.is_none() {
            self.error(id.at, format!("the runner `{id}` has no `labels` or `group`"))
                .hint("add one; only a check with `workflow` finds its own runner");
        }
        let is_short = |text: &&YamlText| text.len() <= MAX_LABEL_BYTES;
        let labels = declared.labels.iter().filter(is_short);
        Some(RunnerDefinition {
            id: RunnerId::new(id.as_str()),
            group: declared.group.filter(is_short).map(|group| self.template(group, scope)),
            labels: labels.map(|label| self.template(label, scope)).collect(),
            max_parallel: declared.max_parallel,
            queue_timeout: declared.queue_timeout,
        })
    }
}
