//! `runners`, and a check's choice among them.

use std::time::Duration;

use indexmap::IndexMap;
use itertools::Itertools;

use super::{PolicyValidator, templates::TemplateScope};
use crate::{
    model::{MemberId, RepoName, RunnerId, json},
    policy::limits::MAX_POOL_MEMBERS,
    policy::raw::{RawLabelSource, RawPoolMember},
    policy::valid::{LabelSourceDefinition, MemberDefinition},
    policy::yaml::{Located, YamlList},
    policy::{
        DEFAULT_QUEUE_TIMEOUT, RunnerDefinition,
        diagnostic::suggest,
        limits::{MAX_LABEL_BYTES, MAX_LABELS, MAX_PARALLEL, MAX_QUEUE_TIMEOUT},
        raw::{RawCheck, RawRunner},
        yaml::{OrEmpty, YamlMap, YamlText},
    },
};

/// Long enough for a machine that is started on demand.
const DEFAULT_PICKUP_TIMEOUT: Duration = Duration::from_mins(5);

/// A runner whose templates are still text: their names depend on the check that uses it.
pub struct DeclaredRunner<'a> {
    own: DeclaredMachines<'a>,
    pool: Vec<DeclaredMachines<'a>>,
    from: Option<(RepoName, &'a RawLabelSource)>,
    queue_timeout: Duration,
    pickup_timeout: Duration,
}

/// What a runner and a member of its pool both have.
struct DeclaredMachines<'a> {
    group: Option<&'a YamlText>,
    labels: Vec<YamlText>,
    max_parallel: Option<u32>,
}

impl DeclaredMachines<'_> {
    fn names_none(&self) -> bool {
        self.labels.is_empty() && self.group.is_none()
    }

    fn id(&self) -> MemberId {
        let labels = self.labels.iter().map(|label| label.as_str()).sorted().collect_vec();
        MemberId::new(json::compact(&(self.group.map(|group| group.as_str()), labels)))
    }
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
        let own = self.machines(&raw.labels, &raw.group, &raw.max_parallel);
        let mut pool = Vec::new();
        if let Some(members) = &*raw.pool {
            if !own.names_none() {
                self.error(members.at, "a runner has a `pool`, or `labels` and `group`, not both")
                    .hint("give them to each member");
            }
            pool = self.pool(members);
        }
        let mut timeout = |text: &Option<YamlText>, default| {
            text.as_ref().map_or(default, |text| self.duration(text, MAX_QUEUE_TIMEOUT))
        };
        DeclaredRunner {
            queue_timeout: timeout(&raw.queue_timeout, DEFAULT_QUEUE_TIMEOUT),
            pickup_timeout: timeout(&raw.pickup_timeout, DEFAULT_PICKUP_TIMEOUT),
            from: raw.from.as_ref().and_then(|from| Some((self.label_source(from)?, from))),
            own,
            pool,
        }
    }

    fn machines<'r>(
        &mut self,
        labels: &Option<YamlList>,
        group: &'r Option<YamlText>,
        max_parallel: &Option<Located<u32>>,
    ) -> DeclaredMachines<'r> {
        let mut labels = self.optional_items(labels);
        if let Some(extra) = labels.get(MAX_LABELS) {
            self.error(extra.at, format!("a runner has at most {MAX_LABELS} labels"));
            labels.truncate(MAX_LABELS);
        }
        for text in labels.iter().chain(group) {
            if text.trim().is_empty() || text.len() > MAX_LABEL_BYTES {
                self.error(text.at, format!("a label or group has 1 to {MAX_LABEL_BYTES} bytes"));
            }
        }
        let max_parallel =
            max_parallel.as_ref().map(|n| self.number("max-parallel", n, 1..=MAX_PARALLEL));
        DeclaredMachines { group: group.as_ref(), labels, max_parallel }
    }

    fn pool<'r>(
        &mut self,
        written: &'r Located<Vec<Located<RawPoolMember>>>,
    ) -> Vec<DeclaredMachines<'r>> {
        if !(1..=MAX_POOL_MEMBERS).contains(&written.len()) {
            self.error(written.at, format!("a pool has 1 to {MAX_POOL_MEMBERS} members"));
        }
        let mut members: Vec<DeclaredMachines<'r>> = Vec::new();
        for raw in written.iter().take(MAX_POOL_MEMBERS) {
            let member = self.machines(&raw.labels, &raw.group, &raw.max_parallel);
            if member.names_none() {
                self.error(raw.at, "the member has no `labels` or `group`");
            } else if members.iter().any(|earlier| earlier.id() == member.id()) {
                self.error(raw.at, "the pool has this member twice")
                    .hint("keep one, with the sum of their `max-parallel`");
            }
            members.push(member);
        }
        members
    }

    fn label_source(&mut self, raw: &RawLabelSource) -> Option<RepoName> {
        if raw.path.split('/').any(|segment| matches!(segment, "" | "." | "..")) {
            self.error(raw.path.at, format!("`{}` is no path from a repository's root", raw.path));
        }
        if !raw.pointer.is_empty() && !raw.pointer.starts_with('/') {
            self.error(raw.pointer.at, "a JSON pointer starts with `/`")
                .hint("write the keys that lead to the labels, as in `/gpu/linux/labels`");
        }
        let repo = raw.repo.parse().ok();
        if repo.is_none() {
            self.error(raw.repo.at, format!("`{}` is no repository", raw.repo))
                .hint("write OWNER/NAME");
        }
        repo
    }

    fn member(
        &mut self,
        declared: &DeclaredMachines<'_>,
        scope: &TemplateScope<'_>,
    ) -> MemberDefinition {
        let is_short = |text: &&YamlText| text.len() <= MAX_LABEL_BYTES;
        let labels = declared.labels.iter().filter(is_short);
        MemberDefinition {
            id: declared.id(),
            group: declared.group.filter(is_short).map(|group| self.template(group, scope)),
            labels: labels.map(|label| self.template(label, scope)).collect(),
            max_parallel: declared.max_parallel,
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
        if runs_scripts && declared.own.names_none() && declared.pool.is_empty() {
            self.error(id.at, format!("the runner `{id}` has no `labels` or `group`"))
                .hint("add one; only a check with `workflow` finds its own runner");
        }
        let MemberDefinition { group, labels, max_parallel, .. } =
            self.member(&declared.own, scope);
        let from = declared.from.as_ref().map(|(repo, raw)| LabelSourceDefinition {
            repo: repo.clone(),
            path: raw.path.value.clone(),
            pointer: self.template(&raw.pointer, scope),
        });
        Some(RunnerDefinition {
            id: RunnerId::new(id.as_str()),
            group,
            labels,
            max_parallel,
            queue_timeout: declared.queue_timeout,
            pool: declared.pool.iter().map(|member| self.member(member, scope)).collect(),
            from,
            pickup_timeout: declared.pickup_timeout,
        })
    }
}
