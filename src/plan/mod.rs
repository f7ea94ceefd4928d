//! From facts and the time to wanted jobs and checks.

mod occasion;

pub use occasion::*;
