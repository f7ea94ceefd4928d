//! The quota on what is stored of one check's result.

use crate::{
    judge::{CheckOutcome, OutcomeWithEvidence},
    store::records::encoded_size,
};

/// A verdict whose evidence is too large to keep is unknown. A baseline that is too large is only
/// measured again.
pub fn within_quota(mut judged: OutcomeWithEvidence, max_bytes: u64) -> OutcomeWithEvidence {
    let point_size = judged.point.as_ref().map_or(0, encoded_size);
    let size = encoded_size(&judged.outcome).saturating_add(encoded_size(&judged.rounds));
    if size.saturating_add(point_size) > max_bytes {
        let cause = format!(
            "the results are larger than the {} MiB that the server keeps of one check; \
             split the check, or raise the setting evidence_mib",
            max_bytes >> 20,
        );
        return CheckOutcome::unreadable(cause).into();
    }
    judged.head_tests.take_if(|run| encoded_size(run) > max_bytes);
    judged
}
