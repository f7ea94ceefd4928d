//! What happens before and after every handler of the dashboard.

use std::sync::Arc;

use askama::Template;
use axum::{
    extract::{Request, State},
    http::{HeaderValue, header},
    middleware::Next,
    response::{IntoResponse as _, Response},
};
use axum_extra::extract::CookieJar;
use serde::Serialize;

use super::{
    frame,
    problem::PageError,
    request::PageRequest,
    session::{BrowserSession, SESSION},
    state::DashboardState,
};

#[derive(Template, Serialize)]
#[template(path = "dashboard/problem.html")]
struct ErrorPage<'a> {
    error: &'a str,
    message: &'a str,
    #[serde(skip)]
    request: &'a PageRequest,
}

/// Finds the visitor's session before the handler, and turns a [`PageError`] into a page after it.
pub async fn wrap_handler(
    State(state): State<Arc<DashboardState>>,
    mut http_request: Request,
    next: Next,
) -> Response {
    let mut request = PageRequest::new(state, &http_request);
    let jar = CookieJar::from_headers(http_request.headers());
    let token = request.engine().ok().and_then(|engine| SESSION.read(&engine.settings, &jar));
    if let Some(token) = token {
        match BrowserSession::find(request.store(), &token).await {
            Ok(session) => request.session = session,
            Err(error) => return error_page(&request, &error.into()),
        }
    }
    http_request.extensions_mut().insert(request.clone());
    let mut response = next.run(http_request).await;
    if let Some(error) = response.extensions_mut().remove::<PageError>() {
        response = error_page(&request, &error);
    }
    response.headers_mut().insert(header::VARY, HeaderValue::from_static("accept, cookie"));
    response
}

fn error_page(request: &PageRequest, error: &PageError) -> Response {
    let page = ErrorPage { error: error.title, message: &error.advice, request };
    (error.status, frame::respond(request, error.title, None, &page)).into_response()
}
