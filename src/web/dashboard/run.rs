//! Starting a check by hand, and sweeping release tags.

use askama::Template;
use axum::{
    Form,
    http::StatusCode,
    response::{IntoResponse as _, Redirect},
};
use serde::Serialize;

use super::{
    place::{DashboardTab, RepoRequest},
    problem::PageResult,
    request::{FormFields, field},
};
use crate::{
    engine::{ActionError, SweepScope},
    model::{Branch, CheckId, CheckKind},
    policy::{Check, InputValues},
};

/// A form's fields that are a check's inputs start with this.
const INPUT_PREFIX: &str = "input.";

#[derive(Template, Serialize)]
#[template(path = "dashboard/run.html")]
struct Page<'a> {
    #[serde(skip)]
    at: &'a RepoRequest,
    branch: Option<&'a Branch>,
    has_policy: bool,
    checks: Vec<CheckForm<'a>>,
    error: Option<String>,
}

#[derive(Serialize)]
struct CheckForm<'a> {
    id: &'a CheckId,
    name: &'a str,
    can_sweep: bool,
    inputs: Vec<InputField<'a>>,
    #[serde(skip)]
    was_submitted: bool,
    #[serde(skip)]
    git_ref: &'a str,
    #[serde(skip)]
    tags: &'a str,
}

#[derive(Serialize)]
struct InputField<'a> {
    name: &'a str,
    value: &'a str,
    description: Option<&'a str>,
    options: &'a [String],
}

pub async fn forms(mut at: RepoRequest) -> PageResult {
    // The demo has no engine, and so no such page.
    at.engine()?;
    at.require_write_access("Starting runs needs write access to the repository.")?;
    at.release_permit();
    page(&at, &FormFields::new(), None).await
}

pub async fn start(mut at: RepoRequest, Form(form): Form<FormFields>) -> PageResult {
    let by = at.require_writer(&form).await?;
    let check = CheckId::new(field(&form, "check"));
    let inputs = form
        .iter()
        .filter_map(|(name, value)| Some((name.strip_prefix(INPUT_PREFIX)?.into(), value.clone())));
    let inputs: InputValues = inputs.collect();
    let started =
        at.engine()?.start_manual(&at.repo, &by, &check, field(&form, "ref"), &inputs).await;
    redirect_or_show_mistake(&at, &form, started.map(|_| "started")).await
}

pub async fn sweep(mut at: RepoRequest, Form(form): Form<FormFields>) -> PageResult {
    let by = at.require_writer(&form).await?;
    let check = CheckId::new(field(&form, "check"));
    let scope = if form.contains_key("again") { SweepScope::All } else { SweepScope::Missing };
    let tags =
        at.engine()?.sweep_releases(&at.repo, &by, &check, field(&form, "tags"), scope).await;
    redirect_or_show_mistake(
        &at,
        &form,
        tags.map(|tags| if tags.is_empty() { "nothing" } else { "swept" }),
    )
    .await
}

/// After a mistake the form comes back as it was filled in.
async fn redirect_or_show_mistake(
    at: &RepoRequest,
    form: &FormFields,
    done: std::result::Result<&str, ActionError>,
) -> PageResult {
    match done {
        Ok(done) => Ok(Redirect::to(&format!("{}/queue?done={done}", at.home)).into_response()),
        Err(ActionError::Mistake(message)) => {
            Ok((StatusCode::BAD_REQUEST, page(at, form, Some(message)).await?).into_response())
        }
        Err(failure) => Err(failure.into()),
    }
}

async fn page(at: &RepoRequest, sent: &FormFields, error: Option<String>) -> PageResult {
    let branch = at.repo.default_branch.as_ref();
    let loaded = at.policy_at_tip().await?;
    let checks = loaded.policy().into_iter().flat_map(|policy| policy.checks.values());
    let checks = checks.filter(|check| check.on.manual).map(|it| check_form(it, sent)).collect();
    let page = Page { at, branch, has_policy: loaded.policy().is_some(), checks, error };
    Ok(at.page(DashboardTab::Run, "Run a check", &page))
}

impl Page<'_> {
    fn has_submitted_form(&self) -> bool {
        self.checks.iter().any(|check| check.was_submitted)
    }
}

fn check_form<'a>(check: &'a Check, sent: &'a FormFields) -> CheckForm<'a> {
    let was_submitted = field(sent, "check") == check.id.as_str();
    let typed = |name: &str| if was_submitted { sent.get(name).map(String::as_str) } else { None };
    let inputs = check.inputs.iter().map(|(name, input)| InputField {
        name,
        value: typed(&format!("{INPUT_PREFIX}{name}")).unwrap_or(&input.default),
        description: input.description.as_deref(),
        options: &input.options,
    });
    CheckForm {
        id: &check.id,
        name: &check.name,
        can_sweep: matches!(check.kind, CheckKind::Benchmark { .. }),
        inputs: inputs.collect(),
        was_submitted,
        git_ref: typed("ref").unwrap_or(""),
        tags: typed("tags").unwrap_or("v*"),
    }
}
