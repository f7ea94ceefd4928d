//! What check runs and the comment are written from.

use std::collections::HashMap;

use itertools::Itertools;

use crate::{
    bisect::Culprit,
    change::{ChangeState, JobCellIndex, PolicyEdit},
    job::{Job, JobCell, MergePreview, RunRef},
    judge::CheckOutcome,
    model::BisectionId,
    plan::{CellStatus, ChangePlan},
    render::{ReportContext, markdown::GITHUB_LIMIT},
};

/// Leaves room for a note that the publisher may add.
pub(super) const SUMMARY_BUDGET: usize = GITHUB_LIMIT - 1000;

/// A change with its plan and its results: all that check runs and the comment are written from.
#[derive(Debug, Clone, Copy)]
pub struct ChangeReport<'a> {
    pub change: &'a ChangeState,
    pub plan: &'a ChangePlan,
    pub outcomes: &'a HashMap<JobCellIndex, CheckOutcome>,
    pub links: &'a RepoLinks,
}

#[derive(Debug, Clone)]
pub struct RepoLinks {
    /// The repository's page on GitHub.
    pub github: String,
    /// The repository's page on this server, if that has a public address.
    pub dashboard: Option<String>,
}

impl RepoLinks {
    /// For a reused job, the run that passed.
    pub fn run(&self, job: &Job) -> Option<String> {
        let run = job.state.run().or_else(|| job.source.origin()?.run)?;
        Some(self.of_run(run))
    }

    pub fn of_run(&self, run: RunRef) -> String {
        match run.attempt {
            1 => format!("{}/actions/runs/{}", self.github, run.id),
            attempt => format!("{}/actions/runs/{}/attempts/{attempt}", self.github, run.id),
        }
    }

    pub fn full_report(&self, job: &Job) -> Option<String> {
        self.dashboard.as_ref().map(|dashboard| format!("{dashboard}/jobs/{}", job.id))
    }

    pub fn of_change(&self, change: &ChangeState) -> Option<String> {
        let path = change.reason.change_key().url_path();
        self.dashboard.as_ref().map(|dashboard| format!("{dashboard}/changes/{path}"))
    }

    pub fn of_bisection(&self, id: &BisectionId) -> Option<String> {
        self.dashboard.as_ref().map(|dashboard| format!("{dashboard}/searches/{id}"))
    }

    /// Markdown links to the run and the full report, as far as they exist.
    pub fn of(&self, job: &Job) -> Vec<String> {
        let links = [("Run", self.run(job)), ("Full report", self.full_report(job))];
        links.into_iter().filter_map(|(label, url)| Some(format!("[{label}]({})", url?))).collect()
    }
}

impl ChangeReport<'_> {
    pub fn job_of(&self, cell: &CellStatus) -> Option<&Job> {
        cell.job.map(|at| &self.change.jobs[at.job])
    }

    pub fn policy_edit(&self) -> Option<&PolicyEdit> {
        self.plan.rollup.as_ref()?;
        self.change.revision.policy_edit()
    }

    pub fn context(&self, at: JobCellIndex) -> ReportContext {
        let job = &self.change.jobs[at.job];
        let is_current = job.revision == self.change.revision.number;
        let repeat = if is_current { repeat_command(job, self.change.cell(at)) } else { None };
        let name = |culprit: &Culprit| match culprit.pull {
            Some(number) => format!("#{number}"),
            None => culprit.commit.short().into(),
        };
        let culprits =
            self.change.failing_since.get(&self.change.cell(at).key).into_iter().flatten();
        let failing_since = culprits.map(|(test, culprit)| (test.clone(), name(culprit))).collect();
        ReportContext { target: Some(self.change.revision.base_ref.clone()), repeat, failing_since }
    }
}

/// The command that tests the very commits that the job did. `None` if it cannot run on a laptop.
pub fn repeat_command(job: &Job, cell: &JobCell) -> Option<String> {
    let head = &job.head;
    let mut words = match job.merge_preview() {
        MergePreview::Used { parent: target, .. } | MergePreview::OnRunner { target } => {
            format!("proofgate run --base {target} --head {head} --merge")
        }
        MergePreview::Unsettled | MergePreview::Unused => {
            format!("proofgate run --base {} --head {head}", job.spec.scripts()?.base.as_ref()?)
        }
    };
    let mut options = cell.key.matrix.iter().map(|pair| ("--matrix", pair)).collect_vec();
    if !cell.has_default_inputs {
        options.extend(cell.key.inputs.iter().map(|pair| ("--input", pair)));
    }
    for (flag, (name, value)) in options {
        words += &format!(" {flag} {}", shell_words::quote(&format!("{name}={value}")));
    }
    Some(format!("{words} {}", shell_words::quote(cell.key.check.as_str())))
}
