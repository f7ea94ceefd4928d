//! What can be wrong with an installation, as data. `doctor` reads the facts that are judged here.

mod deliveries;
mod finding;
mod grants;
mod rules;

pub use deliveries::{Attempt, failed_deliveries};
pub use finding::{Finding, Level, Matter, Place, Problem, Report};
pub use grants::{Access, Grants};
pub use rules::{Reported, Requirement, branch_rules};
