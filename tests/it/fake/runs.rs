//! Workflow runs, their attempts and their jobs, as the API shows them.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::{
    exchange::{Call, Handled, Reply, found, ok, refuse},
    workflows::{Inputs, path_of},
    world::{Scope, Site, user_json},
};

pub struct WorkflowRun {
    pub id: u64,
    pub file: String,
    pub name: String,
    pub title: String,
    pub branch: String,
    pub head_sha: String,
    pub inputs: Inputs,
    pub attempts: Vec<Attempt>,
    pub listed_from: Timestamp,
    pub ignores_cancel: bool,
    /// Until then it is not queued, and cannot be cancelled.
    pub queued_from: Timestamp,
}

pub struct Attempt {
    pub actor: String,
    pub progress: Progress,
    pub jobs: Vec<Job>,
}

pub struct Job {
    pub id: u64,
    pub name: String,
    pub progress: Progress,
    /// Each step's name and conclusion.
    pub steps: Vec<(String, String)>,
    pub annotations: Vec<String>,
}

pub struct Progress {
    created_at: Timestamp,
    started_at: Option<Timestamp>,
    completed_at: Option<Timestamp>,
    pub conclusion: Option<String>,
}

impl Progress {
    fn queued(now: Timestamp) -> Self {
        Self { created_at: now, started_at: None, completed_at: None, conclusion: None }
    }

    pub fn start(&mut self, now: Timestamp) {
        self.started_at.get_or_insert(now);
    }

    /// Keeps an earlier conclusion.
    pub fn complete(&mut self, conclusion: &str, now: Timestamp) {
        self.completed_at.get_or_insert(now);
        self.conclusion.get_or_insert_with(|| conclusion.to_owned());
    }

    pub fn status(&self) -> &'static str {
        match (self.started_at, self.completed_at) {
            (_, Some(_)) => "completed",
            (Some(_), None) => "in_progress",
            (None, None) => "queued",
        }
    }
}

impl Job {
    pub fn queued(site: &mut Site, name: String) -> Self {
        Self {
            id: site.next_id("job", 9_000_000_001),
            name,
            progress: Progress::queued(site.now()),
            steps: Vec::new(),
            annotations: Vec::new(),
        }
    }
}

impl Attempt {
    pub fn queued(site: &mut Site, actor: &str, jobs: impl Iterator<Item = String>) -> Self {
        let jobs = jobs.map(|name| Job::queued(site, name)).collect();
        Self { actor: actor.to_owned(), progress: Progress::queued(site.now()), jobs }
    }
}

impl WorkflowRun {
    pub fn latest(&self) -> &Attempt {
        self.attempts.last().unwrap()
    }

    pub fn latest_mut(&mut self) -> &mut Attempt {
        self.attempts.last_mut().unwrap()
    }

    fn attempt_number(&self, wanted: Option<u64>) -> Handled<usize> {
        let number = wanted.map_or(self.attempts.len(), |number| number as usize);
        found((1..=self.attempts.len()).contains(&number).then_some(number))
    }
}

