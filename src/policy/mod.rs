//! A repository's `.github/proofgate.yml`.

mod template;
mod valid;

pub use template::*;
pub use valid::*;
