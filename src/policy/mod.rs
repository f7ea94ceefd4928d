//! A repository's `.github/proofgate.yml`: text, then [`raw`] types, then a valid [`Policy`].

mod cell;
mod diagnostic;
mod inputs;
pub mod limits;
mod parse;
mod raw;
mod schema;
mod schema_parts;
mod source;
mod template;
mod valid;
mod validate;
mod workflow;
mod yaml;

pub use cell::*;
pub use diagnostic::{Diagnostic, DiagnosticSeverity, nearest};
pub use inputs::*;
pub use limits::MAX_POLICY_BYTES;
pub use parse::*;
pub use schema::schema;
pub use template::*;
pub use valid::*;
pub use workflow::{dispatch_refusals, product_misfits, workflow_warnings};
