//! A writer's decisions about a history.

use axum::{Form, response::Redirect};

use super::{
    place::RepoRequest,
    problem::{PageError, PageResult},
    visit::{FormFields, field},
};
use crate::model::{PointId, TrackId};

pub async fn exclude(mut at: RepoRequest, Form(form): Form<FormFields>) -> PageResult<Redirect> {
    let (by, (track, point)) = (at.writer(&form).await?, subject(&at, &form)?);
    at.engine()?.exclude_point(&at.repo, &by, &track, point, field(&form, "reason")).await?;
    Ok(back(&at, &track, &form, "excluded"))
}

pub async fn include(mut at: RepoRequest, Form(form): Form<FormFields>) -> PageResult<Redirect> {
    at.writer(&form).await?;
    let (track, point) = subject(&at, &form)?;
    at.engine()?.include_point(&at.repo, &track, point).await?;
    Ok(back(&at, &track, &form, "included"))
}

pub async fn accept(mut at: RepoRequest, Form(form): Form<FormFields>) -> PageResult<Redirect> {
    let (by, (track, first)) = (at.writer(&form).await?, subject(&at, &form)?);
    let series = (!form.contains_key("all")).then(|| field(&form, "series"));
    at.engine()?.accept_step(&at.repo, &by, &track, first, series, field(&form, "reason")).await?;
    Ok(back(&at, &track, &form, "accepted"))
}

fn subject(at: &RepoRequest, form: &FormFields) -> PageResult<(TrackId, PointId)> {
    let point =
        field(form, "point").parse().map_err(|_| PageError::mistake("The form names no point."))?;
    Ok((TrackId::new(at.segment("track")), PointId(point)))
}

fn back(at: &RepoRequest, track: &TrackId, form: &FormFields, done: &str) -> Redirect {
    Redirect::to(&format!("{}&done={done}", at.series_url(track, field(form, "series"))))
}
