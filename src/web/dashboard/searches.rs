//! The searches for culprits, and starting and stopping one.

use askama::Template;
use axum::{
    Form,
    http::StatusCode,
    response::{IntoResponse as _, Redirect},
};
use itertools::Itertools as _;
use serde::Serialize;

use super::{
    place::{DashboardTab, RepoRequest},
    problem::{PageError, PageResult},
    request::{FormFields, field},
};
use crate::{
    bisect::{Bisection, Culprit, Probe, Symptom, SymptomFinding},
    engine::{ActionError, BisectForm},
    model::{BisectionId, CheckId, CheckKind},
    policy::{Check, cell_values},
    public_json::BisectionJson,
    queue::ChangeKey,
    render::{bisect as words, dashboard::search_badge, markdown::one_line},
};

#[derive(Template, Serialize)]
#[template(path = "dashboard/searches.html")]
struct ListPage<'a> {
    #[serde(skip)]
    at: &'a RepoRequest,
    #[serde(skip)]
    bisections: &'a [Bisection],
    searches: Vec<BisectionJson<'a>>,
}

#[derive(Template, Serialize)]
#[template(path = "dashboard/search.html")]
struct SearchPage<'a> {
    #[serde(skip)]
    at: &'a RepoRequest,
    #[serde(skip)]
    bisection: &'a Bisection,
    #[serde(skip)]
    symptoms: Vec<Symptom>,
    #[serde(flatten)]
    search: BisectionJson<'a>,
}

#[derive(Template, Serialize)]
#[template(path = "dashboard/search_form.html")]
struct FormPage<'a> {
    #[serde(skip)]
    at: &'a RepoRequest,
    #[serde(skip)]
    sent: &'a FormFields,
    checks: Vec<SearchableCheck<'a>>,
    error: Option<String>,
}

#[derive(Serialize)]
struct SearchableCheck<'a> {
    id: &'a CheckId,
    name: &'a str,
    cells: Vec<String>,
    /// What its names are of. `None` for a plain check.
    names: Option<&'static str>,
}

pub async fn list(at: RepoRequest) -> PageResult {
    let bisections = &at.store().recent_bisections(at.repo.id).await?;
    let page =
        ListPage { at: &at, bisections, searches: bisections.iter().map(Into::into).collect() };
    Ok(at.page(DashboardTab::Searches, "Searches for culprits", &page))
}

pub async fn show(at: RepoRequest) -> PageResult {
    let found = at.store().bisection(at.repo.id, &BisectionId::new(at.segment("search"))).await?;
    let bisection = &found.ok_or_else(PageError::not_found)?;
    let symptoms = bisection.search.followed();
    let page = SearchPage { at: &at, bisection, symptoms, search: bisection.into() };
    Ok(at.page(DashboardTab::Searches, &format!("Search in {}", bisection.cell_name), &page))
}

/// The query fills the form in, so that other pages can link to it.
pub async fn form(mut at: RepoRequest) -> PageResult {
    at.engine()?;
    at.require_write_access("Starting a search needs write access to the repository.")?;
    at.release_permit();
    form_page(&at, &at.query, None).await
}

pub async fn start(mut at: RepoRequest, Form(sent): Form<FormFields>) -> PageResult {
    let by = at.require_writer(&sent).await?;
    let [cell, good, bad, names] = ["cell", "good", "bad", "names"].map(|name| field(&sent, name));
    let form = BisectForm { check: CheckId::new(field(&sent, "check")), cell, good, bad, names };
    match at.engine()?.start_bisection(&at.repo, &by, &form).await {
        Ok(id) => Ok(Redirect::to(&at.search_url(&id)).into_response()),
        Err(ActionError::Mistake(message)) => {
            let page = form_page(&at, &sent, Some(message)).await?;
            Ok((StatusCode::BAD_REQUEST, page).into_response())
        }
        Err(failure) => Err(failure.into()),
    }
}

pub async fn stop(mut at: RepoRequest, Form(sent): Form<FormFields>) -> PageResult {
    let by = at.require_writer(&sent).await?;
    let id = BisectionId::new(at.segment("search"));
    at.engine()?.stop_bisection(&at.repo, &by, &id).await?;
    Ok(Redirect::to(&format!("{}?done=stopped", at.search_url(&id))).into_response())
}

async fn form_page(at: &RepoRequest, sent: &FormFields, error: Option<String>) -> PageResult {
    let loaded = at.policy_at_tip().await?;
    let checks = loaded.policy().into_iter().flat_map(|policy| policy.checks.values());
    let checks = checks.filter(|check| check.bisect_jobs.is_some()).map(searchable).collect();
    Ok(at.page(DashboardTab::Searches, "Start a search", &FormPage { at, sent, checks, error }))
}

fn searchable(check: &Check) -> SearchableCheck<'_> {
    SearchableCheck {
        id: &check.id,
        name: &check.name,
        cells: check.cells.iter().map(cell_values).collect(),
        names: match check.kind {
            CheckKind::Plain => None,
            CheckKind::Tests { .. } => Some("Tests"),
            CheckKind::Benchmark { .. } => Some("Series"),
        },
    }
}

impl FormPage<'_> {
    fn was_submitted(&self, check: &CheckId) -> bool {
        field(self.sent, "check") == check.as_str()
    }

    fn has_submitted_form(&self) -> bool {
        self.checks.iter().any(|check| self.was_submitted(check.id))
    }

    fn typed(&self, check: &CheckId, name: &str) -> &str {
        if self.was_submitted(check) { field(self.sent, name) } else { "" }
    }
}

impl SearchPage<'_> {
    fn evidence(&self, finding: &SymptomFinding) -> String {
        words::evidence(self.bisection, finding, one_line)
    }

    fn submodule_moves(&self, culprit: &Culprit) -> Option<String> {
        words::submodule_moves(culprit, one_line)
    }

    fn compare_url(&self, finding: &SymptomFinding) -> Option<String> {
        let [from, to] = [finding.after, finding.last].map(|place| self.bisection.commit(place));
        self.at.on_github(&format!("/compare/{from}...{to}"))
    }

    fn jobs_url(&self, probe_number: &usize) -> String {
        self.at.jobs_url(&ChangeKey::request(&self.bisection.probe_name(*probe_number)))
    }

    /// In the order of their commits, each with its number.
    fn probes(&self) -> Vec<(&Probe, usize)> {
        self.bisection.search.probes.iter().zip(1..).sorted_by_key(|(it, _)| it.place).collect()
    }
}
