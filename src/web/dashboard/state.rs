//! What all requests to the dashboard share.

use std::sync::Arc;

use tokio::sync::Semaphore;

use super::access::AccessCache;
use crate::{clock::Clock, engine::Engine, store::Store, web::page};

/// Few, so that the worker keeps database connections however many visitors there are.
const PAGES_AT_ONCE: usize = 2;

pub struct DashboardState {
    pub store: Store,
    pub clock: Clock,
    pub root: String,
    /// Without an engine, anyone may see everything and nothing can be changed.
    pub engine: Option<Arc<Engine>>,
    pub access: AccessCache,
    /// A request holds a permit while it reads the store to make a page.
    pub page_permits: Arc<Semaphore>,
}

impl DashboardState {
    pub fn of_server(engine: Arc<Engine>) -> Self {
        let open = Self::open_to_all(engine.store.clone(), engine.clock.clone());
        Self { root: page::root(&engine.settings), engine: Some(engine), ..open }
    }

    pub fn open_to_all(store: Store, clock: Clock) -> Self {
        Self {
            store,
            clock,
            root: String::new(),
            engine: None,
            access: AccessCache::default(),
            page_permits: Arc::new(Semaphore::new(PAGES_AT_ONCE)),
        }
    }
}
