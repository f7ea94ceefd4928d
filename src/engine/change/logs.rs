//! Keeping the logs of a job's steps for its page.

use crate::{
    files::ArtifactFiles,
    judge::{LoggedStep, log_shares},
    protocol::{ExecResult, RESULT_FILE},
};

const MAX_RESULT_BYTES: usize = 4 << 20;
/// A log's end is reached only by unpacking all of it. `exec` writes at most 32 MiB for a step.
const MAX_UNPACKED_BYTES: u64 = 512 << 20;

/// A log that cannot be read is left out, as logs decide nothing.
pub fn logs_to_keep(files: &ArtifactFiles) -> Vec<(LoggedStep, String)> {
    let mut room = MAX_UNPACKED_BYTES;
    let result = files.read_ends(RESULT_FILE, (MAX_RESULT_BYTES, 0), &mut room);
    let result = result.and_then(|file| serde_json::from_slice::<ExecResult>(&file.start).ok());
    let shares = log_shares(files.sizes(), result.as_ref()).into_iter();
    shares
        .filter_map(|share| {
            let text = share.text(files.read_ends(&share.file, share.ends(), &mut room)?);
            Some((share.step, text))
        })
        .collect()
}
