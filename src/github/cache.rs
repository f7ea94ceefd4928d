//! Parsed answers with their ETags, since a 304 costs no quota.

use std::{any::Any, collections::HashMap, mem, sync::Arc};

use http::HeaderValue;

/// Entries in each of the two generations. 10,000 repositories need about 40,000.
const GENERATION: usize = 50_000;

#[derive(Clone)]
pub(super) struct Cached {
    pub etag: HeaderValue,
    pub value: Arc<dyn Any + Send + Sync>,
}

/// Forgets what has not been asked for during a whole generation.
#[derive(Default)]
pub(super) struct Cache {
    young: HashMap<String, Cached>,
    old: HashMap<String, Cached>,
}

impl Cache {
    pub fn get(&mut self, key: &str) -> Option<Cached> {
        if let Some(cached) = self.old.remove(key) {
            self.insert(key.into(), cached);
        }
        self.young.get(key).cloned()
    }

    pub fn insert(&mut self, key: String, cached: Cached) {
        if self.young.len() >= GENERATION {
            self.old = mem::take(&mut self.young);
        }
        self.young.insert(key, cached);
    }
}
