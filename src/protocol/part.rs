//! A job that does only a part of its check's work.

use serde::{Deserialize, Serialize};

use crate::model::Side;

/// The shards that a job runs on each side, counted from 1. A check without `shards` has one.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct JobPart {
    pub head: Vec<u32>,
    pub base: Vec<u32>,
}

impl JobPart {
    pub fn one(side: Side, shard: u32) -> Self {
        match side {
            Side::Head => Self { head: vec![shard], base: Vec::new() },
            Side::Base => Self { head: Vec::new(), base: vec![shard] },
        }
    }

    pub fn has_both_sides(&self) -> bool {
        !self.head.is_empty() && !self.base.is_empty()
    }

    pub fn shards_of(&self, side: Side) -> &[u32] {
        match side {
            Side::Head => &self.head,
            Side::Base => &self.base,
        }
    }
}
