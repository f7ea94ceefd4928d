//! What can be wrong with an installation, as data. `doctor` reads the facts that are judged here.

mod deliveries;
mod finding;
mod grants;
mod permission;
mod rules;

pub use deliveries::{DeliveryAttempt, failed_deliveries};
pub use finding::{
    AuditFinding, AuditLevel, AuditProblem, AuditReport, AuditTarget, UnreadResource,
};
pub use grants::AppGrants;
pub use permission::PermissionLevel;
pub use rules::{ReportedCheckNames, RequiredCheckRule, branch_rules};
