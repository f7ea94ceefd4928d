//! All that differs between Unix and Windows.

use std::{
    fs::{DirBuilder, File},
    io,
    path::{Path, PathBuf},
    process::{self, Command, ExitStatus},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use process_wrap::std::{ChildWrapper, CommandWrap};

use crate::{model::Shell, protocol::StepEnd};

/// What a shell reports of a program that Ctrl-C ended.
const INTERRUPTED: i32 = 130;

/// While the flag lives, Ctrl-C and like signals stop the job in good order, not the process.
#[derive(Debug, Default)]
pub struct InterruptFlag(Arc<AtomicBool>);

impl InterruptFlag {
    /// A process can install the handler only once.
    pub fn on_signals() -> io::Result<Self> {
        let interrupt = Self::default();
        let raised = Arc::downgrade(&interrupt.0);
        ctrlc::set_handler(move || match raised.upgrade() {
            Some(raised) => raised.store(true, Ordering::SeqCst),
            None => process::exit(INTERRUPTED),
        })
        .map_err(|error| io::Error::other(format!("cannot listen for Ctrl-C: {error}")))?;
        Ok(interrupt)
    }

    pub fn is_raised(&self) -> bool {
        self.0.load(Ordering::SeqCst)
    }
}

/// Listens at once, and ends when the system or Ctrl-C asks a server to stop.
pub fn stop_request() -> io::Result<impl Future<Output = ()>> {
    #[cfg(unix)]
    let mut terminate = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate())?;
    #[cfg(windows)]
    let mut terminate = tokio::signal::windows::ctrl_shutdown()?;
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = tokio::signal::ctrl_c() => {}
        }
    })
}

/// On Linux, keeps other processes of this user from reading our token out of `/proc`.
pub fn hide_environment() {
    #[cfg(target_os = "linux")]
    nix::sys::prctl::set_dumpable(false).ok();
}

/// Starts the command as the root of a process group or a job object, which a kill ends whole.
pub fn spawn_group(command: Command) -> io::Result<Box<dyn ChildWrapper>> {
    #[cfg(unix)]
    let group = process_wrap::std::ProcessGroup::leader();
    #[cfg(windows)]
    let group = process_wrap::std::JobObject;
    CommandWrap::from(command).wrap(group).spawn()
}

/// Gives the group a chance to clean up, where there is a way to. Says whether it was told.
pub fn ask_to_end(group: &dyn ChildWrapper) -> bool {
    #[cfg(unix)]
    return group.signal(nix::libc::SIGTERM).is_ok();
    #[cfg(windows)]
    {
        let _ = group;
        false
    }
}

pub fn end_of(status: ExitStatus) -> StepEnd {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return StepEnd::Signal(signal);
    }
    status.code().map_or_else(|| StepEnd::Error(status.to_string()), StepEnd::Exit)
}

/// The shell of a check that names none, chosen as GitHub Actions does.
pub fn usual_shell() -> Shell {
    if cfg!(windows) {
        Shell::Pwsh
    } else if is_on_path("bash") {
        Shell::Bash
    } else {
        Shell::Sh
    }
}

/// Every Windows has the older PowerShell, and not every one has the newer.
pub fn powershell() -> &'static str {
    if cfg!(windows) && !is_on_path("pwsh.exe") { "powershell" } else { "pwsh" }
}

fn is_on_path(program: &str) -> bool {
    let path = std::env::var_os("PATH").unwrap_or_default();
    std::env::split_paths(&path).any(|folder| folder.join(program).is_file())
}

/// Creates the parents too. On Unix, only the owner can enter what is made.
pub fn create_private_folder(path: &Path) -> io::Result<()> {
    let mut folder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut folder, 0o700);
    folder.recursive(true).create(path)
}

/// Makes a rename within the folder durable. Windows cannot open a folder to flush it.
pub fn sync_folder(path: &Path) -> io::Result<()> {
    if cfg!(unix) { File::open(path)?.sync_all() } else { Ok(()) }
}

/// Makes a path absolute, without `..`. git cannot take the `\\?\` of Windows's canonical paths.
pub fn resolve_path(path: &Path) -> io::Result<PathBuf> {
    if cfg!(windows) { std::path::absolute(path) } else { path.canonicalize() }
}
