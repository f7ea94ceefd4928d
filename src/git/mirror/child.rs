//! A git process that ends, with all that it started, when the time or the room runs out.

use std::{
    io::{self, Read as _, Seek as _, Write as _},
    process::{Command, Stdio},
    sync::mpsc::{self, RecvTimeoutError},
    time::{Duration, Instant},
};

use tokio_util::sync::CancellationToken;

use crate::{git::command::error_text, platform};

const WATCH_INTERVAL: Duration = Duration::from_millis(50);
const MAX_STDERR_BYTES: u64 = 64 << 10;

/// How long the caller still wants an answer.
#[derive(Debug, Clone)]
pub struct FetchDeadline {
    pub until: Instant,
    pub dropped: CancellationToken,
}

#[derive(Debug, thiserror::Error)]
pub enum GitChildError {
    #[error("the fetch took too long")]
    OutOfTime,
    #[error("the fetch is larger than the room for mirrors")]
    OutOfRoom,
    /// git's error message.
    #[error("{0}")]
    Failed(String),
    #[error("cannot run git: {0}")]
    Spawn(io::Error),
    #[error("cannot write the mirror: {0}")]
    Disk(#[from] io::Error),
}

impl FetchDeadline {
    pub fn check(&self) -> Result<(), GitChildError> {
        let is_over = self.dropped.is_cancelled() || Instant::now() >= self.until;
        if is_over { Err(GitChildError::OutOfTime) } else { Ok(()) }
    }
}

/// Runs git on `input` for as long as `watch` allows.
pub fn run(
    mut git: Command,
    input: &str,
    watch: impl Fn() -> Result<(), GitChildError>,
) -> Result<(), GitChildError> {
    watch()?;
    let mut stdin = tempfile::tempfile_in(git.get_current_dir().unwrap_or(".".as_ref()))?;
    stdin.write_all(input.as_bytes())?;
    stdin.rewind()?;
    let (mut stderr, writer) = io::pipe()?;
    git.stdin(stdin).stdout(Stdio::null()).stderr(writer);
    let mut child = platform::spawn_group(git).map_err(GitChildError::Spawn)?;

    // The end of stderr tells at once that git is done, where polling would add a delay.
    let (sender, closed) = mpsc::channel();
    std::thread::spawn(move || {
        let mut text = Vec::new();
        stderr.by_ref().take(MAX_STDERR_BYTES).read_to_end(&mut text).ok();
        io::copy(&mut stderr, &mut io::sink()).ok();
        sender.send(text).ok();
    });
    let stderr = loop {
        match closed.recv_timeout(WATCH_INTERVAL) {
            Err(RecvTimeoutError::Timeout) => {
                if let Err(error) = watch() {
                    child.kill().ok();
                    return Err(error);
                }
            }
            text => break text.unwrap_or_default(),
        }
    };
    match child.wait().map_err(GitChildError::Spawn)? {
        status if status.success() => Ok(()),
        status if stderr.is_empty() => {
            Err(GitChildError::Failed(format!("git ended with {status}")))
        }
        _ => Err(GitChildError::Failed(error_text(&stderr))),
    }
}
