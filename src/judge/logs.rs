//! What is kept of a job's logs, so that they can be read after its artifact has expired.

use itertools::Itertools as _;

use super::outcome::StepRef;
use crate::{
    model::text::clip,
    protocol::{ExecResult, LOG_FILE, StepEnd, step_of_log},
};

/// For all logs of a job with a step that did not succeed, and of one without.
const BYTES_AFTER_A_FAILURE: usize = 1 << 20;
const BYTES_OTHERWISE: usize = 128 << 10;
const MAX_STEPS: usize = 100;
/// A log of shorter lines keeps fewer bytes, which bounds the rows of its page.
const BYTES_PER_LINE: usize = 32;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct LoggedStep {
    pub number: usize,
    pub step: StepRef,
    /// `None` if the job died before it wrote its result.
    pub end: Option<StepEnd>,
    pub milliseconds: Option<u64>,
}

/// How much to keep of one file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct LogShare {
    pub file: String,
    pub step: LoggedStep,
    pub bytes: usize,
}

/// The start and the end of a file.
#[derive(Debug, Clone, Default)]
pub struct FileEnds {
    pub start: Vec<u8>,
    pub is_cut: bool,
    pub end: Vec<u8>,
}

impl LoggedStep {
    pub fn has_succeeded(&self) -> bool {
        self.end.as_ref().is_some_and(StepEnd::is_success)
    }
}

/// `files` are a job's, each with its size. Of too many steps, those that failed are kept, and the last.
pub fn log_shares<'a>(
    files: impl Iterator<Item = (&'a str, u64)>,
    result: Option<&ExecResult>,
) -> Vec<LogShare> {
    let steps = result.into_iter().flat_map(|result| &result.steps);
    let steps = steps.map(|step| (format!("{}/{LOG_FILE}", step.folder), step)).into_group_map();
    let whole = files.filter_map(|(file, size)| {
        let (number, side, phase) = step_of_log(file)?;
        let told = steps.get(file).and_then(|steps| steps.first());
        let step = LoggedStep {
            number,
            step: StepRef { side, phase },
            end: told.map(|step| match &step.end {
                StepEnd::Error(cause) => StepEnd::Error(clip(cause, 500)),
                end => end.clone(),
            }),
            milliseconds: told.map(|step| step.milliseconds),
        };
        Some(LogShare { file: file.into(), step, bytes: size.try_into().unwrap_or(usize::MAX) })
    });
    let by_interest = whole.sorted_by_key(|it| (!it.step.has_succeeded(), it.step.number)).rev();
    let mut shares = by_interest.take(MAX_STEPS).sorted_by_key(|share| share.bytes).collect_vec();

    let has_failure = shares.iter().any(|share| !share.step.has_succeeded());
    let mut left = if has_failure { BYTES_AFTER_A_FAILURE } else { BYTES_OTHERWISE };
    // What a short log leaves over goes to the longer ones.
    for (others, share) in (1..=shares.len()).rev().zip(&mut shares) {
        let fair = left / others;
        left -= share.bytes.min(fair);
        share.bytes = fair;
    }
    shares
}

impl LogShare {
    /// How many bytes to read from the file's start, and from its end, where failures are.
    pub fn ends(&self) -> (usize, usize) {
        (self.bytes / 4, self.bytes - self.bytes / 4)
    }

    /// The text to keep. A line in it says where some is left out.
    pub fn text(&self, FileEnds { mut start, is_cut, end }: FileEnds) -> String {
        const GAP: &str = "[proofgate: part of this log is left out here; GitHub has all of it]";
        if is_cut {
            start.extend(format!("\n{GAP}\n").bytes());
        }
        start.extend(end);
        let text = String::from_utf8_lossy(&start);
        // A terminal would show only what follows a line's last carriage return.
        let shown = text.lines().filter_map(|line| line.trim_end_matches('\r').rsplit('\r').next());
        let mut lines = shown.collect_vec();
        let most = self.bytes / BYTES_PER_LINE;
        if lines.len() > most {
            lines.splice(most / 4..lines.len() - (most - most / 4), [GAP]);
        }
        lines.join("\n")
    }
}
