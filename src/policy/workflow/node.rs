//! Any YAML, for a file whose keys are GitHub's to define.

use serde::Deserialize;
use serde_saphyr::Location;

use crate::policy::yaml::{At, Map, Shape, Text};

#[derive(Debug, Deserialize)]
#[serde(transparent)]
pub struct Node(pub At<Shape<Vec<Node>, Map<Node>>>);

impl Node {
    pub fn at(&self) -> Location {
        self.0.at
    }

    pub fn word(&self) -> Option<&str> {
        match &self.0.value {
            Shape::Word(word) => Some(word),
            _ => None,
        }
    }

    pub fn items(&self) -> &[Node] {
        match &self.0.value {
            Shape::List(items) => items,
            _ => &[],
        }
    }

    pub fn entries(&self) -> &[(Text, Node)] {
        match &self.0.value {
            Shape::Map(map) => &map.0,
            _ => &[],
        }
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        self.entries().iter().find(|(name, _)| name.value == key).map(|(_, value)| value)
    }

    /// This node and all below it, each with the nearest key above it.
    pub fn walk<'a>(&'a self, key: &'a str, visit: &mut impl FnMut(&'a str, &'a Node)) {
        visit(key, self);
        self.items().iter().for_each(|item| item.walk(key, visit));
        self.entries().iter().for_each(|(key, value)| value.walk(key, visit));
    }
}
