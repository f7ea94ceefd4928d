//! A job in progress: its steps so far, its deadline and its folders.

use std::{
    collections::BTreeMap,
    fs, io,
    path::{Path, PathBuf},
    rc::Rc,
    time::{Duration, Instant},
};

use walkdir::WalkDir;

use super::{
    CheckoutMode, ExecSite, StepWatcher, log::StepLog, process::ProcessSupervisor,
    secrets::SecretMasker, tree::CheckoutTree, work_folder::WorkFolder,
};
use crate::{
    files::FolderFiles,
    judge,
    judge::BuildError,
    model::{ArtifactId, JobFiles, Patterns, Side},
    protocol,
    protocol::{
        ExecJob, ExecResult, ExecStep, LOG_FILE, PackedOutputs, RESULT_FILE, StepEnd, StepPhase,
    },
};

/// A side's checkout, in that side's folder.
pub const TREE_FOLDER: &str = "repo";
/// Keeps the deadline within what every platform's clock can hold.
const LONGEST_JOB: Duration = Duration::from_hours(24 * 365);

/// What a job's result says of outputs.
#[derive(Debug, Default)]
pub struct Handover {
    pub packed: Option<PackedOutputs>,
    pub missing: Option<ArtifactId>,
}

pub struct ExecSession<'a> {
    /// With the commits that are really tested, which a merge changes.
    pub job: Rc<ExecJob>,
    /// The job as it was sent, which the result must name.
    pub sent: &'a ExecJob,
    pub site: &'a ExecSite<'a>,
    /// The source file of each failing test, for `result.json`.
    pub sources: BTreeMap<String, String>,
    /// The shard that `run` steps belong to, in a job that does a part.
    pub shard: Option<u32>,
    pub(super) handover: Handover,
    watcher: &'a mut dyn StepWatcher,
    out: PathBuf,
    /// Holds the scripts and the checkouts that are ours.
    work: WorkFolder,
    deadline: Instant,
    steps: Vec<ExecStep>,
    pub(super) runner_lacks: Option<String>,
    secrets: SecretMasker,
}

impl<'a> ExecSession<'a> {
    pub fn open(
        job: &'a ExecJob,
        site: &'a ExecSite<'a>,
        watcher: &'a mut dyn StepWatcher,
    ) -> io::Result<Self> {
        let deadline = Instant::now() + Duration::from_secs(job.timeout_seconds).min(LONGEST_JOB);
        fs::create_dir_all(site.out)?;
        let out = site.out.canonicalize()?;
        // What an earlier job left must not pass for this one's.
        ignore_missing(fs::remove_file(out.join(RESULT_FILE)))?;
        ignore_missing(fs::remove_file(out.join(protocol::SUMMARY_FILE)))?;
        ignore_missing(fs::remove_dir_all(out.join(protocol::STEPS_FOLDER)))?;
        let secrets = SecretMasker::of_environment(job.env.iter().chain(&job.inputs))?;
        let work = WorkFolder::create(site.work)?;
        Ok(Self {
            job: Rc::new(job.clone()),
            sent: job,
            site,
            sources: BTreeMap::new(),
            shard: None,
            handover: Handover::default(),
            watcher,
            out,
            work,
            deadline,
            steps: Vec::new(),
            runner_lacks: None,
            secrets,
        })
    }

    pub fn out(&self) -> &Path {
        &self.out
    }

    pub fn work_folder(&self) -> &Path {
        self.work.path()
    }

    pub fn secrets(&self) -> &SecretMasker {
        &self.secrets
    }

    /// The folders that we write to, which may lie inside an adopted checkout.
    pub fn own_folders(&self) -> io::Result<Vec<PathBuf>> {
        Ok(vec![self.out.clone(), self.work.path().canonicalize()?])
    }

    /// The patterns of the reports that `run` writes.
    pub fn reports(&self) -> Patterns {
        self.job.judge.reports().map(|reports| reports.of_head().clone()).unwrap_or_default()
    }

    /// Reads what a step saved, with one of the judge's own readers.
    pub fn read<T>(
        &self,
        step: &ExecStep,
        reader: fn(&dyn JobFiles, &ExecStep, &Patterns) -> T,
    ) -> io::Result<T> {
        let files = FolderFiles::open(&self.out.join(&step.folder)).map_err(io::Error::other)?;
        Ok(reader(&files, &ExecStep { folder: ".".into(), ..step.clone() }, &self.reports()))
    }

    pub fn time_left(&self) -> Duration {
        self.deadline.saturating_duration_since(Instant::now())
    }

