//! The maintainers' pages. They read only the store; GitHub is asked who may see them.

mod access;
mod decisions;
mod findings;
mod job;
mod jobs;
mod listing;
mod overview;
mod place;
mod problem;
mod prose;
mod repositories;
mod run;
mod series;
mod session;
mod sign_in;
mod tests;
mod tracks;
mod trend_rows;
mod visit;

use std::sync::Arc;

pub use access::RECHECK_AFTER;
use axum::{
    Router,
    extract::DefaultBodyLimit,
    middleware::from_fn_with_state,
    routing::{get, post},
};
use tokio::sync::Semaphore;

use super::page;
use crate::{clock::Clock, engine::Engine, github::CALLBACK_PATH, store::Store};

/// However many visitors there are, the worker keeps database connections for itself.
const PAGES_AT_ONCE: usize = 2;

/// GitHub takes no more than 65,535 characters of inputs.
const MAX_FORM_BYTES: usize = 256 << 10;

struct Site {
    store: Store,
    clock: Clock,
    root: String,
    /// Without one, everything is open and nothing can be changed.
    engine: Option<Arc<Engine>>,
    access: access::AccessCache,
    turns: Arc<Semaphore>,
}

pub(super) fn routes<S>(engine: Arc<Engine>) -> Router<S> {
    let open = Site::open(engine.store.clone(), engine.clock.clone());
    router(Site { root: page::root(&engine.settings), engine: Some(engine), ..open })
}

/// Shows the whole store to anyone, so it is for a sample only.
pub fn showcase(store: Store, clock: Clock) -> Router {
    page::finish(router(Site::open(store, clock)))
}

impl Site {
    fn open(store: Store, clock: Clock) -> Self {
        let (access, turns) = (Default::default(), Arc::new(Semaphore::new(PAGES_AT_ONCE)));
        Self { store, clock, root: String::new(), engine: None, access, turns }
    }
}

fn router<S>(site: Site) -> Router<S> {
    let repository = Router::new()
        .route("/", get(overview::show))
        .route("/queue", get(jobs::queue))
        .route("/jobs", get(jobs::list))
        .route("/jobs/{job}", get(job::show))
        .route("/tests", get(tests::show))
        .route("/run", get(run::forms).post(run::start))
        .route("/sweep", post(run::sweep))
        .route("/tracks", get(tracks::list))
        .route("/tracks/{track}", get(tracks::show))
        .route("/tracks/{track}/series", get(series::show))
        .route("/tracks/{track}/phases", get(tracks::phases))
        .route("/tracks/{track}/exclude", post(decisions::exclude))
        .route("/tracks/{track}/include", post(decisions::include))
        .route("/tracks/{track}/accept", post(decisions::accept));
    Router::new()
        .route("/", get(repositories::list))
        .route("/auth/sign-in", get(sign_in::begin))
        .route(CALLBACK_PATH, get(sign_in::callback))
        .route("/auth/sign-out", post(sign_in::end))
        .route("/repos/{owner}/{name}/", get(overview::show))
        .nest("/repos/{owner}/{name}", repository)
        .fallback(async || problem::PageError::not_found())
        .layer(DefaultBodyLimit::max(MAX_FORM_BYTES))
        .layer(from_fn_with_state(Arc::new(site), visit::receive))
        .with_state(())
}
