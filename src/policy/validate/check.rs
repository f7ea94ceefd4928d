//! One check, from its parts.

use std::time::Duration;

use super::{PolicyValidator, runner::DeclaredRunners, templates::TemplateScope};
use crate::{
    model::{CheckId, HOSTED_TIMEOUT, PatternUse},
    policy::template::{TemplatePiece, TextTemplate},
    policy::{
        Check, CheckTriggers, ForkPolicy,
        limits::MAX_TIMEOUT,
        raw::{RawCheck, RawPolicy},
        valid::CheckRunLayout,
        yaml::YamlText,
    },
};

/// A team's own workflow sets its own limits, and has this one from GitHub unless it does.
const WORKFLOW_TIMEOUT: Duration = Duration::from_hours(6);

/// A larger matrix is one check run, unless the policy says otherwise.
const MAX_CELLS_APART: usize = 16;

/// What the top of the policy gives every check.
pub struct PolicyDefaults<'a> {
    pub policy: &'a RawPolicy,
    pub on: &'a CheckTriggers,
    pub runners: &'a DeclaredRunners<'a>,
}

impl PolicyValidator<'_> {
    /// Leaves `needs` empty, as resolving them takes all the checks.
    pub(super) fn check(
        &mut self,
        id: &YamlText,
        raw: &RawCheck,
        defaults: &PolicyDefaults<'_>,
    ) -> Check {
        self.check_id(id);
        let on = raw.on.as_ref().map_or_else(|| defaults.on.clone(), |on| self.triggers(on));
        let required = raw.required.unwrap_or(true);
        self.require_a_trigger(id, &on, required);
        let cells = self.cells(raw.matrix.as_ref());
        let scope = TemplateScope::new(id, raw, &cells, defaults.policy);
        let forks = if raw.workflow.is_some() { ForkPolicy::Never } else { ForkPolicy::Approve };
        let usual_layout = if cells.len() > MAX_CELLS_APART {
            CheckRunLayout::One
        } else {
            CheckRunLayout::PerCell
        };
        let timeout = raw.timeout.as_ref();
        let usual_timeout = if raw.workflow.is_some() { WORKFLOW_TIMEOUT } else { HOSTED_TIMEOUT };
        let cell_name = raw.name.as_ref().and_then(|name| self.name_template(name, &scope));
        let name = if cell_name.is_some() { id } else { raw.name.as_ref().unwrap_or(id) };
        let mut check = Check {
            id: CheckId::new(id.as_str()),
            name: name.value.clone(),
            cell_name,
            condition: self.condition(raw, defaults.policy),
            paths: self.filter("paths", &raw.paths, &raw.paths_ignore, PatternUse::Paths),
            required,
            needs: Vec::new(),
            forks: raw.forks.unwrap_or(forks),
            inputs: self.inputs(&raw.inputs),
            runner: self.runner_of(raw, defaults.runners, &scope),
            timeout: timeout.map_or(usual_timeout, |text| self.duration(text, MAX_TIMEOUT)),
            work: self.work(raw, &on, &scope),
            kind: self.kind(raw, &on),
            check_runs: raw.check_runs.unwrap_or(usual_layout),
            on,
            cells,
            bisect_jobs: None,
        };
        check.bisect_jobs = self.bisect(raw, &check);
        check
    }

    /// `None` for a name that is plain text.
    fn name_template(
        &mut self,
        name: &YamlText,
        scope: &TemplateScope<'_>,
    ) -> Option<TextTemplate> {
        if !name.contains("${{") {
            return None;
        }
        let template = self.template(name, scope);
        let is_fixed = |piece: &TemplatePiece| {
            matches!(piece, TemplatePiece::Text(_) | TemplatePiece::Matrix(_))
        };
        if !template.pieces().iter().all(is_fixed) {
            self.error(name.at, "a name can use only `${{ matrix.NAME }}`")
                .hint("branch rules require a check by its name, so it is the same in every run");
            return None;
        }
        Some(template)
    }

    /// Only a pull request or a push has a roll-up that can wait for a check.
    fn require_a_trigger(&mut self, id: &YamlText, on: &CheckTriggers, required: bool) {
        if on.guards_merges() || on.push.is_some() {
            return;
        }
        if required {
            self.error(id.at, format!("`{id}` is required, but no pull request or push starts it"))
                .hint("add `pull_request` to its `on`, or set `required: false`");
        } else if !on.command && !on.manual && on.schedule.is_empty() {
            self.warn(id.at, format!("nothing starts `{id}`")).hint("add a trigger to its `on`");
        }
    }
}
