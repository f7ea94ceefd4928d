//! Telling a search's result: on its culprits, on their pull requests, and in Slack.

use itertools::Itertools as _;

use super::range::{UNRELATED, from_trees};
use crate::{
    bisect::{Bisection, Culprit, SearchObstacle, SearchResult},
    engine::{Error, Result, context::WorkContext},
    github::found,
    model::PrNumber,
    render::bisect::{COMMENT_MARKER, check_runs, comment, slack_message},
    store::{LiveBisection, SlackMessage, WantedChecks},
};

pub async fn finish(
    context: &WorkContext<'_>,
    bisection: &mut Bisection,
    result: SearchResult,
) -> Result<()> {
    let WorkContext { engine, repo, lease, .. } = context;
    tracing::info!(search = %bisection.id, verdict = result.verdict().as_str(), "a search has ended");
    // Runs that end out of order, and force pushes, start searches that have nothing to search.
    let is_void = result.cut_short == Some(SearchObstacle::NoRange(UNRELATED.into()));
    let culprits = describe_culprits(context, bisection, &result).await?;
    let mut ended = bisection.clone();
    ended.finish(result, culprits, context.now());

    let links = engine.links(repo);
    let mut blaming = engine.store.blaming_bisections(repo.id, None).await?;
    blaming.insert(0, ended.clone());
    let mut tx = context.begin().await?;
    tx.save_bisection(repo.id, &ended).await?;
    for Culprit { commit, .. } in ended.culprits() {
        let wanted = WantedChecks::live(&lease.key, commit, check_runs(&blaming, commit, &links));
        tx.want_checks(repo.id, &wanted).await?;
        context.enqueue_publisher(&mut tx, commit).await?;
    }
    tx.forget_checks_before(&lease.key, context.now() - engine.settings.retention).await?;
    if engine.settings.slack_webhook_url.is_some() && !is_void {
        let text = slack_message(&ended, &repo.name, &links);
        let notice = SlackMessage { key: lease.key.clone(), source: ended.id.to_string(), text };
        tx.queue_notice(repo.id, &notice).await?;
    }
    tx.commit().await?;
    *bisection = ended;
    Ok(())
}

async fn describe_culprits(
    context: &WorkContext<'_>,
    bisection: &Bisection,
    result: &SearchResult,
) -> Result<Vec<Culprit>> {
    let mut culprits = Vec::new();
    for place in result.culprits() {
        let commit = bisection.commit(place).clone();
        let own = bisection.clone();
        let read = from_trees(context, move |reader| reader.culprit(&own, place).facts).await?;
        let pull = context.api.pull_that_brought(&commit, &bisection.order.branch).await?;
        culprits.push(Culprit { commit, facts: read.unwrap_or_default(), pull });
    }
    Ok(culprits)
}

/// One after another, so that no comment is made while an earlier one may yet turn up.
pub async fn comment_on_pulls(context: &WorkContext<'_>) -> Result<()> {
    let live = context.engine.store.live_bisections(context.repo.id).await?;
    let is_sending =
        |it: &Bisection| it.end.as_ref().is_some_and(|end| end.comment_sent_at.is_some());
    let ended = live.into_iter().map(|LiveBisection { bisection, .. }| bisection);
    for mut bisection in ended.sorted_by_key(|bisection| !is_sending(bisection)) {
        while let Some(&pull) = bisection.end.as_ref().and_then(|end| end.to_tell.first()) {
            if !post(context, &mut bisection, pull).await? {
                return Ok(());
            }
            if let Some(end) = &mut bisection.end {
                end.to_tell.remove(0);
            }
            save_sent_at(context, &mut bisection, false).await?;
        }
    }
    Ok(())
}

/// A pull request has one comment, for all the searches that blame it. Says whether that is settled.
async fn post(
    context: &WorkContext<'_>,
    bisection: &mut Bisection,
    pull: PrNumber,
) -> Result<bool> {
    let WorkContext { engine, repo, .. } = context;
    let mut blaming = engine.store.blaming_bisections(repo.id, None).await?;
    if !blaming.iter().any(|other| other.id == bisection.id) {
        blaming.push(bisection.clone());
    }
    let body = comment(&blaming, pull, &engine.links(repo));
    let existing = match context.find_comment(pull, COMMENT_MARKER, None).await {
        Err(Error::GitHub(error)) if error.is_final() => return Ok(true),
        existing => existing?,
    };
    if let Some(id) = existing {
        context.unless_final(found(context.api_to_comment().edit_comment(id, &body).await))?;
        return Ok(true);
    }
    if context.still_looking(bisection.end.as_ref().and_then(|end| end.comment_sent_at)) {
        return Ok(false);
    }
    save_sent_at(context, bisection, true).await?;
    let created = context.api_to_comment().create_comment(pull, &body).await;
    if created.as_ref().is_err_and(|error| !error.may_have_had_effect()) {
        save_sent_at(context, bisection, false).await?;
    }
    context.unless_final(created)?;
    Ok(true)
}

async fn save_sent_at(
    context: &WorkContext<'_>,
    bisection: &mut Bisection,
    is_sent: bool,
) -> Result<()> {
    if let Some(end) = &mut bisection.end {
        end.comment_sent_at = is_sent.then(|| context.now());
    }
    let mut tx = context.begin().await?;
    tx.save_bisection(context.repo.id, bisection).await?;
    Ok(tx.commit().await?)
}
