//! The shapes of YAML that the raw types are made of. Each remembers where it was written.

use std::{fmt, marker::PhantomData, ops::Deref};

use serde::{
    Deserialize, Deserializer,
    de::{
        self, IgnoredAny, MapAccess, SeqAccess, Visitor,
        value::{MapAccessDeserializer, SeqAccessDeserializer},
    },
};
use serde_saphyr::{Location, Spanned};

/// A value and its place. For an alias that is the anchor's place, where the text can be mended.
#[derive(Debug, Clone)]
pub struct Located<T> {
    pub value: T,
    pub at: Location,
}

impl<T> Deref for Located<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Located<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Spanned { value, defined, .. } = Spanned::deserialize(deserializer)?;
        Ok(Self { value, at: defined })
    }
}

/// Any scalar, exactly as it was typed: `22.10` stays `22.10`.
pub type YamlText = Located<String>;

impl fmt::Display for YamlText {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.value.fmt(f)
    }
}

/// A list of scalars, or a single scalar in place of the list.
pub type YamlList = YamlListOf<IgnoredAny>;

/// The same, where an item that has keys is read as an `M`.
pub type YamlListOf<M> = Located<YamlShape<Vec<Located<YamlShape<IgnoredAny, M>>>, IgnoredAny>>;

/// A value that may be written in more than one way.
#[derive(Debug)]
pub enum YamlShape<L, M> {
    Empty,
    Word(String),
    /// A number or a boolean. Its spelling is lost here, so it is read from the source.
    Literal,
    List(L),
    Map(M),
}

impl<'de, L: Deserialize<'de>, M: Deserialize<'de>> Deserialize<'de> for YamlShape<L, M> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ShapeVisitor(PhantomData))
    }
}

struct ShapeVisitor<L, M>(PhantomData<(L, M)>);

macro_rules! visit_literals {
    ($($method:ident: $kind:ty),*) => {$(
        fn $method<E: de::Error>(self, _: $kind) -> Result<Self::Value, E> {
            Ok(YamlShape::Literal)
        }
    )*};
}

impl<'de, L: Deserialize<'de>, M: Deserialize<'de>> Visitor<'de> for ShapeVisitor<L, M> {
    type Value = YamlShape<L, M>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("text, a list or keys")
    }

    visit_literals!(visit_bool: bool, visit_f64: f64);
    visit_literals!(visit_i64: i64, visit_i128: i128, visit_u64: u64, visit_u128: u128);

    fn visit_unit<E: de::Error>(self) -> Result<Self::Value, E> {
        Ok(YamlShape::Empty)
    }

    fn visit_str<E: de::Error>(self, word: &str) -> Result<Self::Value, E> {
        Ok(YamlShape::Word(word.into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Self::Value, A::Error> {
        L::deserialize(SeqAccessDeserializer::new(items)).map(YamlShape::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, entries: A) -> Result<Self::Value, A::Error> {
        M::deserialize(MapAccessDeserializer::new(entries)).map(YamlShape::Map)
    }
}

/// Keys of the author's choosing, in the file's order.
#[derive(Debug)]
pub struct YamlMap<V>(pub Vec<(YamlText, V)>);

impl<V> YamlMap<V> {
    pub fn keys(&self) -> impl Iterator<Item = &YamlText> {
        self.0.iter().map(|(key, _)| key)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.keys().map(|key| key.as_str())
    }
}

impl<V> Default for YamlMap<V> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<'de, V: Deserialize<'de>> Deserialize<'de> for YamlMap<V> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self::default())
    }
}

impl<'de, V: Deserialize<'de>> Visitor<'de> for YamlMap<V> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("keys with values")
    }

    fn visit_unit<E: de::Error>(self) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut entries: A) -> Result<Self, A::Error> {
        while let Some(entry) = entries.next_entry()? {
            self.0.push(entry);
        }
        Ok(self)
    }
}

/// A key that may be left out. Unlike with `Option`, `push:` without a value counts as present.
#[derive(Debug)]
pub struct OptionalKey<T>(pub Option<T>);

impl<T> Default for OptionalKey<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<T> Deref for OptionalKey<T> {
    type Target = Option<T>;

    fn deref(&self) -> &Option<T> {
        &self.0
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for OptionalKey<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        T::deserialize(deserializer).map(|value| Self(Some(value)))
    }
}

/// Keys that all have defaults, so that nothing at all may be written.
#[derive(Debug)]
pub struct OrEmpty<T>(T);

impl<T> Deref for OrEmpty<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<'de, T: Deserialize<'de> + Default> Deserialize<'de> for OrEmpty<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Option::deserialize(deserializer).map(|value| Self(value.unwrap_or_default()))
    }
}
