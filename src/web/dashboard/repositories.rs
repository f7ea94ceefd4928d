//! `/`: the repositories that the visitor may see.

use askama::Template;
use futures_util::{StreamExt as _, stream};
use jiff::Timestamp;
use serde::Serialize;

use super::{frame, listing::SearchTerms, problem::PageResult, request::PageRequest};
use crate::{model::RepoName, store::ServedRepo};

/// Each listed repository costs a request to GitHub. A search finds the others.
const MAX_LISTED: usize = 50;
const LOOKUPS_AT_ONCE: usize = 8;

#[derive(Template, Serialize)]
#[template(path = "dashboard/repositories.html")]
struct Page<'a> {
    #[serde(skip)]
    request: &'a PageRequest,
    repositories: Vec<RepositoryRow>,
    /// GitHub could not say whether the visitor may see some repositories.
    incomplete: bool,
    /// There are more repositories than are listed.
    truncated: bool,
}

#[derive(Serialize)]
struct RepositoryRow {
    name: RepoName,
    private: bool,
    last_job_at: Option<Timestamp>,
    url: String,
}

pub async fn list(request: PageRequest) -> PageResult {
    let search = SearchTerms::of(&request)?;
    let mut repos = {
        let _permit = request.state.page_permits.acquire().await;
        request.store().repos_by_activity().await?
    };
    repos.retain(|(repo, _)| search.finds(repo.name.as_str()));
    repos.retain(|(repo, _)| request.session.is_some() || !repo.private);
    // A search never says that it is truncated, which would reveal that private names match.
    let truncated = repos.len() > MAX_LISTED && request.param("q").is_empty();
    repos.truncate(MAX_LISTED);
    let lookups: Vec<_> =
        repos.into_iter().map(|(repo, last)| row_if_readable(&request, repo, last)).collect();
    let answers: Vec<_> = stream::iter(lookups).buffered(LOOKUPS_AT_ONCE).collect().await;
    let incomplete =
        answers.iter().any(PageResult::is_err) || request.rule_out_outage().await.is_err();
    let repositories = answers.into_iter().flatten().flatten().collect();
    Ok(frame::respond(
        &request,
        "Repositories",
        None,
        &Page { request: &request, repositories, incomplete, truncated },
    ))
}

async fn row_if_readable(
    request: &PageRequest,
    repo: ServedRepo,
    last_job_at: Option<Timestamp>,
) -> PageResult<Option<RepositoryRow>> {
    let is_readable = request.may_read(&repo).await?;
    let url = format!("{}/repos/{}", request.root(), repo.name);
    Ok(is_readable.then_some(RepositoryRow {
        name: repo.name,
        private: repo.private,
        last_job_at,
        url,
    }))
}
