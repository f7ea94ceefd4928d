//! Check runs, as people see them.

mod cell;
pub(super) mod policy_edit;
pub(super) mod rollup;
pub(super) mod status;

use std::collections::HashMap;

use super::{
    ReportContext,
    markdown::{GITHUB_LIMIT, code},
};
use crate::{
    change::{ChangeState, JobCellIndex, PolicyEdit},
    check_run::{CheckConclusion, CheckRunContent, CheckRunState},
    job::{Job, JobCell, JobWork},
    judge::CheckOutcome,
    model::Sha,
    plan::ChangePlan,
};

/// Leaves room for a note that the publisher may add.
const SUMMARY_BUDGET: usize = GITHUB_LIMIT - 1000;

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
    /// Its page on this server, if that has a public address.
    pub dashboard: Option<String>,
}

impl RepoLinks {
    pub fn run(&self, job: &Job) -> Option<String> {
        job.run.map(|run| match run.attempt {
            1 => format!("{}/actions/runs/{}", self.github, run.id),
            attempt => format!("{}/actions/runs/{}/attempts/{attempt}", self.github, run.id),
        })
    }

    pub fn full_report(&self, job: &Job) -> Option<String> {
        self.dashboard.as_ref().map(|dashboard| format!("{dashboard}/jobs/{}", job.id))
    }

    /// Markdown links to the run and the full report, as far as they exist.
    pub(super) fn of(&self, job: &Job) -> Vec<String> {
        let links = [("Run", self.run(job)), ("Full report", self.full_report(job))];
        links.into_iter().filter_map(|(label, url)| Some(format!("[{label}]({})", url?))).collect()
    }
}

impl ChangeReport<'_> {
    pub fn views(&self) -> Vec<CheckRunContent> {
        let rows = self.plan.rows.iter().map(|row| cell::view(self, row));
        let rollup = self.plan.rollup.as_ref().map(|rollup| rollup::view(self, rollup));
        rows.chain(self.policy_edit().map(policy_edit::view)).chain(rollup).collect()
    }

    pub(super) fn policy_edit(&self) -> Option<&PolicyEdit> {
        self.plan.rollup.as_ref()?;
        self.change.revision.policy_edit()
    }

    pub(super) fn context(&self, at: JobCellIndex) -> ReportContext {
        let job = &self.change.jobs[at.job];
        let base = self.change.revision.decision().and_then(|decision| decision.base.as_ref());
        let runs_locally = matches!(job.dispatch.payload, JobWork::Exec { .. })
            && job.revision == self.change.revision.number;
        let repeat = base
            .filter(|_| runs_locally)
            .map(|base| repeat_command(base, &job.head, self.change.part(at)));
        ReportContext { target: Some(self.change.revision.base_ref.clone()), repeat }
    }
}

pub(super) fn repeat_command(base: &Sha, head: &Sha, part: &JobCell) -> String {
    let mut words = format!("proofgate run --base {base} --head {head}");
    let inputs = part.slot.inputs.iter().filter(|_| !part.default_inputs);
    let cell = part.slot.cell.iter().map(|pair| ("--matrix", pair));
    for (flag, (name, value)) in cell.chain(inputs.map(|pair| ("--input", pair))) {
        words += &format!(" {flag} {}", shell_words::quote(&format!("{name}={value}")));
    }
    format!("{words} {}", shell_words::quote(part.slot.check.as_str()))
}

impl CheckRunContent {
    pub fn new(name: &str, state: CheckRunState, title: String, summary: String) -> Self {
        let (annotations, buttons) = (Vec::new(), Vec::new());
        Self { name: name.into(), state, title, summary, details_url: None, annotations, buttons }
    }

    /// What is left of it once its change has moved on. A conclusion stands; a wait ends.
    pub fn retired(self, why: &RetireReason) -> Self {
        if self.state.is_completed() {
            return self;
        }
        let (title, summary) = match why {
            RetireReason::Replaced(by) => (
                format!("Replaced by {}", by.short()),
                format!(
                    "Commit {} replaced this one before the check had finished.",
                    code(by.as_str())
                ),
            ),
            RetireReason::Closed => (
                "Cancelled: closed".into(),
                "The change was closed, or left the merge queue, before the check had finished."
                    .into(),
            ),
            RetireReason::Withdrawn => (
                "Withdrawn".into(),
                "The target or its policy changed, and does not ask for this check now.".into(),
            ),
        };
        Self::new(&self.name, CheckRunState::Completed(CheckConclusion::Cancelled), title, summary)
    }

    /// For the worst of several changes that have the same head.
    pub fn shared_by(mut self, changes: usize) -> Self {
        if changes > 1 {
            self.summary += &format!(
                "\n\nThis commit is the head of {changes} changes. Checks belong to a commit, \
                 so the worst of their results is shown.\n"
            );
        }
        self
    }

    /// For when GitHub refuses the full report: the conclusion must still get through.
    pub fn bare(&self) -> Self {
        let summary = "GitHub refused the full report.".into();
        Self::new(&self.name, self.state, self.title.clone(), summary)
    }
}

#[derive(Debug, Clone)]
pub enum RetireReason {
    Replaced(Sha),
    Closed,
    Withdrawn,
}
