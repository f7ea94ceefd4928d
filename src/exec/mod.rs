//! Doing one job: checking commits out, running scripts and saving what they leave.

mod benchmark_job;
mod changed_files;
mod early_stop;
mod error_source;
mod git_command;
mod gpus;
mod last_command;
mod log;
mod machine;
mod make_stop;
mod merge;
mod narrowing;
mod needs;
mod outputs;
mod part_job;
mod process;
mod reports;
mod retries;
mod retry_filter;
mod retry_patterns;
mod script;
mod secret_spellings;
mod secrets;
mod session;
mod shell_syntax;
mod site;
mod snapshot;
mod steps;
mod submodules;
mod swap;
mod test_job;
mod tree;
mod work_folder;
mod workspace;

use std::{io, path};

pub use error_source::source_of;
pub use gpus::amd_models;
pub use machine::{fingerprint, this_machine};
pub use reports::search_area;
use session::ExecSession;
pub use site::{CheckoutMode, ExecSite, FetchRemote, OutputsRoute, StepWatcher};
pub use submodules::https_start;
use tree::CheckoutTree;
pub use work_folder::clear_leftovers;

use crate::{
    model::{CheckKind, Side},
    platform,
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
    if session.start(&head)? {
        match &job.judge {
            _ if let Some(part) = &job.part => part_job::run(&mut session, &head, part)?,
            CheckKind::Plain => part_job::run_plain(&mut session, &head, Side::Head)?,
            CheckKind::Tests { rules, .. } => test_job::run(&mut session, &head, rules)?,
            CheckKind::Benchmark { rules, .. } => benchmark_job::run(&mut session, &head, rules)?,
        }
        let source = source_of_build_error(&session, &head);
        session.sources.extend(source);
    }
    session.finish()
}

/// The path of the head's first build error as the log has it, and as the repository has it.
fn source_of_build_error(
    session: &ExecSession<'_>,
    head: &CheckoutTree<'_>,
) -> Option<(String, String)> {
    let printed = session.build_error(Side::Head)?.place?.path;
    let paths = head.paths(&session.job.head);
    // A tool may print the path through a link, or the real one.
    let roots = [platform::resolve_path(head.folder()), path::absolute(head.folder())];
    let source = roots.iter().flatten().find_map(|root| source_of(&printed, root, &paths))?;
    Some((printed, source))
}
