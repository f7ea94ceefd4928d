//! The demo's history: a run of commits, each of them really tested and measured.

use std::path::Path;

use anyhow::Context;
use jiff::Timestamp;

use super::{record::DemoRecorder, sample};
use crate::{
    change::ChangeState,
    cli::progress::ProgressDisplay,
    git::LocalRepository,
    local::LocalExecutor,
    model::{Branch, CheckId, CheckKind, Login, Sha},
    platform::InterruptFlag,
    policy::Policy,
    run_reason::{RunReason, RunRequest},
};

const NIGHTLY_CHECKS: [&str; 2] = ["tests", "speed"];

/// Stops early, and without an error, when the user interrupts it.
pub async fn measure(
    folder: &Path,
    policy: &Policy,
    nights: &[sample::NightlyCommit],
    recorder: &mut DemoRecorder,
    interrupt: &InterruptFlag,
) -> anyhow::Result<()> {
    let repo = LocalRepository::open(folder)?;
    let mut progress = ProgressDisplay::new(false);
    for (index, night) in nights.iter().enumerate() {
        let head = repo.resolve(&format!("{}~{}", sample::NIGHTLY, nights.len() - 1 - index))?;
        progress.start_group(&format!("night {} of {}", index + 1, nights.len()));
        for check in NIGHTLY_CHECKS.map(CheckId::new) {
            let mut change =
                nightly_change(policy, &check, night, &head).context("a night is a request")?;
            let out = tempfile::tempdir()?;
            let scratch = tempfile::tempdir()?;
            let executor = LocalExecutor {
                repository: folder,
                out: out.path(),
                scratch: scratch.path(),
                interrupt,
            };
            let mut outcomes = executor.run(&mut change, &mut progress)?;
            if interrupt.is_raised() {
                return Ok(());
            }
            let judged = outcomes.remove(&0).context("the sample's checks have scripts")?;
            recorder
                .night(&policy.checks[&check], change.jobs.remove(0), judged, night.time)
                .await?;
        }
    }
    Ok(())
}

fn nightly_change(
    policy: &Policy,
    check: &CheckId,
    night: &sample::NightlyCommit,
    head: &Sha,
) -> Option<ChangeState> {
    let branch = Branch::new(sample::NIGHTLY);
    let request = RunRequest::at_tip(format!("night/{check}/{head}"), check, &branch, head);
    let is_benchmark = matches!(policy.checks[check].kind, CheckKind::Benchmark { .. });
    let reason = match night.release {
        Some(tag) if is_benchmark => {
            RunReason::Release { request, by: Login::new("demo"), tag: tag.into() }
        }
        _ => RunReason::Schedule { request },
    };
    ChangeState::requested(reason, policy.clone(), Timestamp::now())
}
