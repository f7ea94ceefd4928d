//! Doing one job: checking commits out, running scripts and saving what they leave.

mod benchmarks;
mod early_stop;
mod last_command;
mod local;
mod log;
mod machine;
mod process;
mod reports;
mod script;
mod secrets;
mod selection;
mod session;
mod shell_syntax;
mod snapshot;
mod spellings;
mod swap;
mod tests;
mod tree;
mod workspace;

use std::{io, path::Path};

use secrecy::SecretString;

pub use local::{LocalSite, RunWatcher};
pub use machine::*;
pub use reports::search_area;
pub use selection::*;
use session::Session;
use tree::Tree;

use crate::{
    model::{Kind, Machine, Side},
    platform::Interrupt,
    protocol::{Job, JobResult, Phase, Step},
};

/// Where a job is done.
#[derive(Debug)]
pub struct Site<'a> {
    /// Gets the logs, the reports and `result.json`.
    pub out: &'a Path,
    pub checkout: Checkout<'a>,
    /// Where missing commits are fetched from.
    pub remote: Option<Remote>,
    pub machine: Machine,
    pub interrupt: &'a Interrupt,
}

#[derive(Debug, Clone, Copy)]
pub enum Checkout<'a> {
    /// A new one.
    Fresh,
    /// A new one that reads this repository's objects, and changes nothing in it.
    Borrowing(&'a Path),
    /// One that earlier steps made. What they made is never removed.
    Adopted(&'a Path),
}

#[derive(Debug)]
pub struct Remote {
    /// The root of the host, which the token is good for.
    pub server: String,
    pub url: String,
    pub token: Option<SecretString>,
}

/// Follows a job as it goes.
pub trait Watcher {
    fn started(&mut self, side: Side, phase: Phase, round: u32);
    fn printed(&mut self, bytes: &[u8]);
    fn ended(&mut self, step: &Step);
}

/// Does the job and saves its result, however its steps end. An error means that nothing was saved.
pub fn execute(job: &Job, site: &Site<'_>, watcher: &mut dyn Watcher) -> io::Result<JobResult> {
    let mut session = Session::open(job, site, watcher)?;
    let head = session.head_tree();
    if session.check_out(&head, Side::Head, || Ok(()))? {
        match &job.judge {
            Kind::Plain => plain(&mut session, &head)?,
            Kind::Tests { rules, .. } => tests::run(&mut session, &head, rules)?,
            Kind::Benchmark { rules, .. } => benchmarks::run(&mut session, &head, rules)?,
        }
    }
    session.finish()
}

fn plain(session: &mut Session<'_>, head: &Tree<'_>) -> io::Result<()> {
    if session.build(head, Side::Head)? {
        session.run(head, Side::Head, 1, None)?;
    }
    Ok(())
}
