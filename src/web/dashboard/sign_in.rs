//! Signing in through GitHub, and out again.

use axum::{Form, http::StatusCode, response::Redirect};
use axum_extra::extract::CookieJar;

use super::{
    problem::{PageError, PageResult},
    request::{FormFields, PageRequest},
    session::{BrowserSession, SESSION, SIGN_IN},
};
use crate::{
    engine::Engine,
    github::WebFlow,
    web::secret::{is_secret, random_token},
};

/// The path to return to after signing in must fit into a cookie.
pub const MAX_RETURN_BYTES: usize = 1200;

pub async fn begin(request: PageRequest, jar: CookieJar) -> PageResult<(CookieJar, Redirect)> {
    let engine = request.engine()?;
    let secret = random_token();
    let github = flow(engine, &secret)?.authorize_url();
    let attempt = format!("{secret}{}", safe_return_path(request.param("next")));
    Ok((jar.add(SIGN_IN.with_value(&engine.settings, attempt)), Redirect::to(&github)))
}

pub async fn callback(request: PageRequest, jar: CookieJar) -> PageResult<(CookieJar, Redirect)> {
    let engine = request.engine()?;
    let Engine { settings, store, .. } = engine;
    let attempt = SIGN_IN.read(settings, &jar).unwrap_or_default();
    let (secret, next) = attempt.split_at(attempt.find('/').unwrap_or(0));
    let flow = flow(engine, secret)?;
    if secret.is_empty() || !is_secret(request.param("state"), &flow.state()) {
        return Err(sign_in_error(
            "It was not begun in this browser, or it took over ten minutes.",
        ));
    }
    if request.param("code").is_empty() {
        return Err(sign_in_error("It was cancelled on GitHub."));
    }
    let account = flow.account(&engine.github, request.param("code")).await.map_err(|error| {
        tracing::warn!(%error, "a sign-in failed");
        if error.is_final() {
            sign_in_error("GitHub refused it.")
        } else {
            PageError::github_unreachable()
        }
    })?;

    if let Some(earlier) = &request.session {
        store.end_session(&earlier.key).await?;
    }
    let token = random_token();
    store.start_session(&BrowserSession::key_of(&token), &account, SESSION.lifetime).await?;
    let jar = jar.add(SIGN_IN.removed(settings)).add(SESSION.with_value(settings, token));
    Ok((jar, Redirect::to(&format!("{}{}", request.root(), safe_return_path(next)))))
}

pub async fn end(
    request: PageRequest,
    jar: CookieJar,
    Form(fields): Form<FormFields>,
) -> PageResult<(CookieJar, Redirect)> {
    let engine = request.engine()?;
    let home = Redirect::to(&format!("{}/", request.root()));
    if request.session.is_none() {
        return Ok((jar, home));
    }
    engine.store.end_session(&request.verify_form(&fields)?.key).await?;
    Ok((jar.add(SESSION.removed(&engine.settings)), home))
}

fn flow<'a>(engine: &'a Engine, secret: &'a str) -> PageResult<WebFlow<'a>> {
    let oauth = engine.settings.oauth.as_ref().ok_or_else(|| {
        let advice = "The server's settings need the App's client_id and client_secret.";
        PageError::new(StatusCode::NOT_FOUND, "Sign-in is not set up", advice)
    })?;
    Ok(WebFlow { settings: &engine.settings, oauth, secret })
}

/// Only a repository's page is returned to, so that no link can lead through us to another site.
fn safe_return_path(path: &str) -> &str {
    let is_own = path.starts_with("/repos/")
        && path.len() <= MAX_RETURN_BYTES
        && path.bytes().all(|byte| byte.is_ascii_graphic());
    if is_own { path } else { "/" }
}

fn sign_in_error(cause: &str) -> PageError {
    PageError::new(
        StatusCode::BAD_REQUEST,
        "The sign-in did not work",
        format!("{cause} Try again."),
    )
}
