//! The forms that exclude a point from a history, include it again, or accept a step.

use axum::{Form, response::Redirect};

use super::{
    place::RepoRequest,
    problem::{PageError, PageResult},
    request::{FormFields, field},
};
use crate::model::{PointId, TrackId};

pub async fn exclude(mut at: RepoRequest, Form(form): Form<FormFields>) -> PageResult<Redirect> {
    let by = at.require_writer(&form).await?;
    let (track, point) = track_and_point(&at, &form)?;
    at.engine()?.exclude_point(&at.repo, &by, &track, point, field(&form, "reason")).await?;
    Ok(redirect_to_series(&at, &track, &form, "excluded"))
}

pub async fn include(mut at: RepoRequest, Form(form): Form<FormFields>) -> PageResult<Redirect> {
    at.require_writer(&form).await?;
    let (track, point) = track_and_point(&at, &form)?;
    at.engine()?.include_point(&at.repo, &track, point).await?;
    Ok(redirect_to_series(&at, &track, &form, "included"))
}

pub async fn accept(mut at: RepoRequest, Form(form): Form<FormFields>) -> PageResult<Redirect> {
    let by = at.require_writer(&form).await?;
    let (track, first) = track_and_point(&at, &form)?;
    let series = (!form.contains_key("all")).then(|| field(&form, "series"));
    at.engine()?.accept_step(&at.repo, &by, &track, first, series, field(&form, "reason")).await?;
    Ok(redirect_to_series(&at, &track, &form, "accepted"))
}

fn track_and_point(at: &RepoRequest, form: &FormFields) -> PageResult<(TrackId, PointId)> {
    let point = field(form, "point")
        .parse()
        .map_err(|_| PageError::bad_request("The form names no point."))?;
    Ok((TrackId::new(at.segment("track")), PointId(point)))
}

fn redirect_to_series(
    at: &RepoRequest,
    track: &TrackId,
    form: &FormFields,
    done: &str,
) -> Redirect {
    Redirect::to(&format!("{}&done={done}", at.series_url(track, field(form, "series"))))
}
