//! A job that no runner did, such as the demo's.

use jiff::Timestamp;

use super::{CellKey, CellResult, Job, JobCell, JobContext, JobSpec, JobState};
use crate::{
    judge::CheckOutcome,
    model::{Digest, DispatchId, JobId},
    policy::{Check, DEFAULT_QUEUE_TIMEOUT},
};

impl Job {
    /// Of the check's first cell, with its default inputs. `serial` is its id too.
    pub fn done_locally(
        serial: u32,
        check: &Check,
        occasion: &JobContext,
        outcome: &CheckOutcome,
        started: Timestamp,
    ) -> Self {
        let (id, cell, inputs) =
            (serial.to_string(), check.cells[0].clone(), check.default_inputs());
        Self {
            id: JobId::new(&id),
            serial,
            revision: 1,
            head: occasion.head.clone(),
            event: occasion.event,
            dispatch: JobSpec::new(check, &cell, &inputs, occasion, DispatchId::new(id)),
            parts: vec![JobCell {
                name: check.cell_name(&cell),
                slot: CellKey { check: check.id.clone(), cell, inputs, own_policy: false },
                definition: Digest::of(&check.id),
                kind: check.kind.clone(),
                default_inputs: true,
                workflow_job: None,
                ending: Some(CellResult::Judged(outcome.into())),
                rerun: false,
            }],
            runner: check.runner.as_ref().map(|runner| runner.id.clone()),
            max_parallel: None,
            queue_timeout: DEFAULT_QUEUE_TIMEOUT,
            timeout: check.timeout,
            queued_at: started,
            finished_at: None,
            phase: JobState::Done,
            sends: 0,
            run: None,
            cancel: None,
            duplicates: Vec::new(),
            trouble: None,
        }
    }
}
