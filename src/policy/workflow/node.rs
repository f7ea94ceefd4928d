//! Any YAML, for a file whose keys are GitHub's to define.

use serde::Deserialize;
use serde_saphyr::Location;

use crate::policy::yaml::{Located, YamlMap, YamlShape, YamlText};

#[derive(Debug, Deserialize)]
#[serde(transparent)]
pub struct YamlNode(pub Located<YamlShape<Vec<YamlNode>, YamlMap<YamlNode>>>);

impl YamlNode {
    pub fn at(&self) -> Location {
        self.0.at
    }

    pub fn word(&self) -> Option<&str> {
        match &self.0.value {
            YamlShape::Word(word) => Some(word),
            _ => None,
        }
    }

    pub fn items(&self) -> &[YamlNode] {
        match &self.0.value {
            YamlShape::List(items) => items,
            _ => &[],
        }
    }

    pub fn entries(&self) -> &[(YamlText, YamlNode)] {
        match &self.0.value {
            YamlShape::Map(map) => &map.0,
            _ => &[],
        }
    }

    pub fn get(&self, key: &str) -> Option<&YamlNode> {
        self.entries().iter().find(|(name, _)| name.value == key).map(|(_, value)| value)
    }

    /// This node and all below it, each with the nearest key above it.
    pub fn walk<'a>(&'a self, key: &'a str, visit: &mut impl FnMut(&'a str, &'a YamlNode)) {
        visit(key, self);
        self.items().iter().for_each(|item| item.walk(key, visit));
        self.entries().iter().for_each(|(key, value)| value.walk(key, visit));
    }
}
