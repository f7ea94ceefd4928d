//! A repository on disk that stands in for GitHub, and jobs on it.

use std::{
    fs,
    path::PathBuf,
    process::{Command, Output},
};

use proofgate::internals::{
    files::FolderFiles,
    judge,
    judge::{CheckOutcome, OutcomeWithEvidence, PriorEvidence},
    model::{RunScripts, Sha, Verdict},
    protocol::{ExecJob, ExecResult},
    render,
    render::ReportContext,
};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{Ran, git, proofgate};

/// Turns `suite.txt`, with lines such as `a PASS`, into lit's JSON, and exits as lit does.
pub const RUN_SUITE: &str = r#"awk '
    BEGIN { printf "{\"__version__\": [18, 1, 0], \"elapsed\": 1, \"tests\": [" }
    { printf "%s{\"name\": \"S :: %s\", \"code\": \"%s\", \"output\": \"said %s\"}", (NR > 1 ? "," : ""), $1, $2, $1 }
    $2 == "FAIL" { failed = 1 }
    END { print "]}"; exit failed }' suite.txt > lit.json"#;

pub struct Rig {
    root: TempDir,
    pub origin: PathBuf,
}

impl Rig {
    pub fn new() -> Self {
        let root = TempDir::new().unwrap();
        let origin = root.path().join("acme/widget.git");
        git::init(&origin);
        Self { root, origin }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.path().join(name)
    }

    pub fn url(&self) -> String {
        format!("file://{}", self.origin.display())
    }

    pub fn commit(&self, files: &[(&str, &str)]) -> Sha {
        git::commit(&self.origin, files)
    }

    /// `exec` as the job workflow starts it. Scripts can write to `$NOTES`.
    pub fn command(&self, job: &ExecJob) -> Command {
        let mut command = proofgate();
        command.current_dir(self.root.path()).args(["exec", "--out", "out"]);
        command.env("PROOFGATE_JOB", serde_json::to_string(job).unwrap());
        command.env("GITHUB_SERVER_URL", format!("file://{}", self.root.path().display()));
        command.env("GITHUB_REPOSITORY", "acme/widget").env("PROOFGATE_MACHINE", "rig");
        command.env("RUNNER_TEMP", self.root.path()).env("NOTES", self.path("notes"));
        command
    }

    pub fn exec(&self, job: &ExecJob) -> Done {
        self.exec_with(job, |_| {})
    }

    pub fn exec_with(&self, job: &ExecJob, adjust: impl FnOnce(&mut Command)) -> Done {
        let mut command = self.command(job);
        adjust(&mut command);
        self.done(job, command.output().unwrap())
    }

    /// `exec` must exit with 0 once it has saved.
    pub fn done(&self, job: &ExecJob, output: Output) -> Done {
        let console = Ran::from(output).succeeded().printed();
        let result =
            serde_json::from_slice(&fs::read(self.path("out/result.json")).unwrap()).unwrap();
        Done { job: job.clone(), result, console, out: self.path("out") }
    }

    pub fn notes(&self) -> String {
        fs::read_to_string(self.path("notes")).unwrap_or_default()
    }
}

pub struct Done {
    pub job: ExecJob,
    pub result: ExecResult,
    pub console: String,
    pub out: PathBuf,
}

impl Done {
    /// Such as `head checkout, head build, head run`.
    pub fn steps(&self) -> String {
        let steps = self.result.steps.iter();
        let names: Vec<_> =
            steps.map(|step| format!("{} {}", step.side.as_str(), step.phase.as_str())).collect();
        names.join(", ")
    }

    pub fn judge(&self, prior: &PriorEvidence) -> OutcomeWithEvidence {
        judge::exec_result(&self.job, &FolderFiles::open(&self.out).unwrap(), prior)
    }

    pub fn outcome(&self) -> CheckOutcome {
        self.judge(&PriorEvidence::default()).outcome
    }

    #[track_caller]
    pub fn assert(&self, verdict: Verdict, headline: &str) {
        assert_outcome(&self.outcome(), verdict, headline);
    }
}

#[track_caller]
pub fn assert_outcome(outcome: &CheckOutcome, verdict: Verdict, headline: &str) {
    let report = report(outcome);
    assert_eq!(outcome.verdict, verdict, "{report}");
    assert!(report.lines().next().unwrap().contains(headline), "{report}");
}

/// As a check run shows it.
pub fn report(outcome: &CheckOutcome) -> String {
    let context = ReportContext::default();
    let body = render::outcome::markdown(outcome, &context, 60_000);
    format!("{}\n\n{body}", render::outcome::headline(outcome, &context))
}

/// A plain job of a pull request, with these fields in place of the usual ones.
pub fn job(base: Option<&Sha>, head: &Sha, fields: Value) -> ExecJob {
    let mut job = json!({
        "version": 1, "id": "job-1", "check": "check", "event": "pull_request", "pr": 7,
        "base": base, "head": head, "judge": { "kind": "plain" },
        "timeout_seconds": 300, "runner_timeout_minutes": 15,
    });
    job.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    serde_json::from_value(job).unwrap()
}

/// The `judge` field of a job.
pub fn judged_as(kind: &str, reports: &[&str], rules: Value) -> Value {
    json!({ "kind": kind, "reports": { "written": reports }, "rules": rules })
}

/// Changes the job's only `run` script.
pub fn edit_run(job: &mut ExecJob, edit: impl FnOnce(&str) -> String) {
    job.scripts.run = RunScripts::One(edit(&job.scripts.run.as_slice()[0]));
}
