//! Running one command to its end, and leaving none of its processes behind.

use std::{
    collections::HashSet,
    ffi::OsString,
    io::{self, PipeReader, Read as _},
    process::{Command, Stdio},
    sync::mpsc::{self, Receiver, RecvTimeoutError},
    thread,
    time::{Duration, Instant},
};

use process_wrap::std::ChildWrapper;
use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

use super::{StepWatcher, log::StepLog};
use crate::{clock::Clock, platform, platform::InterruptFlag, protocol::StepEnd};

/// How often a silent command, the deadline and the interrupt are looked at.
const POLL: Duration = Duration::from_millis(50);

/// How long processes get to end by themselves. A cancelled run of GitHub Actions has 7.5 s.
const GRACE: Duration = Duration::from_secs(2);

/// The variable that tags a command's processes, even those that leave its group.
const TAG_VARIABLE: &str = "PROOFGATE_PROCESS_MARK";

pub struct ProcessSupervisor<'a> {
    pub deadline: Instant,
    pub interrupt: &'a InterruptFlag,
    pub log: StepLog<'a>,
    pub watcher: &'a mut dyn StepWatcher,
}

impl From<io::Error> for StepEnd {
    fn from(error: io::Error) -> Self {
        Self::Error(error.to_string())
    }
}

impl ProcessSupervisor<'_> {
    /// Succeeds only if the command exits with 0.
    pub fn run(&mut self, mut command: Command) -> Result<(), StepEnd> {
        self.may_go_on()?;
        let tag = format!("{:032x}", rand::random::<u128>());
        let program = command.get_program().to_string_lossy().into_owned();
        // One pipe for both streams keeps their lines in order.
        let (reader, writer) = io::pipe()?;
        command
            .env(TAG_VARIABLE, &tag)
            .stdin(Stdio::null())
            .stdout(writer.try_clone()?)
            .stderr(writer);
        let mut group = platform::spawn_group(command)
            .map_err(|error| StepEnd::Error(format!("cannot start {program}: {error}")))?;
        let output = read_in_background(reader);

        let exited = self.wait(group.as_mut(), &output);
        // Look before any kill: once a parent has ended, nothing ties an untagged child to it.
        let leftovers = LeftoverProcesses::find(&tag);
        if exited.is_ok() || platform::ask_to_end(group.as_ref()) {
            self.drain(&output);
        }
        group.start_kill().ok();
        leftovers.kill();
        LeftoverProcesses::find(&tag).kill();
        self.drain(&output);
        group.inner_mut().try_wait().ok();
        self.log.end_line();

        match exited? {
            StepEnd::Exit(0) => Ok(()),
            end => Err(end),
        }
    }

    /// Waits, unless the job is cancelled or runs out of time.
    pub fn pause(&self, clock: &Clock, time: Duration) -> Result<(), StepEnd> {
        for _ in 0..time.as_millis() / POLL.as_millis() {
            self.may_go_on()?;
            clock.sleep(POLL);
        }
        Ok(())
    }

    /// Adds a line of our own to the log.
    pub fn note(&mut self, text: &str) {
        self.record(format!("proofgate: {text}\n").as_bytes());
    }

    pub fn may_go_on(&self) -> Result<(), StepEnd> {
        if self.interrupt.is_raised() {
            Err(StepEnd::Cancelled)
        } else if Instant::now() >= self.deadline {
            Err(StepEnd::TimedOut)
        } else {
            Ok(())
        }
    }

    /// Waits for the command itself, not for its pipe, which a background child may hold open.
    fn wait(
        &mut self,
        group: &mut dyn ChildWrapper,
        output: &Receiver<Vec<u8>>,
    ) -> Result<StepEnd, StepEnd> {
        let mut pause = Duration::from_millis(1);
        loop {
            if let Some(status) = group.inner_mut().try_wait()? {
                return Ok(platform::end_of(status));
            }
            self.may_go_on()?;
            match output.recv_timeout(POLL) {
                Ok(bytes) => self.record(&bytes),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => {
                    thread::sleep(pause);
                    pause = POLL.min(pause * 2);
                }
            }
        }
    }

    /// Takes output until the pipe closes or the grace is over.
    fn drain(&mut self, output: &Receiver<Vec<u8>>) {
        let end = Instant::now() + GRACE;
        while let Some(left) = end.checked_duration_since(Instant::now())
            && let Ok(bytes) = output.recv_timeout(left)
        {
            self.record(&bytes);
        }
    }

    fn record(&mut self, bytes: &[u8]) {
        self.log.append(bytes);
        self.watcher.printed(bytes);
    }
}

/// Reads on a thread of its own, as a pipe cannot be read with a time limit everywhere.
fn read_in_background(mut reader: PipeReader) -> Receiver<Vec<u8>> {
    let (sender, receiver) = mpsc::sync_channel(4);
    thread::spawn(move || {
        let mut buffer = vec![0; 64 << 10];
        loop {
            match reader.read(&mut buffer) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Ok(read @ 1..) if sender.send(buffer[..read].to_vec()).is_ok() => {}
                _ => break,
            }
        }
    });
    receiver
}

/// A command's tagged processes and their descendants, in whatever group: ninja gives each of its
/// children a group of its own, and lit gives its tests a bare environment.
struct LeftoverProcesses(Option<(System, HashSet<Pid>)>);

impl LeftoverProcesses {
    fn find(tag: &str) -> Self {
        let Ok(mut system) = System::new() else { return Self(None) };
        let wanted = ProcessRefreshKind::nothing().without_tasks().with_environ(UpdateKind::Always);
        system.refresh_processes_specifics(ProcessesToUpdate::All, true, wanted);
        let entry = OsString::from(format!("{TAG_VARIABLE}={tag}"));
        let mut found = HashSet::new();
        loop {
            let known = found.len();
            for (&pid, process) in system.processes() {
                let is_child = process.parent().is_some_and(|parent| found.contains(&parent));
                if is_child || process.environ().contains(&entry) {
                    found.insert(pid);
                }
            }
            if found.len() == known {
                return Self(Some((system, found)));
            }
        }
    }

    fn kill(self) {
        let Some((system, found)) = self.0 else { return };
        for process in found.into_iter().filter_map(|pid| system.process(pid)) {
            process.kill();
        }
    }
}
