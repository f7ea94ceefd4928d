//! Whether GitHub's webhooks arrive.

use std::collections::HashSet;

use serde::Deserialize;

use super::AuditProblem;
use crate::model::DeliveryId;

/// An entry of GitHub's delivery log.
#[derive(Debug, Clone, Deserialize)]
pub struct DeliveryAttempt {
    guid: DeliveryId,
    event: String,
    status: String,
    /// 0 if nobody answered.
    status_code: u16,
}

impl DeliveryAttempt {
    fn arrived(&self) -> bool {
        (200..300).contains(&self.status_code)
    }
}

/// `log` is newest first. A delivery has failed if none of its attempts arrived.
pub fn failed_deliveries(log: &[DeliveryAttempt]) -> Option<AuditProblem> {
    // GitHub pings a new App before set-up has the secret to answer with.
    let attempts = || log.iter().filter(|attempt| attempt.event != "ping");
    let all: HashSet<_> = attempts().map(|attempt| &attempt.guid).collect();
    let arrived: HashSet<_> = attempts().filter(|it| it.arrived()).map(|it| &it.guid).collect();
    let newest_failure = attempts().find(|attempt| !arrived.contains(&attempt.guid))?;
    Some(AuditProblem::DeliveriesFailed {
        failed: all.len() - arrived.len(),
        of: all.len(),
        ongoing: !attempts().next()?.arrived(),
        status: newest_failure.status_code,
        answer: newest_failure.status.clone(),
    })
}
