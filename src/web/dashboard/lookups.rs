//! Caching GitHub's answers, and limiting how often visitors can have it asked.

use std::{
    collections::HashMap,
    hash::Hash,
    sync::{
        Arc, Mutex,
        atomic::{AtomicU32, Ordering},
    },
    time::Duration,
};

use jiff::Timestamp;
use tokio::sync::OnceCell;

/// How long an answer from GitHub is cached.
pub const RECHECK_AFTER: Duration = Duration::from_secs(30);

/// The most keys that a cache looks up in each [`RECHECK_AFTER`]. Visitors must not use up the rate
/// limit that checks depend on.
const MAX_LOOKUPS: usize = 150;
/// How often a failing lookup is tried for one visit, and in each [`RECHECK_AFTER`].
const TRIES_AT_ONCE: u32 = 2;
const MAX_TRIES: u32 = 6;

/// GitHub could not be asked.
#[derive(Debug, Clone, Copy)]
pub struct AccessUnknown;

pub type LookupResult<T> = Result<T, AccessUnknown>;

/// All entries expire together, which resets the limits. Concurrent callers with the same key share
/// one answer. A failure is not cached.
pub struct LookupCache<K, V>(Mutex<CachePeriod<K, V>>);

struct CachePeriod<K, V> {
    start: Timestamp,
    lookups: HashMap<K, Arc<Lookup<V>>>,
}

struct Lookup<V> {
    answer: OnceCell<V>,
    tries: AtomicU32,
}

impl<K, V> Default for LookupCache<K, V> {
    fn default() -> Self {
        Self(Mutex::new(CachePeriod { start: Timestamp::UNIX_EPOCH, lookups: HashMap::new() }))
    }
}

impl<K: Eq + Hash, V: Copy> LookupCache<K, V> {
    pub async fn get<Answer: Future<Output = LookupResult<V>>>(
        &self,
        key: K,
        now: Timestamp,
        ask: impl Fn() -> Answer,
    ) -> LookupResult<V> {
        let lookup = self.lookup_for(key, now)?;
        let tried = lookup.answer.get_or_try_init(|| async {
            for _ in 0..TRIES_AT_ONCE {
                if lookup.tries.fetch_add(1, Ordering::Relaxed) >= MAX_TRIES {
                    break;
                }
                if let Ok(answer) = ask().await {
                    return Ok(answer);
                }
            }
            Err(AccessUnknown)
        });
        tried.await.copied()
    }

    fn lookup_for(&self, key: K, now: Timestamp) -> LookupResult<Arc<Lookup<V>>> {
        let mut period = self.0.lock().expect("no panic under this lock");
        if now.duration_since(period.start).unsigned_abs() >= RECHECK_AFTER {
            *period = CachePeriod { start: now, lookups: HashMap::new() };
        }
        if period.lookups.len() >= MAX_LOOKUPS && !period.lookups.contains_key(&key) {
            return Err(AccessUnknown);
        }
        let new = || Arc::new(Lookup { answer: OnceCell::new(), tries: AtomicU32::new(0) });
        Ok(period.lookups.entry(key).or_insert_with(new).clone())
    }
}
