//! `/`: the repositories that the visitor may see.

use askama::Template;
use futures_util::{StreamExt as _, stream};
use jiff::Timestamp;
use serde::Serialize;

use super::{listing::SearchTerms, problem::PageResult, visit::PageRequest};
use crate::{model::RepoName, store::ServedRepo};

/// Each takes a question to GitHub. A search finds the others.
const MAX_LISTED: usize = 50;
const QUESTIONS_AT_ONCE: usize = 8;

#[derive(Template, Serialize)]
#[template(path = "dashboard/repositories.html")]
struct Page<'a> {
    #[serde(skip)]
    visit: &'a PageRequest,
    repositories: Vec<Listed>,
    /// GitHub could not confirm that some are still public.
    incomplete: bool,
    /// There are more than are listed.
    truncated: bool,
}

#[derive(Serialize)]
struct Listed {
    name: RepoName,
    private: bool,
    last_job_at: Option<Timestamp>,
    url: String,
}

pub async fn list(visit: PageRequest) -> PageResult {
    let search = SearchTerms::of(&visit)?;
    let mut repos = {
        let _turn = visit.site.turns.acquire().await;
        visit.store().repos_by_activity().await?
    };
    repos.retain(|(repo, _)| search.finds(repo.name.as_str()));
    repos.retain(|(repo, _)| visit.session.is_some() || !repo.private);
    // Not for a search, where it would tell of private names that match.
    let truncated = repos.len() > MAX_LISTED && visit.param("q").is_empty();
    repos.truncate(MAX_LISTED);
    let questions: Vec<_> =
        repos.into_iter().map(|(repo, last)| listed(&visit, repo, last)).collect();
    let answers: Vec<_> = stream::iter(questions).buffered(QUESTIONS_AT_ONCE).collect().await;
    let incomplete = answers.iter().any(PageResult::is_err);
    let repositories = answers.into_iter().flatten().flatten().collect();
    Ok(visit.show(
        "Repositories",
        None,
        &Page { visit: &visit, repositories, incomplete, truncated },
    ))
}

async fn listed(
    visit: &PageRequest,
    repo: ServedRepo,
    last_job_at: Option<Timestamp>,
) -> PageResult<Option<Listed>> {
    let is_readable = visit.may_read(&repo).await?;
    let url = format!("{}/repos/{}", visit.root(), repo.name);
    Ok(is_readable.then_some(Listed { name: repo.name, private: repo.private, last_job_at, url }))
}
