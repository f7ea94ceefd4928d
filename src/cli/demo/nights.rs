//! The demo's history: a run of commits, each of them really tested and measured.

use std::path::Path;

use anyhow::Context as _;
use jiff::Timestamp;

use super::{record::DemoRecorder, sample};
use crate::{
    cli::progress::ProgressDisplay,
    exec,
    exec::{CheckoutMode, ExecSite},
    files::FolderFiles,
    git::LocalRepository,
    history::{HistoryPoint, PointKind},
    job,
    job::JobContext,
    judge,
    judge::{OutcomeWithEvidence, PriorEvidence},
    local::RunWatcher as _,
    model::{Branch, CheckKind, DispatchId, EventName, Sha},
    platform::InterruptFlag,
    policy::{Check, Policy},
    queue::Change,
};

const NIGHTLY_CHECKS: [&str; 2] = ["tests", "speed"];

/// Stops early, and without an error, when the user interrupts it.
pub async fn measure(
    folder: &Path,
    policy: &Policy,
    recorder: &mut DemoRecorder,
    interrupt: &InterruptFlag,
) -> anyhow::Result<()> {
    let nights = sample::add_nights(folder, Timestamp::now())?;
    let (repo, mut progress) = (LocalRepository::open(folder)?, ProgressDisplay::new(false));
    for (index, night) in nights.iter().enumerate() {
        let head = repo.resolve(&format!("{}~{}", sample::NIGHTLY, nights.len() - 1 - index))?;
        progress.job_started(&format!("night {} of {}", index + 1, nights.len()));
        let (change, occasion) = (
            Change::Errand(format!("night/{index}")),
            occasion(&head, repo.resolve(&format!("{head}~"))?),
        );
        for check in NIGHTLY_CHECKS.iter().filter_map(|id| policy.checks.get(*id)) {
            let started = Timestamp::now();
            let mut judgement = run(folder, check, &occasion, interrupt, &mut progress)?;
            if interrupt.is_raised() {
                return Ok(());
            }
            let times = (started, Some(Timestamp::now()));
            if let (CheckKind::Benchmark { rules, .. }, Some(round)) =
                (&check.kind, &judgement.point)
            {
                let placed = recorder.point(check, rules, point(night, &head), round).await?;
                judgement.outcome.place(placed);
            }
            let job = recorder.job(&change, check, &occasion, &judgement.outcome, times).await?;
            if let Some(tests) = &judgement.head_tests {
                recorder.tests(check, &job, &head, tests).await?;
            }
        }
    }
    Ok(())
}

fn occasion(head: &Sha, parent: Sha) -> JobContext {
    JobContext {
        event: EventName::Schedule,
        pr: None,
        head: head.clone(),
        base: Some(parent),
        base_ref: Some(Branch::new(sample::NIGHTLY)),
        preview: None,
        flags: Default::default(),
    }
}

fn run(
    folder: &Path,
    check: &Check,
    occasion: &JobContext,
    interrupt: &InterruptFlag,
    progress: &mut ProgressDisplay,
) -> anyhow::Result<OutcomeWithEvidence> {
    let id = DispatchId::new(check.id.as_str());
    let job = job::job_for(check, &check.cells[0], &check.default_inputs(), occasion, id);
    let (job, out) = (job.context("the sample's checks have scripts")?, tempfile::tempdir()?);
    let (checkout, machine) = (CheckoutMode::Borrowing(folder), exec::this_machine());
    let site = ExecSite { out: out.path(), checkout, remote: None, machine, interrupt };
    exec::execute(&job, &site, progress)?;
    Ok(judge::exec_result(&job, &FolderFiles::open(out.path())?, &PriorEvidence::default()))
}

fn point(night: &sample::NightlyCommit, head: &Sha) -> HistoryPoint {
    let (label, kind) = match night.release {
        Some(tag) => (tag.into(), PointKind::Release),
        None => (format!("{}-{}", night.time.strftime("%F"), head.short()), PointKind::Daily),
    };
    HistoryPoint::new(&label, kind, Some(head.clone()), Some(night.time))
}