impl Scope<'_> {
    pub fn run(&mut self, id: u64) -> &mut WorkflowRun {
        self.repo.runs.get_mut(&id).expect("a known run")
    }

    fn run_json(&self, run: &WorkflowRun, attempt: usize) -> Value {
        let first = &run.attempts[0];
        let Attempt { actor, progress, jobs } = &run.attempts[attempt - 1];
        let has_waiting_job = progress.conclusion.is_none()
            && jobs.iter().any(|job| job.progress.status() == "queued");
        json!({
            "id": run.id,
            "name": run.title,
            "display_title": run.title,
            "path": path_of(&run.file),
            "workflow_id": self.repo.workflow_ids[&run.file],
            "event": "workflow_dispatch",
            "head_branch": run.branch,
            "head_sha": run.head_sha,
            "run_number": self.repo.runs.range(..=run.id).count(),
            "run_attempt": attempt,
            "status": if has_waiting_job { "queued" } else { progress.status() },
            "conclusion": progress.conclusion,
            "url": format!("{}/actions/runs/{}", self.api_url(), run.id),
            "html_url": format!("{}/actions/runs/{}", self.html_url(), run.id),
            "pull_requests": [],
            "actor": user_json(&first.actor),
            "triggering_actor": user_json(actor),
            "created_at": first.progress.created_at,
            // Despite its name, this is when the attempt was queued.
            "run_started_at": progress.created_at,
            "updated_at": progress.completed_at.or(progress.started_at).unwrap_or(progress.created_at),
            "repository": self.repo.brief_json(),
            "head_repository": self.repo.brief_json(),
        })
    }

    fn job_json(&self, run: &WorkflowRun, attempt: usize, job: &Job) -> Value {
        let steps = job.steps.iter().zip(1..).map(|((name, conclusion), number)| {
            json!({ "name": name, "number": number, "status": "completed", "conclusion": conclusion })
        });
        json!({
            "id": job.id,
            "run_id": run.id,
            "run_attempt": attempt,
            "name": job.name,
            "workflow_name": run.title,
            "head_sha": run.head_sha,
            "html_url": format!("{}/actions/runs/{}/job/{}", self.html_url(), run.id, job.id),
            "status": job.progress.status(),
            "conclusion": job.progress.conclusion,
            "created_at": job.progress.created_at,
            "started_at": job.progress.started_at.unwrap_or(job.progress.created_at),
            "completed_at": job.progress.completed_at,
            "runner_name": job.progress.started_at.map(|_| "runner-1"),
            "labels": [],
            "steps": steps.collect::<Value>(),
        })
    }

    pub fn get_run(&self, id: u64, attempt: Option<u64>) -> Handled {
        let run = found(self.repo.runs.get(&id))?;
        ok(self.run_json(run, run.attempt_number(attempt)?))
    }

    pub fn list_jobs(&self, id: u64, attempt: u64, call: &Call) -> Handled {
        let run = found(self.repo.runs.get(&id))?;
        let attempt = run.attempt_number(Some(attempt))?;
        let jobs = run.attempts[attempt - 1].jobs.iter();
        call.counted_page("jobs", jobs.map(|job| self.job_json(run, attempt, job)))
    }

    /// A job is a check run too.
    pub fn list_annotations(&self, job: u64, call: &Call) -> Handled {
        let mut jobs =
            self.repo.runs.values().flat_map(|run| &run.attempts).flat_map(|it| &it.jobs);
        let annotation = |message| {
            json!({
                "path": ".github", "start_line": 1, "end_line": 1, "start_column": null, "end_column": null,
                "annotation_level": "failure", "title": null, "message": message, "raw_details": null,
                "blob_href": self.html_url(),
            })
        };
        call.page(found(jobs.find(|it| it.id == job))?.annotations.iter().map(annotation))
    }

    pub fn list_runs(&self, file: Option<&str>, call: &Call) -> Handled {
        let since = call
            .param("created")
            .map_or(Some(Timestamp::MIN), |filter| filter.strip_prefix(">=")?.parse().ok());
        let Some(since) = since else { return refuse(422, "The fake knows only created=>=TIME") };
        let runs = self.repo.runs.values().rev().filter(|run| {
            run.listed_from <= self.site.now()
                && file.is_none_or(|file| file == run.file)
                && run.attempts[0].progress.created_at >= since
                && call.admits("event", "workflow_dispatch")
        });
        call.counted_page("workflow_runs", runs.map(|run| self.run_json(run, run.attempts.len())))
    }

    pub fn cancel_run(&mut self, id: u64, force: bool) -> Handled {
        let run = found(self.repo.runs.get(&id))?;
        if run.latest().progress.conclusion.is_some() {
            return refuse(409, "Cannot cancel a workflow run that is completed.");
        }
        if self.site.now() < run.queued_from {
            return refuse(409, "Cannot cancel a workflow run that has not been queued yet.");
        }
        if force || !run.ignores_cancel {
            self.complete_run(id, "cancelled");
        }
        Ok(Reply::json(202, &json!({})))
    }

    pub fn complete_run(&mut self, id: u64, conclusion: &str) {
        let now = self.site.now();
        let attempt = self.run(id).latest_mut();
        assert!(attempt.progress.conclusion.is_none(), "run {id} has completed already");
        attempt.progress.complete(conclusion, now);
        attempt.jobs.iter_mut().for_each(|job| job.progress.complete(conclusion, now));
        self.emit_run(id, "completed");
    }

    pub fn emit_run(&mut self, id: u64, action: &str) {
        let run = &self.repo.runs[&id];
        let workflow_id = self.repo.workflow_ids[&run.file];
        let event = json!({
            "action": action,
            "workflow_run": self.run_json(run, run.attempts.len()),
            "workflow": { "id": workflow_id, "name": run.name, "path": path_of(&run.file) },
        });
        self.emit("workflow_run", &run.latest().actor.clone(), event);
    }
}
