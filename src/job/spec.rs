//! What a job runs, apart from where it runs and from how it is judged.

use std::collections::BTreeMap;

use super::context::{JobContext, MergePreview};
use crate::{
    model::{CheckId, CheckKind, CheckScripts, Container, Digest, PrNumber, Sha},
    policy::{
        Check, CheckWork, InputValues, ScriptWork, TemplatePiece, TemplateValues, TextTemplate,
    },
};

#[derive(Debug, Clone, PartialEq)]
pub struct JobSpec {
    /// A file name under `.github/workflows`.
    pub workflow: String,
    pub work: JobWork,
}

#[derive(Debug, Clone, PartialEq)]
pub enum JobWork {
    /// `proofgate exec` runs a check's scripts.
    Scripts(Box<ScriptSpec>),
    /// A team's own workflow does the work.
    Workflow(WorkflowSpec),
}

#[derive(Debug, Clone, PartialEq)]
pub struct ScriptSpec {
    pub check: CheckId,
    pub pull_request: Option<PrNumber>,
    /// The commit to compare with. Without one, only the head runs.
    pub base: Option<Sha>,
    /// The commit to test: the change's head, or its merge preview.
    pub head: Sha,
    /// The runner merges the head into this commit, and compares with it.
    pub merge_into: Option<Sha>,
    pub scripts: CheckScripts,
    pub container: Option<Container>,
    pub env: BTreeMap<String, String>,
    pub inputs: InputValues,
    pub matrix: BTreeMap<String, String>,
    pub flags: BTreeMap<String, bool>,
    /// How the outputs that the job gets are built: a fingerprint for each cell that makes some.
    pub builds: Vec<Digest>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct WorkflowSpec {
    /// The ref to dispatch on. `None` is the default branch.
    pub git_ref: Option<String>,
    pub inputs: BTreeMap<String, String>,
    /// An input holds the dispatch's id, so the run's title can show it.
    pub carries_id: bool,
    /// The series that a benchmark's run is asked for. Empty if it is to measure all.
    pub asked_series: Vec<String>,
}

impl JobSpec {
    pub fn new(check: &Check, context: &JobContext, values: &TemplateValues<'_>) -> Self {
        let work = match &check.work {
            CheckWork::Exec(work) => {
                JobWork::Scripts(Box::new(ScriptSpec::new(check, work, context, values)))
            }
            CheckWork::Workflow(workflow) => JobWork::Workflow(WorkflowSpec {
                git_ref: workflow.git_ref.as_ref().map(|git_ref| git_ref.fill(values)),
                inputs: fill_all(&workflow.inputs, values),
                carries_id: workflow.inputs.values().any(|value| value.uses(&TemplatePiece::Id)),
                asked_series: Vec::new(),
            }),
        };
        Self { workflow: check.workflow_file().into(), work }
    }

    pub fn with_builds(mut self, builds: &[Digest]) -> Self {
        if let JobWork::Scripts(scripts) = &mut self.work {
            scripts.builds = builds.into();
        }
        self
    }

    pub fn asked_series(&self) -> &[String] {
        match &self.work {
            JobWork::Scripts(_) => &[],
            JobWork::Workflow(workflow) => &workflow.asked_series,
        }
    }

    /// Gives the series to the inputs of the check's workflow that take them, if it has any.
    pub fn ask_for_series(&mut self, check: &Check, series: Vec<String>) {
        let JobWork::Workflow(spec) = &mut self.work else { return };
        for name in check.series_inputs() {
            spec.inputs.insert(name.clone(), series.join("\n"));
            spec.asked_series.clone_from(&series);
        }
    }

    /// `None` for a team's own workflow.
    pub fn scripts(&self) -> Option<&ScriptSpec> {
        match &self.work {
            JobWork::Scripts(scripts) => Some(scripts),
            JobWork::Workflow(_) => None,
        }
    }

    /// The ref to dispatch on. `None` is the default branch.
    pub fn git_ref(&self) -> Option<&str> {
        match &self.work {
            JobWork::Scripts(_) => None,
            JobWork::Workflow(workflow) => workflow.git_ref.as_deref(),
        }
    }

    /// Whether the run is told to test this commit. Otherwise it tests the tip of its own branch.
    pub fn names_commit(&self, commit: &Sha) -> bool {
        let JobWork::Workflow(workflow) = &self.work else { return true };
        workflow.inputs.values().any(|value| value.contains(commit.as_str()))
    }

    /// Whether both run the same, though perhaps merged into different tips of the target.
    pub fn differs_only_in_commits(&self, other: &Self) -> bool {
        let (Some(one), Some(two)) = (self.scripts(), other.scripts()) else { return false };
        let ScriptSpec { base, head, merge_into, .. } = two.clone();
        self.workflow == other.workflow
            && *two == ScriptSpec { base, head, merge_into, ..one.clone() }
    }

    /// Whether the run can be found by its title.
    pub fn is_identifiable(&self) -> bool {
        !matches!(self.work, JobWork::Workflow(WorkflowSpec { carries_id: false, .. }))
    }
}

impl ScriptSpec {
    fn new(
        check: &Check,
        work: &ScriptWork,
        context: &JobContext,
        values: &TemplateValues<'_>,
    ) -> Self {
        let mut head = context.head.clone();
        let mut base = context.base.clone();
        let mut merge_into = None;
        match &context.merge_preview {
            MergePreview::Used { merge, parent } => {
                head = merge.clone();
                base = Some(parent.clone());
            }
            MergePreview::OnRunner { target } => merge_into = Some(target.clone()),
            MergePreview::Unsettled | MergePreview::Unused => {}
        }
        // On a branch, a benchmark is held against its history.
        if matches!(check.kind, CheckKind::Benchmark { .. }) && context.reason.is_on_a_branch() {
            base = None;
        }
        let container = work.container.as_ref().map(|container| Container {
            image: container.image.fill(values),
            options: container.options.as_ref().map(|options| options.fill(values)),
        });
        Self {
            check: check.id.clone(),
            pull_request: values.pr,
            base,
            head,
            merge_into,
            scripts: work.scripts.clone(),
            container: container.filter(|container| !container.image.is_empty()),
            env: fill_all(&work.env, values),
            inputs: values.inputs.clone(),
            matrix: values.matrix.clone().into_iter().collect(),
            flags: context.flags.clone(),
            builds: Vec::new(),
        }
    }
}

fn fill_all<'a>(
    templates: impl IntoIterator<Item = (&'a String, &'a TextTemplate)>,
    values: &TemplateValues<'_>,
) -> BTreeMap<String, String> {
    templates.into_iter().map(|(name, template)| (name.clone(), template.fill(values))).collect()
}
