//! The policy's JSON Schema, for editors.

use schemars::{Schema, generate::SchemaSettings};

use super::raw::RawPolicy;

/// What `config/proofgate.schema.json` holds.
pub fn schema() -> Schema {
    SchemaSettings::draft07().into_generator().into_root_schema_for::<RawPolicy>()
}
