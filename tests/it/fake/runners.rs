//! What runners, and people on the Actions page, do with a run.

use std::process::Output;

use itertools::Itertools as _;

use super::{
    Artifact, Repo,
    auth::Caller,
    runs::{Attempt, Job, WorkflowRun},
    workflows::Inputs,
};
use crate::support::{proofgate, text};

#[derive(Clone)]
pub struct Run {
    pub repo: Repo,
    pub id: u64,
    /// The workflow's file name.
    pub workflow: String,
    pub title: String,
    /// The branch or tag that it was dispatched on.
    pub branch: String,
    /// With the workflow's defaults filled in.
    pub inputs: Inputs,
}

impl std::fmt::Debug for Run {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "run {} of {}: {}", self.id, self.workflow, self.title)
    }
}

impl Repo {
    /// Oldest first.
    pub fn runs(&self) -> Vec<Run> {
        let handle = |run: &WorkflowRun| Run {
            repo: self.clone(),
            id: run.id,
            workflow: run.file.clone(),
            title: run.title.clone(),
            branch: run.branch.clone(),
            inputs: run.inputs.clone(),
        };
        self.with(|scope| scope.repo.runs.values().map(handle).collect())
    }

    /// Those that are queued or in progress.
    pub fn live_runs(&self) -> Vec<Run> {
        self.runs().into_iter().filter(Run::is_live).collect()
    }
}

impl Run {
    fn with<T>(&self, act: impl FnOnce(&mut WorkflowRun) -> T) -> T {
        self.repo.with(|scope| act(scope.run(self.id)))
    }

    /// The latest attempt's conclusion, or until there is one its status.
    pub fn state(&self) -> String {
        self.with(|run| {
            let progress = &run.latest().progress;
            progress.conclusion.as_deref().unwrap_or(progress.status()).to_owned()
        })
    }

    pub fn is_live(&self) -> bool {
        self.with(|run| run.latest().progress.conclusion.is_none())
    }

    /// The `job` input of the job workflow.
    pub fn job(&self) -> serde_json::Value {
        serde_json::from_str(&self.inputs["job"]).unwrap()
    }

    /// The name under which the job workflow uploads in this attempt.
    pub fn artifact_name(&self) -> String {
        format!("proofgate-{}-{}", self.inputs["id"], self.with(|run| run.attempts.len()))
    }

    /// A runner picks it up, unless one has already.
    pub fn start(&self) {
        assert!(self.is_live(), "{self:?} has completed already");
        self.repo.with(|scope| {
            let now = scope.site.now();
            let attempt = scope.run(self.id).latest_mut();
            if attempt.progress.status() == "queued" {
                attempt.progress.start(now);
                attempt.jobs.iter_mut().for_each(|job| job.progress.start(now));
                scope.emit_run(self.id, "in_progress");
            }
        });
    }

    /// Does what the job workflow does: runs the real `exec`, uploads its folder and completes.
    /// Returns what `exec` printed.
    pub fn execute(&self) -> String {
        self.execute_with(&[])
    }

    /// The same, on a runner that has these variables.
    pub fn execute_with(&self, variables: &[(&str, &str)]) -> String {
        let outputs = tempfile::tempdir().unwrap();
        let folder = [("PROOFGATE_OUTPUTS", outputs.path().to_str().unwrap())];
        let (output, artifact) = self.run_exec(&[&folder, variables].concat());
        let name = self.artifact_name().replacen("proofgate-", "proofgate-outputs-", 1);
        let outputs =
            Some(Artifact::folder(&name, outputs.path())).filter(|it| !it.files.is_empty());
        let conclusion = if output.status.success() { "success" } else { "failure" };
        self.finish(conclusion, outputs.into_iter().chain(artifact).collect());
        text(&[output.stdout, output.stderr].concat())
    }

    /// Its machine goes away. GitHub concludes that as `failure` or as `cancelled`, and says why.
    pub fn lose_runner(&self, conclusion: &str) {
        self.start();
        let message = match conclusion {
            "failure" => "The self-hosted runner lost communication with the server.",
            _ => "The runner has received a shutdown signal.",
        };
        self.with(|run| run.latest_mut().jobs.last_mut().unwrap().annotations.push(message.into()));
        self.finish(conclusion, Vec::new());
    }

    /// The labels that the job workflow is told to run on.
    pub fn labels(&self) -> String {
        serde_json::from_str::<Vec<String>>(&self.inputs["runs-on"]).unwrap().join(" ")
    }

