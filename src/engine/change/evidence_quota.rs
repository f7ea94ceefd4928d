//! The quota on what is stored of one check's result.

use std::io::{self, Write};

use serde::Serialize;

use crate::judge::{CheckOutcome, OutcomeWithEvidence};

/// A verdict whose evidence cannot be kept is unknown. A baseline that cannot is only measured again.
pub fn bounded(mut judgement: OutcomeWithEvidence, max_bytes: u64) -> OutcomeWithEvidence {
    if !fits(&(&judgement.outcome, &judgement.rounds, &judgement.point), max_bytes) {
        let cause = format!(
            "the results are larger than the {} MiB that the server keeps of one check; \
             split the check, or raise the setting evidence_mib",
            max_bytes >> 20,
        );
        return CheckOutcome::unreadable(cause).into();
    }
    judgement.head_tests.take_if(|run| !fits(run, max_bytes));
    judgement
}

fn fits(value: &impl Serialize, max_bytes: u64) -> bool {
    serde_json::to_writer(Room(max_bytes), value).is_ok()
}

/// Takes this many bytes, and keeps none.
struct Room(u64);

impl Write for Room {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0 = self.0.checked_sub(bytes.len() as u64).ok_or(io::ErrorKind::StorageFull)?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
