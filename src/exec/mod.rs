//! Doing one job: checking commits out, running scripts and saving what they leave.

mod benchmarks;
mod early_stop;
mod last_command;
mod log;
mod machine;
mod process;
mod reports;
mod script;
mod secrets;
mod session;
mod shell_syntax;
mod snapshot;
mod spellings;
mod swap;
mod tests;
mod tree;
mod workspace;

use std::{io, path::Path};

pub use machine::*;
pub use reports::search_area;
use secrecy::SecretString;
use session::ExecSession;
use tree::CheckoutTree;

use crate::{
    model::{CheckKind, MachineName, Side},
    platform::InterruptFlag,
    protocol::{ExecJob, ExecResult, ExecStep, StepPhase},
};

/// Where a job is done.
#[derive(Debug)]
pub struct ExecSite<'a> {
    /// Gets the logs, the reports and `result.json`.
    pub out: &'a Path,
    pub checkout: CheckoutMode<'a>,
    /// Where missing commits are fetched from.
    pub remote: Option<FetchRemote>,
    pub machine: MachineName,
    pub interrupt: &'a InterruptFlag,
}

#[derive(Debug, Clone, Copy)]
pub enum CheckoutMode<'a> {
    /// A new one.
    Fresh,
    /// A new one that reads this repository's objects, and changes nothing in it.
    Borrowing(&'a Path),
    /// One that earlier steps made. What they made is never removed.
    Adopted(&'a Path),
}

#[derive(Debug)]
pub struct FetchRemote {
    /// The root of the host, which the token is good for.
    pub server: String,
    pub url: String,
    pub token: Option<SecretString>,
}

/// Follows a job as it goes.
pub trait StepWatcher {
    fn started(&mut self, side: Side, phase: StepPhase, round: u32);
    fn printed(&mut self, bytes: &[u8]);
    fn ended(&mut self, step: &ExecStep);
}

/// Does the job and saves its result, however its steps end. An error means that nothing was saved.
pub fn execute(
    job: &ExecJob,
    site: &ExecSite<'_>,
    watcher: &mut dyn StepWatcher,
) -> io::Result<ExecResult> {
    let mut session = ExecSession::open(job, site, watcher)?;
    let head = session.head_tree();
    if session.check_out(&head, Side::Head, || Ok(()))? {
        match &job.judge {
            CheckKind::Plain => plain(&mut session, &head)?,
            CheckKind::Tests { rules, .. } => tests::run(&mut session, &head, rules)?,
            CheckKind::Benchmark { rules, .. } => benchmarks::run(&mut session, &head, rules)?,
        }
    }
    session.finish()
}

fn plain(session: &mut ExecSession<'_>, head: &CheckoutTree<'_>) -> io::Result<()> {
    if session.build(head, Side::Head)? {
        session.run(head, Side::Head, 1, None)?;
    }
    Ok(())
}