    /// `unit`, `unit head 2` for a shard, or `build base 1`.
    pub fn work(&self) -> String {
        let job = self.job();
        let mut words = vec![job["check"].as_str().unwrap().to_owned()];
        words.extend(
            job["matrix"].as_object().unwrap().values().map(|it| it.as_str().unwrap().into()),
        );
        for side in ["head", "base"] {
            let shards = job["part"][side].as_array().into_iter().flatten().join(",");
            words.extend((!shards.is_empty()).then(|| format!("{side} {shards}")));
        }
        words.join(" ")
    }

    /// Only runs `exec`, so that a story can change the artifact before it finishes the run.
    pub fn run_exec(&self, variables: &[(&str, &str)]) -> (Output, Option<Artifact>) {
        self.start();
        let dir = tempfile::tempdir().unwrap();
        let [workspace, out] = ["workspace", "out"].map(|name| dir.path().join(name));
        std::fs::create_dir(&workspace).unwrap();
        let mut command = proofgate();
        command.arg("exec").arg("--out").arg(&out).current_dir(workspace);
        command.env("PROOFGATE_JOB", &self.inputs["job"]).envs(self.git_variables());
        // All runners are set up alike, so their jobs have one path.
        let (api, temp) =
            self.repo.with(|scope| (scope.site.api_url(), scope.site.dir.path().join("runner")));
        std::fs::create_dir_all(&temp).unwrap();
        command.env("GITHUB_API_URL", api).env("RUNNER_TEMP", temp);
        let output = command.envs(variables.iter().copied()).output().unwrap();
        let artifact = out.exists().then(|| Artifact::folder(&self.artifact_name(), &out));
        (output, artifact.filter(|artifact| !artifact.files.is_empty()))
    }

    /// The `GITHUB_*` variables with which a runner fetches.
    pub fn git_variables(&self) -> [(&'static str, String); 3] {
        self.repo.with(|scope| {
            [
                ("GITHUB_SERVER_URL", scope.site.url.clone()),
                ("GITHUB_REPOSITORY", scope.repo.name.clone()),
                ("GITHUB_TOKEN", scope.site.issue(Caller::Runner(scope.repo.id))),
            ]
        })
    }

    /// Completes it. Jobs that have not ended yet end as the run does.
    pub fn finish(&self, conclusion: &str, artifacts: Vec<Artifact>) {
        self.start();
        artifacts.into_iter().for_each(|artifact| self.upload(artifact));
        self.repo.with(|scope| scope.complete_run(self.id, conclusion));
    }

    /// Completes one job, which need not be named in the file, while the run goes on.
    pub fn finish_job(&self, name: &str, conclusion: &str) {
        self.finish_job_after(name, &[], conclusion);
    }

    /// The same, after these steps, each with its conclusion.
    pub fn finish_job_after(&self, name: &str, steps: &[(&str, &str)], conclusion: &str) {
        self.start();
        self.repo.with(|scope| {
            let jobs = &mut scope.repo.runs.get_mut(&self.id).unwrap().latest_mut().jobs;
            let index = jobs.iter().position(|job| job.name == name).unwrap_or_else(|| {
                jobs.push(Job::queued(scope.site, name.to_owned()));
                jobs.len() - 1
            });
            jobs[index].steps =
                steps.iter().map(|&(name, end)| (name.into(), end.into())).collect();
            jobs[index].progress.complete(conclusion, scope.site.now());
        });
    }

    /// A person cancels it.
    pub fn cancel(&self) {
        self.repo.with(|scope| scope.complete_run(self.id, "cancelled"));
    }

    /// Adds a job that waits for a runner.
    pub fn add_waiting_job(&self, name: &str) {
        self.repo.with(|scope| {
            let job = Job::queued(scope.site, name.into());
            scope.run(self.id).latest_mut().jobs.push(job);
        });
    }

    pub fn stay_unqueued_until(&self, time: jiff::Timestamp) {
        self.with(|run| run.queued_from = time);
    }

    /// From now on only a force-cancel ends it, as with a job under `always()`.
    pub fn ignore_cancel(&self) {
        self.with(|run| run.ignores_cancel = true);
    }

    /// Queues a new attempt. Earlier artifacts stay, and GitHub sends no `requested` for it.
    pub fn rerun(&self, login: &str) {
        assert!(!self.is_live(), "{self:?} is still live");
        self.repo.with(|scope| {
            let run = scope.repo.runs.get_mut(&self.id).unwrap();
            let names = run.latest().jobs.iter().map(|job| job.name.clone());
            let attempt = Attempt::queued(scope.site, login, names);
            run.attempts.push(attempt);
        });
    }

    /// Deletes it, with its artifacts.
    pub fn delete(&self) {
        self.repo.with(|scope| {
            scope.repo.runs.remove(&self.id);
            scope.repo.artifacts.retain(|_, stored| stored.run != self.id);
        });
    }
}