    pub fn head_tree(&self) -> CheckoutTree<'a> {
        let remote = self.site.remote.as_ref();
        match self.site.checkout {
            CheckoutMode::Fresh => CheckoutTree::new(self.tree_folder(Side::Head), None, remote)
                .partial(!self.job.scripts.checkout.is_empty()),
            CheckoutMode::Borrowing(reference) => {
                CheckoutTree::new(self.tree_folder(Side::Head), Some(reference), remote)
            }
            CheckoutMode::Adopted(folder) => CheckoutTree::adopt(folder, remote),
        }
    }

    /// The sides' paths are equally long, and share no parent that `../build` could lead to.
    pub fn tree_folder(&self, side: Side) -> PathBuf {
        self.side_folder(side).join(TREE_FOLDER)
    }

    pub fn side_folder(&self, side: Side) -> PathBuf {
        self.work.path().join(side.as_str())
    }

    /// The first error of a compiler in a side's failed scripts so far.
    pub fn build_error(&self, side: Side) -> Option<BuildError> {
        let failed = |step: &&ExecStep| step.side == side && !step.end.is_success();
        self.steps.iter().filter(failed).find_map(|step| {
            self.read(step, |files, step, _| judge::read_build_error(files, step)).ok()?
        })
    }

    /// Whether the latest step ran to its end, and was not killed or stopped.
    pub fn has_last_step_exited(&self) -> bool {
        self.steps.last().is_some_and(|step| matches!(step.end, StepEnd::Exit(_)))
    }

    /// Whether the job has neither timed out nor been cancelled.
    pub fn may_go_on(&self) -> bool {
        !self.steps.iter().any(|step| matches!(step.end, StepEnd::TimedOut | StepEnd::Cancelled))
    }

    /// Writes `result.json`, whole or not at all.
    pub fn finish(self) -> io::Result<ExecResult> {
        let result = ExecResult {
            version: self.job.version,
            id: self.job.id.clone(),
            base: self.sent.base.clone(),
            head: self.sent.head.clone(),
            machine: self.site.machine.clone(),
            steps: self.steps,
            sources: self.sources,
            runner_lacks: self.runner_lacks,
            merge: (self.job.head != self.sent.head).then(|| self.job.head.clone()),
            outputs: self.handover.packed,
            missing_outputs: self.handover.missing,
        };
        let partial = self.out.join(format!("{RESULT_FILE}.part"));
        fs::write(&partial, serde_json::to_vec_pretty(&result)?)?;
        fs::rename(partial, self.out.join(RESULT_FILE))?;
        Ok(result)
    }

    /// Tells the judge to leave out the retry that has just run.
    pub(super) fn void_last_retry(&mut self) {
        let scripts = self.sent.scripts.run.as_slice().len();
        for step in self.steps.iter_mut().rev().take(scripts) {
            step.is_void = true;
        }
    }

    pub(super) fn step(
        &mut self,
        side: Side,
        phase: StepPhase,
        round: u32,
        work: impl FnOnce(&mut ProcessSupervisor<'_>, &mut ExecStep) -> Result<(), StepEnd>,
    ) -> io::Result<ExecStep> {
        let folder = protocol::step_folder(self.steps.len() + 1, side, phase);
        let path = self.out.join(&folder);
        fs::create_dir_all(&path)?;
        let known_secrets = self.secrets.len();
        let log = StepLog::create(&path.join(LOG_FILE), &mut self.secrets)?;
        let mut step = ExecStep {
            side,
            phase,
            round,
            shard: if phase == StepPhase::Run { self.shard } else { None },
            end: StepEnd::Exit(0),
            milliseconds: 0,
            folder,
            log_cut: false,
            reports: Vec::new(),
            reach: None,
            caught_failures: Vec::new(),
            is_narrowed: false,
            is_void: false,
        };
        self.watcher.started(side, phase, round);
        let start = Instant::now();
        let mut supervisor = ProcessSupervisor {
            deadline: self.deadline,
            interrupt: self.site.interrupt,
            log,
            watcher: self.watcher,
        };
        if let Err(end) = work(&mut supervisor, &mut step) {
            step.end = end;
        }
        step.milliseconds = start.elapsed().as_millis() as u64;
        match supervisor.log.finish() {
            Ok(is_cut) => step.log_cut = is_cut,
            Err(error) => {
                step.end = StepEnd::Error(format!("cannot write the log: {error}"));
                step.log_cut = true;
            }
        }
        if self.secrets.len() > known_secrets {
            self.mask_again()?;
        }

        self.watcher.ended(&step);
        self.steps.push(step.clone());
        Ok(step)
    }

    /// A script may print a value before it asks to have it masked, as a trace does.
    fn mask_again(&self) -> io::Result<()> {
        let summary = Some(self.out.join(protocol::SUMMARY_FILE)).filter(|path| path.exists());
        for folder in summary.into_iter().chain([self.out.join(protocol::STEPS_FOLDER)]) {
            for entry in WalkDir::new(folder) {
                let entry = entry?;
                if entry.file_type().is_file() {
                    self.secrets.copy_masked(entry.path(), entry.path())?;
                }
            }
        }
        Ok(())
    }
}

fn ignore_missing(removal: io::Result<()>) -> io::Result<()> {
    match removal {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        other => other,
    }
}
