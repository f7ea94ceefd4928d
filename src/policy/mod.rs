//! A repository's `.github/proofgate.yml`: text, then [`raw`] types, then a valid [`Policy`].

mod cell;
mod diagnostic;
mod inputs;
pub mod limits;
mod raw;
mod schema;
mod source;
mod template;
mod valid;
mod validate;
mod workflow;
mod yaml;

use bstr::BString;
pub use cell::*;
pub use diagnostic::{Diagnostic, DiagnosticSeverity, nearest};
pub use inputs::*;
pub use limits::MAX_POLICY_BYTES;
pub use schema::schema;
pub use template::*;
pub use valid::*;
pub use workflow::{dispatch_refusals, workflow_warnings};

#[derive(Debug, Clone)]
pub struct ParsedPolicy {
    pub policy: Policy,
    pub warnings: Vec<Diagnostic>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct InvalidPolicy {
    /// Never empty, and in the file's order.
    pub errors: Vec<Diagnostic>,
}

pub fn parse(bytes: &[u8]) -> Result<ParsedPolicy, InvalidPolicy> {
    parse_in_repository(bytes, None)
}

/// As [`parse`]. Given the repository's paths, it also warns of patterns that match none of them.
pub fn parse_in_repository(
    bytes: &[u8],
    paths: Option<&[BString]>,
) -> Result<ParsedPolicy, InvalidPolicy> {
    let invalid = |error| InvalidPolicy { errors: vec![error] };
    let source = source::YamlSource::decode(bytes).map_err(invalid)?;
    validate::version(&source).map_err(invalid)?;
    validate::policy(&source.read().map_err(invalid)?, &source, paths)
}
