//! The page for a request that was refused, with the form that it brought.

use askama::Template;
use axum::response::{IntoResponse as _, Response};
use serde::Serialize;

use super::{
    frame,
    place::RepoRequest,
    problem::{PageError, PageResult},
    request::PageRequest,
    sign_in::MAX_RETURN_BYTES,
    unsent::UnsentForm,
};

#[derive(Template, Serialize)]
#[template(path = "dashboard/problem.html")]
struct ErrorPage<'a> {
    error: &'a str,
    message: &'a str,
    #[serde(skip)]
    request: &'a PageRequest,
    #[serde(skip)]
    form: Option<&'a UnsentForm>,
}

pub fn error_page(request: &PageRequest, error: &PageError, form: Option<&UnsentForm>) -> Response {
    let mut request = request.clone();
    let mut page = (error.title, error.advice.as_str());
    if let Some(form) = form {
        request.return_path = form.resume_path();
        // Without a session, a private repository is "not found", which would not help here.
        if request.sign_in_link().is_some() {
            page = (
                "Sign in first",
                "You are not signed in, or your sign-in has ended. Nothing was done.",
            );
        }
    }
    let page = ErrorPage { error: page.0, message: page.1, request: &request, form };
    (error.status, frame::respond(&request, page.error, None, &page)).into_response()
}

/// Where a sign-in leads that a form had asked for.
pub async fn resume(at: RepoRequest) -> PageResult {
    let home = format!("/repos/{}", at.repo.name);
    let form =
        UnsentForm::resumed(&at.query).filter(|form| form.home().eq_ignore_ascii_case(&home));
    let form = form.ok_or_else(PageError::not_found)?;
    let page = ErrorPage {
        error: "This form has not been sent",
        message: "If it is what you meant to send, send it now.",
        request: &at,
        form: Some(&form),
    };
    Ok(frame::respond(&at, page.error, None, &page))
}

impl ErrorPage<'_> {
    /// A form that is too long to go through the sign-in waits here, and the sign-in gets a new tab.
    fn needs_new_tab(&self) -> bool {
        self.request.return_path.len() > MAX_RETURN_BYTES && self.form.is_some()
    }
}
