//! Signing in through GitHub, and out again.

use axum::{Form, http::StatusCode, response::Redirect};
use axum_extra::extract::CookieJar;

use super::{
    problem::{PageError, PageResult},
    session::{BrowserSession, SESSION, SIGN_IN},
    visit::{FormFields, PageRequest},
};
use crate::{
    engine::Engine,
    github::WebFlow,
    web::secret::{is_secret, random_token},
};

/// The way back must fit into a cookie.
const MAX_RETURN_BYTES: usize = 1200;

pub async fn begin(visit: PageRequest, jar: CookieJar) -> PageResult<(CookieJar, Redirect)> {
    let (engine, secret) = (visit.engine()?, random_token());
    let github = flow(engine, &secret)?.authorize_url();
    let attempt = format!("{secret}{}", own_page(visit.param("next")));
    Ok((jar.add(SIGN_IN.holding(&engine.settings, attempt)), Redirect::to(&github)))
}

pub async fn callback(visit: PageRequest, jar: CookieJar) -> PageResult<(CookieJar, Redirect)> {
    let engine = visit.engine()?;
    let (settings, store) = (&engine.settings, &engine.store);
    let attempt = SIGN_IN.read(settings, &jar).unwrap_or_default();
    let (secret, next) = attempt.split_at(attempt.find('/').unwrap_or(0));
    let flow = flow(engine, secret)?;
    if secret.is_empty() || !is_secret(visit.param("state"), &flow.state()) {
        return Err(failed("It was not begun in this browser, or it took over ten minutes."));
    }
    if visit.param("code").is_empty() {
        return Err(failed("It was cancelled on GitHub."));
    }
    let account = flow.account(&engine.github, visit.param("code")).await.map_err(|error| {
        tracing::warn!(%error, "a sign-in failed");
        if error.is_final() { failed("GitHub refused it.") } else { PageError::github_silent() }
    })?;

    if let Some(earlier) = &visit.session {
        store.end_session(&earlier.key).await?;
    }
    let token = random_token();
    store.start_session(&BrowserSession::key_of(&token), &account, SESSION.lifetime).await?;
    let jar = jar.add(SIGN_IN.removed(settings)).add(SESSION.holding(settings, token));
    Ok((jar, Redirect::to(&format!("{}{}", visit.root(), own_page(next)))))
}

pub async fn end(
    visit: PageRequest,
    jar: CookieJar,
    Form(fields): Form<FormFields>,
) -> PageResult<(CookieJar, Redirect)> {
    let (engine, home) = (visit.engine()?, Redirect::to(&format!("{}/", visit.root())));
    if visit.session.is_none() {
        return Ok((jar, home));
    }
    engine.store.end_session(&visit.sender_of(&fields)?.key).await?;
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
fn own_page(path: &str) -> &str {
    let is_own = path.starts_with("/repos/")
        && path.len() <= MAX_RETURN_BYTES
        && path.bytes().all(|byte| byte.is_ascii_graphic());
    if is_own { path } else { "/" }
}

fn failed(cause: &str) -> PageError {
    PageError::new(
        StatusCode::BAD_REQUEST,
        "The sign-in did not work",
        format!("{cause} Try again."),
    )
}
