//! Parsed responses with their ETags, since a 304 costs no quota.

use std::{
    any::Any,
    num::NonZeroUsize,
    sync::{Arc, Mutex},
};

use http::HeaderValue;
use lru::LruCache;

/// 10,000 repositories need about 40,000 entries.
const CAPACITY: NonZeroUsize = NonZeroUsize::new(100_000).unwrap();

#[derive(Clone)]
struct Entry {
    etag: HeaderValue,
    value: Arc<dyn Any + Send + Sync>,
}

pub(super) struct EtagCache(Mutex<LruCache<String, Entry>>);

impl EtagCache {
    pub fn new() -> Self {
        Self(Mutex::new(LruCache::sparse(CAPACITY)))
    }

    pub fn get<T: Any + Clone>(&self, key: &str) -> Option<(HeaderValue, T)> {
        let entry = self.0.lock().expect("no panic under this lock").get(key)?.clone();
        Some((entry.etag, entry.value.downcast_ref::<T>()?.clone()))
    }

    pub fn put(&self, key: String, etag: &HeaderValue, value: impl Any + Send + Sync) {
        // The ETag is copied, so that the entry does not keep the connection's whole buffer alive.
        let etag = HeaderValue::from_bytes(etag.as_bytes()).unwrap_or_else(|_| etag.clone());
        let entry = Entry { etag, value: Arc::new(value) };
        self.0.lock().expect("no panic under this lock").put(key, entry);
    }
}
