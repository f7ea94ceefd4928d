//! What happens before and after every handler of the dashboard.

use std::sync::Arc;

use axum::{
    body::to_bytes,
    extract::{Request, State},
    http::{HeaderValue, Method, StatusCode, header},
    middleware::Next,
    response::Response,
};
use axum_extra::extract::CookieJar;

use super::{
    problem::PageError,
    refusal::error_page,
    request::PageRequest,
    session::{BrowserSession, SESSION},
    state::DashboardState,
    unsent::UnsentForm,
};

/// GitHub takes no more than 65,535 characters of inputs.
const MAX_FORM_BYTES: usize = 256 << 10;

/// Finds the visitor's session before the handler, and turns a [`PageError`] into a page after it.
pub async fn wrap_handler(
    State(state): State<Arc<DashboardState>>,
    mut http_request: Request,
    next: Next,
) -> Response {
    let mut request = PageRequest::new(state, &http_request);
    let jar = CookieJar::from_headers(http_request.headers());
    let mut form = None;
    if http_request.method() == Method::POST {
        let (parts, body) = http_request.into_parts();
        let Ok(body) = to_bytes(body, MAX_FORM_BYTES).await else {
            let status = StatusCode::PAYLOAD_TOO_LARGE;
            let error = PageError::new(status, "That did not work", "The form is too large.");
            return error_page(&request, &error, None);
        };
        form = UnsentForm::posted(&request, parts.uri.path(), &parts.headers, &body);
        http_request = Request::from_parts(parts, body.into());
    }

    let token = request.engine().ok().and_then(|engine| SESSION.read(&engine.settings, &jar));
    if let Some(token) = token {
        match BrowserSession::find(request.store(), &token).await {
            Ok(session) => request.session = session,
            Err(error) => return error_page(&request, &error.into(), form.as_ref()),
        }
    }
    http_request.extensions_mut().insert(request.clone());
    let mut response = next.run(http_request).await;
    if let Some(error) = response.extensions_mut().remove::<PageError>() {
        response = error_page(&request, &error, form.as_ref());
    }
    response.headers_mut().insert(header::VARY, HeaderValue::from_static("accept, cookie"));
    response
}
