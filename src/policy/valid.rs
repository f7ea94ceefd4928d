//! A policy that has passed validation, with its defaults filled in.

use std::{collections::BTreeMap, collections::BTreeSet, time::Duration};

use indexmap::IndexMap;
use itertools::Itertools;
use regex::Regex;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    InputValues, MatrixCell, TemplatePiece, TextTemplate, cell::agree, cell_values, with_cell,
};
use crate::model::{
    CheckId, CheckKind, CheckScripts, MemberId, PatternFilter, Patterns, RepoName, RunnerId,
};

#[derive(Debug, Clone)]
pub struct Policy {
    /// In the file's order, except that a check comes after those it needs.
    pub checks: IndexMap<CheckId, Check>,
    pub flags: BTreeMap<String, Patterns>,
    /// Who may `/override` anything but a benchmark regression, which any writer may accept.
    pub override_needs: RepoRole,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename = "Role", rename_all = "snake_case")]
pub enum RepoRole {
    Write,
    Admin,
}

#[derive(Debug, Clone)]
pub struct Check {
    pub id: CheckId,
    /// The id, if each cell has a name of its own.
    pub name: String,
    /// A `name` with matrix values in it.
    pub cell_name: Option<TextTemplate>,
    pub on: CheckTriggers,
    pub paths: PatternFilter,
    pub condition: CheckCondition,
    pub required: bool,
    pub needs: Vec<CheckId>,
    pub forks: ForkPolicy,
    pub inputs: IndexMap<String, InputDefinition>,
    /// There is at least one cell.
    pub cells: Vec<MatrixCell>,
    pub check_runs: CheckRunLayout,
    /// A check with `run` always has a runner.
    pub runner: Option<RunnerDefinition>,
    pub timeout: Duration,
    pub work: CheckWork,
    pub kind: CheckKind,
    /// The most probes of a search for a culprit. `None` without `bisect`.
    pub bisect_jobs: Option<u32>,
}

/// How the cells of a matrix are reported.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename = "CheckRuns", rename_all = "kebab-case")]
pub enum CheckRunLayout {
    /// A check run for each cell.
    PerCell,
    /// One check run, with a table of the cells.
    One,
}

impl Policy {
    /// The cells whose outputs a cell of `check` gets, in the policy's order.
    pub fn producers_for(&self, check: &Check, cell: &MatrixCell) -> Vec<(&Check, &MatrixCell)> {
        let mut producers = Vec::new();
        if check.scripts().is_none() {
            return producers;
        }
        let places = check.needs.iter().filter_map(|id| self.checks.get_index_of(id)).sorted();
        for need in places.map(|place| &self.checks[place]).filter(|need| need.has_outputs()) {
            producers.extend(need.cells_needed_by(cell).into_iter().map(|cell| (need, cell)));
        }
        producers
    }

    pub fn has_reuse(&self) -> bool {
        self.checks.values().any(|check| check.reuse_for().is_some())
    }

    /// The labels that some check asks for and that a pull request with `present` lacks.
    pub fn absent_labels(&self, present: &[String]) -> BTreeSet<String> {
        let present: BTreeSet<String> = present.iter().map(|label| label.to_lowercase()).collect();
        let wanted = self.checks.values().flat_map(|check| &check.condition.labels);
        wanted.filter(|label| !present.contains(&label.to_lowercase())).cloned().collect()
    }
}

/// A check's `if`. An empty list asks for nothing.
#[derive(Debug, Clone, Default)]
pub struct CheckCondition {
    pub flags: Vec<String>,
    pub not_flags: Vec<String>,
    pub labels: Vec<String>,
}

impl Check {
    pub fn check_run_names(&self) -> Vec<String> {
        match self.check_runs {
            CheckRunLayout::PerCell => self.cells.iter().map(|cell| self.cell_name(cell)).collect(),
            CheckRunLayout::One => vec![self.name.clone()],
        }
    }
    /// The name of a cell's check run.
    pub fn cell_name(&self, cell: &MatrixCell) -> String {
        match &self.cell_name {
            Some(template) => template.fill_matrix(cell),
            None => with_cell(&self.name, &cell_values(cell)),
        }
    }

    pub fn scripts(&self) -> Option<&CheckScripts> {
        match &self.work {
            CheckWork::Exec(work) => Some(&work.scripts),
            CheckWork::Workflow(_) => None,
        }
    }

    /// How long a pass may be reused. `None` without `reuse`.
    pub fn reuse_for(&self) -> Option<Duration> {
        match &self.work {
            CheckWork::Exec(work) => work.reuse_for,
            CheckWork::Workflow(_) => None,
        }
    }

    /// Whether what the check leaves to those that need it may differ for two commits with the same files.
    pub fn depends_on_commit(&self) -> bool {
        self.scripts().is_none() || (self.has_outputs() && self.reuse_for().is_none())
    }

    /// Whether its runs on a branch are all scheduled or manual ones.
    pub fn runs_only_on_a_schedule(&self) -> bool {
        self.on.push.is_none() && !self.on.schedule.is_empty()
    }

    /// Whether a run can be told which commit to test.
    pub fn can_test_any_commit(&self) -> bool {
        match &self.work {
            CheckWork::Exec(_) => true,
            CheckWork::Workflow(workflow) => {
                workflow.inputs.values().any(|it| it.uses(&TemplatePiece::HeadSha))
            }
        }
    }

