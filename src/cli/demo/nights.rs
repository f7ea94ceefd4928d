//! The demo's history: a run of commits, each of them really tested and measured.

use std::path::Path;

use anyhow::Context as _;
use jiff::Timestamp;

use super::{record::Recorder, sample};
use crate::{
    bench::history::{Point, PointKind},
    cli::progress::Progress,
    exec::{self, Checkout, RunWatcher as _, Site},
    files::Folder,
    git::Local,
    judge::{self, Judgement, Prior},
    model::{Branch, DispatchId, Event, Kind, Sha},
    plan::{self, Change, Occasion},
    platform::Interrupt,
    policy::{Check, Policy},
};

const NIGHTLY_CHECKS: [&str; 2] = ["tests", "speed"];

/// Stops early, and without an error, when the user interrupts it.
pub async fn measure(
    folder: &Path,
    policy: &Policy,
    recorder: &mut Recorder,
    interrupt: &Interrupt,
) -> anyhow::Result<()> {
    let nights = sample::add_nights(folder, Timestamp::now())?;
    let (repo, mut progress) = (Local::open(folder)?, Progress::new(false));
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
            if let (Kind::Benchmark { rules, .. }, Some(round)) = (&check.kind, &judgement.point) {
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

fn occasion(head: &Sha, parent: Sha) -> Occasion {
    Occasion {
        event: Event::Schedule,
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
    occasion: &Occasion,
    interrupt: &Interrupt,
    progress: &mut Progress,
) -> anyhow::Result<Judgement> {
    let id = DispatchId::new(check.id.as_str());
    let job = plan::job_for(check, &check.cells[0], &check.default_inputs(), occasion, id);
    let (job, out) = (job.context("the sample's checks have scripts")?, tempfile::tempdir()?);
    let (checkout, machine) = (Checkout::Borrowing(folder), exec::this_machine());
    let site = Site { out: out.path(), checkout, remote: None, machine, interrupt };
    exec::execute(&job, &site, progress)?;
    Ok(judge::exec_result(&job, &Folder::open(out.path())?, &Prior::default()))
}

fn point(night: &sample::Night, head: &Sha) -> Point {
    let (label, kind) = match night.release {
        Some(tag) => (tag.into(), PointKind::Release),
        None => (format!("{}-{}", night.time.strftime("%F"), head.short()), PointKind::Daily),
    };
    Point::new(&label, kind, Some(head.clone()), Some(night.time))
}
