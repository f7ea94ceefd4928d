//! Check runs, as people see them.

pub(super) mod policy_edit;
pub(super) mod rollup;
mod row;
pub(super) mod status;

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::{
    Annotation, Context,
    markdown::{GITHUB_LIMIT, code},
};
use crate::{
    judge::Outcome,
    model::Sha,
    plan::{Button, Case, CheckState, Conclusion, Job, Part, PartRef, Payload, Plan, PolicyEdit},
};

/// Leaves room for a note that the publisher may add.
const SUMMARY_BUDGET: usize = GITHUB_LIMIT - 1000;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CheckView {
    pub name: String,
    pub state: CheckState,
    /// Plain text.
    pub title: String,
    /// Markdown.
    pub summary: String,
    pub details_url: Option<String>,
    pub annotations: Vec<Annotation>,
    pub buttons: Vec<Button>,
}

/// A change with its plan and its results: all that check runs and the comment are written from.
#[derive(Debug, Clone, Copy)]
pub struct Report<'a> {
    pub case: &'a Case,
    pub plan: &'a Plan,
    pub outcomes: &'a HashMap<PartRef, Outcome>,
    pub links: &'a Links,
}

#[derive(Debug, Clone)]
pub struct Links {
    /// The repository's page on GitHub.
    pub github: String,
    /// Its page on this server, if that has a public address.
    pub dashboard: Option<String>,
}

impl Links {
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

impl Report<'_> {
    pub fn views(&self) -> Vec<CheckView> {
        let rows = self.plan.rows.iter().map(|row| row::view(self, row));
        let rollup = self.plan.rollup.as_ref().map(|rollup| rollup::view(self, rollup));
        rows.chain(self.policy_edit().map(policy_edit::view)).chain(rollup).collect()
    }

    pub(super) fn policy_edit(&self) -> Option<&PolicyEdit> {
        self.plan.rollup.as_ref()?;
        self.case.revision.policy_edit()
    }

    pub(super) fn context(&self, at: PartRef) -> Context {
        let job = &self.case.jobs[at.job];
        let base = self.case.revision.decision().and_then(|decision| decision.base.as_ref());
        let runs_locally = matches!(job.dispatch.payload, Payload::Exec { .. })
            && job.revision == self.case.revision.number;
        let repeat = base
            .filter(|_| runs_locally)
            .map(|base| repeat_command(base, &job.head, self.case.part(at)));
        Context { target: Some(self.case.revision.base_ref.clone()), repeat }
    }
}

pub(super) fn repeat_command(base: &Sha, head: &Sha, part: &Part) -> String {
    let mut words = format!("proofgate run --base {base} --head {head}");
    let inputs = part.slot.inputs.iter().filter(|_| !part.default_inputs);
    let cell = part.slot.cell.iter().map(|pair| ("--matrix", pair));
    for (flag, (name, value)) in cell.chain(inputs.map(|pair| ("--input", pair))) {
        words += &format!(" {flag} {}", shell_words::quote(&format!("{name}={value}")));
    }
    format!("{words} {}", shell_words::quote(part.slot.check.as_str()))
}

impl CheckView {
    pub fn new(name: &str, state: CheckState, title: String, summary: String) -> Self {
        let (annotations, buttons) = (Vec::new(), Vec::new());
        Self { name: name.into(), state, title, summary, details_url: None, annotations, buttons }
    }

    /// What is left of it once its change has moved on. A conclusion stands; a wait ends.
    pub fn retired(self, why: &Retirement) -> Self {
        if self.state.is_completed() {
            return self;
        }
        let (title, summary) = match why {
            Retirement::Replaced(by) => (
                format!("Replaced by {}", by.short()),
                format!(
                    "Commit {} replaced this one before the check had finished.",
                    code(by.as_str())
                ),
            ),
            Retirement::Closed => (
                "Cancelled: closed".into(),
                "The change was closed, or left the merge queue, before the check had finished."
                    .into(),
            ),
            Retirement::Withdrawn => (
                "Withdrawn".into(),
                "The target or its policy changed, and does not ask for this check now.".into(),
            ),
        };
        Self::new(&self.name, CheckState::Completed(Conclusion::Cancelled), title, summary)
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
pub enum Retirement {
    Replaced(Sha),
    Closed,
    Withdrawn,
}

/// A label of up to 20 characters, and a description of up to 40.
pub fn button_text(button: Button) -> (&'static str, &'static str) {
    match button {
        Button::Rerun => ("Run", "Run this now, or run it again"),
        Button::Approve => ("Approve this commit", "Let this fork's commit run"),
        Button::Accept => ("Accept regression", "Accept the slowdown for this commit"),
        Button::AcceptRemoval => ("Accept removal", "They were removed on purpose"),
    }
}
