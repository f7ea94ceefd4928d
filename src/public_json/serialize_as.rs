//! Connects a domain type with its JSON definition.

use serde_with::{SerializeAs, ser::SerializeAsWrap};

/// Borrows `value`, to be serialised as the definition `J` says.
pub fn as_json<J: SerializeAs<T>, T>(value: &T) -> SerializeAsWrap<'_, T, J> {
    SerializeAsWrap::new(value)
}

/// Lets a remote definition stand in `#[serde_as]`, also inside an `Option`, a `Box` or a list.
macro_rules! serialize_as {
    ($($domain:ty => $json:ty),+ $(,)?) => {$(
        impl serde_with::SerializeAs<$domain> for $json {
            fn serialize_as<S>(value: &$domain, serializer: S) -> Result<S::Ok, S::Error>
            where
                S: serde::Serializer,
            {
                <$json>::serialize(value, serializer)
            }
        }
    )+};
}

pub(super) use serialize_as;
