//! From a file's bytes to a valid policy, or to its errors.

use bstr::BString;
use serde::{Deserialize, de::IgnoredAny};
use serde_saphyr::Location;

use super::{
    Diagnostic, DiagnosticSeverity, Policy,
    schema_parts::VERSION,
    source::YamlSource,
    validate::PolicyValidator,
    yaml::{Located, YamlShape, YamlText},
};

#[derive(Debug, Clone)]
pub struct ParsedPolicy {
    pub policy: Policy,
    pub warnings: Vec<Diagnostic>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct InvalidPolicy {
    /// At least one error, in the file's order.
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
    let source = YamlSource::decode(bytes).map_err(invalid)?;
    check_version(&source).map_err(invalid)?;
    let mut validator = PolicyValidator::new(&source, paths);
    let policy = validator.policy(&source.read().map_err(invalid)?);
    let errors = validator.report(DiagnosticSeverity::Error);
    if !errors.is_empty() {
        return Err(InvalidPolicy { errors });
    }
    Ok(ParsedPolicy { policy, warnings: validator.report(DiagnosticSeverity::Warning) })
}

/// The version is checked first, as a later version's keys would only be reported as unknown.
fn check_version(source: &YamlSource) -> Result<(), Diagnostic> {
    #[derive(Deserialize)]
    struct Versioned {
        version: Option<YamlText>,
    }
    let top: Located<YamlShape<IgnoredAny, Versioned>> = source.read()?;
    let start = format!("start the file with `version: {VERSION}`");
    let (at, message, hint) = match &top.value {
        YamlShape::Map(Versioned { version: Some(found) })
            if found.value == VERSION.to_string() =>
        {
            return Ok(());
        }
        YamlShape::Map(Versioned { version: Some(found) }) => (
            found.at,
            format!("unknown version `{found}`"),
            format!("this release of Proofgate reads `version: {VERSION}`"),
        ),
        YamlShape::Map(_) => (top.at, "`version` is missing".into(), start),
        YamlShape::Empty => (Location::UNKNOWN, "the policy is empty".into(), start),
        _ => (top.at, "a policy is made of keys such as `version` and `checks`".into(), start),
    };
    let mut error = source.diagnostic(DiagnosticSeverity::Error, at, &message);
    error.hint(hint);
    Err(error)
}
