//! Judging within a memory budget: small results side by side, and large ones in turn.

use std::{
    io,
    panic::{self, AssertUnwindSafe},
    sync::mpsc,
    thread,
};

use tokio::sync::{Mutex, oneshot};

use super::error::{Error, Result, blocking};
use crate::{
    files::ArtifactFiles,
    judge::{CheckOutcome, OutcomeWithEvidence, PriorEvidence},
    model::MemoryBudget,
};

/// The budget of a result that is judged at once. Each reconcile under way may take as much.
const SMALL_BYTES: u64 = 8 << 20;

type Task = Box<dyn FnOnce() + Send>;

pub struct JudgingQueue {
    /// The budget of a large result.
    large_bytes: u64,
    /// Large results are judged on one thread. An allocator keeps what a thread has freed for that
    /// thread, so on several their peaks would add up, even in turn.
    large_thread: Mutex<mpsc::Sender<Task>>,
}

impl JudgingQueue {
    /// The thread ends with the queue.
    pub fn start(large_bytes: u64) -> io::Result<Self> {
        let (sender, tasks) = mpsc::channel::<Task>();
        thread::Builder::new().name("judge".into()).spawn(move || {
            for task in tasks {
                // Whoever waits for a task that panics gets no answer, and says so.
                panic::catch_unwind(AssertUnwindSafe(task)).ok();
            }
        })?;
        Ok(Self { large_bytes, large_thread: Mutex::new(sender) })
    }

    /// Earlier evidence can be large too, so it is not loaded while the result waits for its turn.
    pub async fn judge<Prior, Judge>(
        &self,
        mut files: ArtifactFiles,
        load_prior: impl Fn() -> Prior,
        judge: Judge,
    ) -> Result<OutcomeWithEvidence>
    where
        Prior: Future<Output = Result<PriorEvidence>>,
        Judge: Fn(&ArtifactFiles, &PriorEvidence) -> OutcomeWithEvidence + Clone + Send + 'static,
    {
        let small_bytes = SMALL_BYTES.min(self.large_bytes);
        if files.expanded_bytes() <= small_bytes {
            let prior = load_prior().await?;
            let judge = judge.clone();
            let attempt = move || {
                let judged = within(small_bytes, &mut files, |files| judge(files, &prior));
                (files, judged)
            };
            // A small file may unpack to a large one.
            match blocking("the judge", attempt).await? {
                (_, Some(judged)) => return Ok(judged),
                (unjudged, None) => files = unjudged,
            }
        }

        let turn = self.large_thread.lock().await;
        let prior = load_prior().await?;
        let bytes = self.large_bytes;
        let (answer, answered) = oneshot::channel();
        let task = move || {
            answer.send(within(bytes, &mut files, |files| judge(files, &prior))).ok();
        };
        turn.send(Box::new(task)).ok();
        let judged = answered.await.map_err(|_| Error::Other("the judge panicked".into()))?;
        Ok(judged.unwrap_or_else(|| too_large(bytes)))
    }
}

/// `None` if the budget was too small: a verdict on a part of the reports is worth nothing.
fn within(
    bytes: u64,
    files: &mut ArtifactFiles,
    judge: impl FnOnce(&ArtifactFiles) -> OutcomeWithEvidence,
) -> Option<OutcomeWithEvidence> {
    let budget = MemoryBudget::new(bytes);
    files.set_memory_budget(budget.clone());
    let judged = judge(files);
    (!budget.was_exceeded()).then_some(judged)
}

fn too_large(bytes: u64) -> OutcomeWithEvidence {
    let cause = format!(
        "the reports need more than the {} MiB of memory that the server judges in; \
         split them or the check, or raise the setting judging_mib",
        bytes >> 20,
    );
    CheckOutcome::unreadable(cause).into()
}
