//! Listing a search's commits, with what is known of them already.

use std::collections::HashSet;

use crate::{
    bisect::{Bisection, MAX_RANGE, SuspectFacts, suspect_weights},
    engine::{Result, context::WorkContext},
    git::CheckoutReader,
    github::FirstParents,
    history::SuiteHistory,
    job::CellKey,
    model::{CheckKind, Sha},
    policy::Check,
    render::markdown::thousands,
    store::SuiteKey,
};

/// After so many failed reconciles, a search goes on without what only the trees tell.
const FAILURES_TO_BEAR: u32 = 5;

pub const UNRELATED: &str = "the bad commit's first parents do not lead to the good one";

/// Returns the cause if the search cannot be made.
pub async fn list(context: &WorkContext<'_>, bisection: &mut Bisection) -> Result<Option<String>> {
    let order = &bisection.order;
    let loaded = context.policy_at(&order.policy_commit).await?;
    let Some(check) = loaded.policy().and_then(|policy| policy.checks.get(&order.check)) else {
        return Ok(Some("the policy no longer has the check".into()));
    };
    let commits = match context.api.first_parents(&order.good, &order.bad, MAX_RANGE).await? {
        FirstParents::Listed(commits) => commits,
        FirstParents::TooMany => {
            return Ok(Some(format!("the range has more than {} commits", thousands(MAX_RANGE))));
        }
        FirstParents::Unrelated => {
            return Ok(Some(UNRELATED.into()));
        }
    };

    let (good, listed, paths) = (order.good.clone(), commits.clone(), check.paths.clone());
    let suspects =
        from_trees(context, move |reader| reader.suspects(&good, &listed, &paths)).await?;
    let mut suspects = suspects.unwrap_or_else(|| vec![SuspectFacts::default(); commits.len()]);

    let earlier = context.engine.store.blaming_bisections(context.repo.id, None).await?;
    let blamed: HashSet<&Sha> =
        earlier.iter().flat_map(Bisection::culprits).map(|culprit| &culprit.commit).collect();
    let history = test_history(context, bisection, check).await?;
    for (facts, commit) in suspects.iter_mut().zip(&commits) {
        facts.was_blamed = blamed.contains(commit);
        facts.looked_bad = history.as_ref().and_then(|it| it.all_failed_at(commit, &order.names));
    }
    bisection.search.weights = suspect_weights(&suspects);
    bisection.commits = commits;
    Ok(None)
}

/// `None` if the trees cannot be had.
pub async fn from_trees<T: Send + 'static>(
    context: &WorkContext<'_>,
    read: impl Fn(&mut CheckoutReader<'_>) -> T + Send + 'static,
) -> Result<Option<T>> {
    match context.read_checkouts(read).await {
        Err(error)
            if error.limited_until().is_none() && context.lease.failures >= FAILURES_TO_BEAR =>
        {
            tracing::warn!(%error, "searching without the trees");
            Ok(None)
        }
        read => read.map(Some),
    }
}

async fn test_history(
    context: &WorkContext<'_>,
    Bisection { order, .. }: &Bisection,
    check: &Check,
) -> Result<Option<SuiteHistory>> {
    if !matches!(check.kind, CheckKind::Tests { .. }) {
        return Ok(None);
    }
    let cell = &CellKey::of_defaults(check, &order.cell).suite_name();
    let suite = SuiteKey { repo: context.repo.id, branch: &order.branch, cell };
    Ok(Some(context.engine.store.suite_history(suite).await?))
}
