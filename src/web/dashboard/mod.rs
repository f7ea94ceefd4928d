//! The maintainers' pages. They read only the store; GitHub is asked who may see them.

mod access;
mod badge;
mod cells;
mod change;
mod chart_range;
mod decision_form;
mod decision_rows;
mod decisions;
mod findings;
mod frame;
mod health;
mod history_lists;
mod job;
mod jobs;
mod listing;
mod logs;
mod lookups;
mod middleware;
mod overview;
mod place;
mod problem;
mod prose;
mod refusal;
mod repositories;
mod request;
mod run;
mod searches;
mod series;
mod session;
mod sign_in;
mod state;
mod step;
mod step_culprits;
mod test_runs;
mod tests;
mod tracks;
mod trend_rows;
mod unsent;

use std::sync::Arc;

use axum::{
    Router,
    middleware::from_fn_with_state,
    routing::{get, post},
};
pub use lookups::RECHECK_AFTER;
use state::DashboardState;

use super::page;
use crate::{clock::Clock, engine::Engine, github::CALLBACK_PATH, store::Store};

pub(super) fn routes<S>(engine: Arc<Engine>) -> Router<S> {
    router(DashboardState::of_server(engine))
}

/// Routes that show the whole store to anyone, so they are only for sample data.
pub fn showcase(store: Store, clock: Clock) -> Router {
    page::finish(router(DashboardState::open_to_all(store, clock)))
}

fn router<S>(state: DashboardState) -> Router<S> {
    let repository = Router::new()
        .route("/", get(overview::show))
        .route("/queue", get(jobs::queue))
        .route("/jobs", get(jobs::list))
        .route("/jobs/{job}", get(job::show))
        .route("/jobs/{job}/logs", get(logs::show))
        .route("/changes/{*change}", get(change::show))
        .route("/checks", get(health::show))
        .route("/tests", get(tests::show))
        .route("/tests/runs", get(test_runs::show))
        .route("/resume", get(refusal::resume))
        .route("/searches", get(searches::list))
        .route("/searches/{search}", get(searches::show))
        .route("/searches/{search}/stop", post(searches::stop))
        .route("/bisect", get(searches::form).post(searches::start))
        .route("/run", get(run::forms).post(run::start))
        .route("/sweep", post(run::sweep))
        .route("/regressions", get(history_lists::regressions))
        .route("/tracks", get(tracks::list))
        .route("/tracks/{track}", get(tracks::show))
        .route("/tracks/{track}/series", get(series::show).post(series::decide))
        .route(
            "/tracks/{track}/steps/{point}",
            get(step::show::<false>).post(step::decide::<false>),
        )
        .route("/tracks/{track}/drifts/{point}", get(step::show::<true>).post(step::decide::<true>))
        .route("/tracks/{track}/changes", get(history_lists::changes))
        .route(
            "/tracks/{track}/decisions",
            get(history_lists::decisions).post(history_lists::decide),
        )
        .route("/tracks/{track}/phases", get(tracks::phases));
    Router::new()
        .route("/", get(repositories::list))
        .route("/auth/sign-in", get(sign_in::begin))
        .route(CALLBACK_PATH, get(sign_in::callback))
        .route("/auth/sign-out", post(sign_in::end))
        .route("/repos/{owner}/{name}/", get(overview::show))
        .nest("/repos/{owner}/{name}", repository)
        .fallback(async || problem::PageError::not_found())
        .layer(from_fn_with_state(Arc::new(state), middleware::wrap_handler))
        .with_state(())
}
