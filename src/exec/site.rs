//! What the caller gives a job: its folders, its repository, and someone who watches.

use std::path::Path;

use secrecy::SecretString;

use crate::{
    clock::Clock,
    model::{MachineName, Side},
    platform::InterruptFlag,
    protocol::{ExecStep, StepPhase},
};

/// Where a job is done.
#[derive(Debug)]
pub struct ExecSite<'a> {
    /// The folder for the logs, the reports and `result.json`.
    pub out: &'a Path,
    pub checkout: CheckoutMode<'a>,
    /// Where missing commits are fetched from.
    pub remote: Option<FetchRemote>,
    /// The folder in which the job makes its own. Default: `RUNNER_TEMP`, or the system's.
    pub work: Option<&'a Path>,
    pub outputs: OutputsRoute<'a>,
    pub machine: MachineName,
    pub interrupt: &'a InterruptFlag,
}

#[derive(Debug, Clone, Copy)]
pub enum CheckoutMode<'a> {
    /// A new checkout.
    Fresh,
    /// A new checkout that reads this repository's objects, and changes nothing in it.
    Borrowing(&'a Path),
    /// A checkout that earlier steps made. What they made is never removed.
    Adopted(&'a Path),
}

/// How outputs get from one job to the next.
#[derive(Debug, Clone, Copy)]
pub enum OutputsRoute<'a> {
    /// Both jobs are on this machine, and share this folder.
    Folder(&'a Path),
    /// The job workflow uploads what is in `upload_from`. `api` is the repository's address there.
    Artifacts { upload_from: Option<&'a Path>, api: Option<&'a str> },
}

#[derive(Debug)]
pub struct FetchRemote {
    /// The root of the host, which the token is good for.
    pub server: String,
    pub url: String,
    pub token: Option<SecretString>,
    /// For the pauses between the attempts at a fetch.
    pub clock: Clock,
}

/// Follows a job as it goes.
pub trait StepWatcher {
    fn started(&mut self, side: Side, phase: StepPhase, round: u32);
    fn printed(&mut self, bytes: &[u8]);
    fn ended(&mut self, step: &ExecStep);
}
