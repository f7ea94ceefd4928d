//! Doing one job: checking commits out, running scripts and saving what they leave.

mod benchmark_job;
mod early_stop;
mod last_command;
mod log;
mod machine;
mod make_stop;
mod process;
mod reports;
mod script;
mod secret_spellings;
mod secrets;
mod session;
mod shell_syntax;
mod site;
mod snapshot;
mod swap;
mod test_job;
mod tree;
mod workspace;

use std::io;

pub use machine::{fingerprint, this_machine};
pub use reports::search_area;
use session::ExecSession;
pub use site::{CheckoutMode, ExecSite, FetchRemote, StepWatcher};
use tree::CheckoutTree;

use crate::{
    model::{CheckKind, Side},
    protocol::{ExecJob, ExecResult},
};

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
            CheckKind::Plain => run_plain_job(&mut session, &head)?,
            CheckKind::Tests { rules, .. } => test_job::run(&mut session, &head, rules)?,
            CheckKind::Benchmark { rules, .. } => benchmark_job::run(&mut session, &head, rules)?,
        }
    }
    session.finish()
}

fn run_plain_job(session: &mut ExecSession<'_>, head: &CheckoutTree<'_>) -> io::Result<()> {
    if session.build(head, Side::Head)? {
        session.run(head, Side::Head, 1, None)?;
    }
    Ok(())
}
