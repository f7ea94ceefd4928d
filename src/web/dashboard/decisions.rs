//! Taking a decision's form: exclude a point, accept a step, or undo either.

use axum::{
    http::StatusCode,
    response::{IntoResponse as _, Redirect},
};

use super::{
    decision_form::{DecisionAction, RefusedForm},
    place::RepoRequest,
    problem::{PageError, PageResult},
    request::{FormFields, field},
};
use crate::{
    engine::{AcceptScope, UndoTarget},
    model::{Login, PointId, TrackId},
};

/// A page's forms are sent to the page's own address, so that a refusal can show the same rows
/// with the form as it was filled in. `address` is the page's, with only what names it.
pub async fn submit(
    mut at: RepoRequest,
    form: FormFields,
    address: &str,
    page: impl AsyncFnOnce(&RepoRequest, Option<&RefusedForm>) -> PageResult,
) -> PageResult {
    let action = DecisionAction::named(field(&form, "decision"));
    let action = action.ok_or_else(|| PageError::bad_request("The form names no decision."))?;
    let taken = match at.require_writer(&form).await {
        Ok(by) => take(&at, &by, action, &form).await,
        Err(error) if error.status == StatusCode::SERVICE_UNAVAILABLE => Err(error),
        Err(error) => return Err(error),
    };
    if let Err(error) = taken {
        let refused = RefusedForm { message: error.advice.clone(), form };
        let Ok(page) = page(&at, Some(&refused)).await else { return Err(error) };
        return Ok((error.status, page).into_response());
    }
    let mut back = address.to_owned();
    if !at.query.is_empty() {
        back.truncate(address.find('?').unwrap_or(address.len()));
        back += &at.link(&[]);
    }
    let separator = if back.contains('?') { '&' } else { '?' };
    Ok(Redirect::to(&format!("{back}{separator}done={}", action.done())).into_response())
}

async fn take(
    at: &RepoRequest,
    by: &Login,
    action: DecisionAction,
    form: &FormFields,
) -> PageResult<()> {
    let point = field(form, "point").parse().map(PointId);
    let point = point.map_err(|_| PageError::bad_request("The form names no point."))?;
    let track = &TrackId::new(at.segment("track"));
    let given = |name| Some(field(form, name)).filter(|value| !value.is_empty());
    let reason = field(form, "reason");
    let engine = at.engine()?;
    let undo = |target| engine.undo_decision(&at.repo, by, track, point, target, reason);
    let taken = match action {
        DecisionAction::Exclude => engine.exclude_point(&at.repo, by, track, point, reason).await,
        DecisionAction::Accept => {
            engine.accept_step(&at.repo, by, track, point, accept_scope(form), reason).await
        }
        DecisionAction::Include => undo(UndoTarget::Exclusion { key: given("undoes") }).await,
        DecisionAction::Reopen => {
            undo(UndoTarget::Acceptance { key: field(form, "undoes"), series: given("series") })
                .await
        }
    };
    Ok(taken?)
}

fn accept_scope(form: &FormFields) -> AcceptScope<'_> {
    if !form.contains_key("all") {
        return AcceptScope::Series(field(form, "series"));
    }
    if form.contains_key("drift") { AcceptScope::Drifts } else { AcceptScope::Steps }
}
