//! From facts and the time to wanted jobs and checks. Data, never prose.

mod activity;
mod ask;
mod branch;
mod case;
mod decide;
mod dispatch;
mod flakes;
mod forks;
mod job;
mod local;
mod obey;
mod occasion;
mod rows;
mod schedule;
mod status;
mod subject;
mod suites;

pub use activity::*;
pub use ask::*;
pub use branch::*;
pub use case::*;
pub use decide::*;
pub use dispatch::*;
pub use flakes::*;
pub use job::*;
pub use occasion::*;
pub use schedule::*;
pub use status::*;
pub use subject::*;
pub use suites::*;