    /// How many jobs one cell takes for the head.
    pub fn jobs_per_cell(&self) -> usize {
        self.scripts().and_then(|scripts| scripts.shards).unwrap_or(1) as usize
    }

    /// The inputs of its workflow that are `${{ open-series }}`.
    pub fn series_inputs(&self) -> Vec<&String> {
        let CheckWork::Workflow(workflow) = &self.work else { return Vec::new() };
        let taking =
            workflow.inputs.iter().filter(|(_, value)| value.uses(&TemplatePiece::OpenSeries));
        taking.map(|(name, _)| name).collect()
    }

    pub fn has_outputs(&self) -> bool {
        self.scripts().is_some_and(|scripts| !scripts.outputs.is_empty())
    }

    /// The cells that a cell of another check needs: those that agree with it, or else all.
    pub fn cells_needed_by(&self, other: &MatrixCell) -> Vec<&MatrixCell> {
        let agreeing: Vec<_> = self.cells.iter().filter(|cell| agree(cell, other)).collect();
        if agreeing.is_empty() { self.cells.iter().collect() } else { agreeing }
    }

    pub fn default_inputs(&self) -> InputValues {
        self.inputs.iter().map(|(name, input)| (name.clone(), input.default.clone())).collect()
    }
}

#[derive(Debug, Clone, Default)]
pub struct CheckTriggers {
    /// This trigger covers the merge queue too.
    pub pull_request: Option<PullRequestTrigger>,
    pub merge_group: Option<PatternFilter>,
    pub push: Option<PatternFilter>,
    pub command: bool,
    pub manual: bool,
    /// The times are in UTC.
    pub schedule: Vec<croner::Cron>,
}

impl CheckTriggers {
    /// Whether the check stands between a pull request and its merge.
    pub fn guards_merges(&self) -> bool {
        self.pull_request.is_some() || self.merge_group.is_some()
    }

    /// Whether the check may be run on a pull request's code.
    pub fn takes_pull_requests(&self) -> bool {
        self.guards_merges() || self.command
    }
}

#[derive(Debug, Clone)]
pub struct PullRequestTrigger {
    pub branches: PatternFilter,
    pub drafts: bool,
}

/// Whether a fork's code may run.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename = "Forks", rename_all = "snake_case")]
pub enum ForkPolicy {
    /// Once a writer has approved the exact commit.
    Approve,
    /// As `approve`, but a writer's own fork runs at once.
    Writers,
    Run,
    Never,
}

#[derive(Debug, Clone)]
pub struct InputDefinition {
    /// Empty if the policy gives none.
    pub default: String,
    pub description: Option<String>,
    /// The allowed values; any if empty.
    pub options: Vec<String>,
    /// Anchored at both ends.
    pub pattern: Option<Regex>,
}

/// How long a job waits for a runner unless the policy says otherwise. GitHub gives up after 24 h.
pub const DEFAULT_QUEUE_TIMEOUT: Duration = Duration::from_hours(12);

#[derive(Debug, Clone)]
pub struct RunnerDefinition {
    pub id: RunnerId,
    pub group: Option<TextTemplate>,
    pub labels: Vec<TextTemplate>,
    pub max_parallel: Option<u32>,
    pub queue_timeout: Duration,
    /// Empty if the runner has labels or a group of its own.
    pub pool: Vec<MemberDefinition>,
    pub from: Option<LabelSourceDefinition>,
    pub pickup_timeout: Duration,
}

#[derive(Debug, Clone)]
pub struct MemberDefinition {
    /// Its group and labels as they are written, so that it is one member for all cells.
    pub id: MemberId,
    pub group: Option<TextTemplate>,
    pub labels: Vec<TextTemplate>,
    pub max_parallel: Option<u32>,
}

#[derive(Debug, Clone)]
pub struct LabelSourceDefinition {
    pub repo: RepoName,
    pub path: String,
    pub pointer: TextTemplate,
}

#[derive(Debug, Clone)]
pub enum CheckWork {
    /// `proofgate exec` runs the check's scripts.
    Exec(ScriptWork),
    /// A team's own workflow does the work.
    Workflow(TeamWorkflow),
}

#[derive(Debug, Clone)]
pub struct ScriptWork {
    pub scripts: CheckScripts,
    pub env: BTreeMap<String, TextTemplate>,
    pub container: Option<ContainerTemplate>,
    /// A file name under `.github/workflows`.
    pub job_workflow: String,
    /// How long a pass may be reused. `None` without `reuse`.
    pub reuse_for: Option<Duration>,
}

#[derive(Debug, Clone)]
pub struct ContainerTemplate {
    pub image: TextTemplate,
    pub options: Option<TextTemplate>,
}

#[derive(Debug, Clone)]
pub struct TeamWorkflow {
    /// A file name under `.github/workflows`.
    pub file: String,
    /// The branch or tag whose copy runs; the default branch without one.
    pub git_ref: Option<TextTemplate>,
    /// The job whose conclusion counts; the whole run's without one.
    pub job: Option<TextTemplate>,
    pub inputs: BTreeMap<String, TextTemplate>,
}
