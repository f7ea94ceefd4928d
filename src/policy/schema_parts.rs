//! The parts of the JSON Schema that cannot be derived from the raw types.

use std::{any::TypeId, borrow::Cow};

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};

use super::yaml::{Located, OptionalKey, OrEmpty, YamlList, YamlMap, YamlText};

pub const VERSION: u32 = 1;
pub const EVENTS: [&str; 6] =
    ["pull_request", "merge_group", "push", "command", "manual", "schedule"];

macro_rules! inline_schema {
    (impl$(<$inner:ident>)? for $kind:ty, |$generator:ident| $schema:expr) => {
        impl$(<$inner: JsonSchema + 'static>)? JsonSchema for $kind {
            fn inline_schema() -> bool {
                true
            }

            fn schema_name() -> Cow<'static, str> {
                std::any::type_name::<Self>().into()
            }

            fn json_schema($generator: &mut SchemaGenerator) -> Schema {
                $schema
            }
        }
    };
}

inline_schema!(impl<T> for OptionalKey<T>, |generator| generator.subschema_for::<T>());
inline_schema!(impl<T> for OrEmpty<T>, |generator| generator.subschema_for::<Option<T>>());
inline_schema!(impl<T> for Located<T>, |generator| {
    if TypeId::of::<T>() == TypeId::of::<String>() {
        json_schema!({ "type": ["string", "number", "boolean"] })
    } else {
        generator.subschema_for::<T>()
    }
});
inline_schema!(impl<T> for YamlMap<T>, |generator| {
    let values = generator.subschema_for::<T>();
    json_schema!({ "type": ["object", "null"], "additionalProperties": values })
});
inline_schema!(impl for YamlList, |generator| one_or_many(&generator.subschema_for::<YamlText>()));

fn one_or_many(item: &Schema) -> Schema {
    json_schema!({ "anyOf": [item, { "type": "array", "items": item }] })
}

pub(super) fn version(_: &mut SchemaGenerator) -> Schema {
    json_schema!({ "const": VERSION })
}

pub(super) fn on<Events: JsonSchema>(generator: &mut SchemaGenerator) -> Schema {
    let names: Vec<_> = EVENTS.into_iter().filter(|&event| event != "schedule").collect();
    let names = one_or_many(&json_schema!({ "enum": names }));
    json_schema!({ "anyOf": [names, generator.subschema_for::<Events>()] })
}

pub(super) fn matrix(generator: &mut SchemaGenerator) -> Schema {
    let cells = generator.subschema_for::<Vec<YamlMap<YamlText>>>();
    let values = generator.subschema_for::<YamlList>();
    let axes = json_schema!({
        "type": "object",
        "properties": { "exclude": cells },
        "additionalProperties": values,
    });
    json_schema!({ "anyOf": [cells, axes] })
}

pub(super) fn container<Fields: JsonSchema>(generator: &mut SchemaGenerator) -> Schema {
    let fields = generator.subschema_for::<Fields>();
    json_schema!({ "anyOf": [{ "type": "string" }, fields] })
}

pub(super) fn switch_or<Fields: JsonSchema>(generator: &mut SchemaGenerator) -> Schema {
    let fields = generator.subschema_for::<Fields>();
    json_schema!({ "anyOf": [{ "type": "boolean" }, fields] })
}

pub(super) fn submodules(_: &mut SchemaGenerator) -> Schema {
    json_schema!({ "enum": [true, false, "recursive"] })
}

pub(super) fn values<T: JsonSchema>(generator: &mut SchemaGenerator) -> Schema {
    one_or_many(&generator.subschema_for::<T>())
}
