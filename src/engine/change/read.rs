//! Reading a change's current state. The event that marked it has no say in this.

use http::StatusCode;

use super::reconciler::{ChangeReconciler, SavedChange};
use crate::{
    change::{ChangeState, CheckRequest, LoadedPolicy, PullRequestState, Revision},
    engine::{Error, Result, context::WorkContext, open_pull},
    gate,
    github::PullRequest,
    model::{Branch, EventName, PrNumber, Sha},
    plan::UNREADABLE_LIMIT,
    queue::{Change, Origin, Purpose},
};

const MISSES_UNTIL_GONE: u32 = 5;

/// What a change is, before its rules are read.
struct Observed {
    standing: PullRequestState,
    head: Sha,
    target: Branch,
    base_ref: Branch,
    /// Where the policy comes from, if not from the target's tip.
    policy_commit: Option<Sha>,
    request: Option<CheckRequest>,
    pull: Option<PullRequest>,
}

/// `None` for a change that is none of our business.
pub async fn read<'a>(
    task: &'a WorkContext<'a>,
    key: &'a Change,
) -> Result<Option<ChangeReconciler<'a>>> {
    let (store, subject) = (&task.engine.store, &task.lease.subject);
    let last_written: SavedChange = task.lease.state()?;
    let mut docket = last_written.clone();
    let is_long_missing =
        std::mem::take(&mut docket.vanished) || task.lease.failures >= MISSES_UNTIL_GONE;
    let seen = match (observe(task, key).await, key, &docket.revision) {
        (Err(Error::GitHub(error)), Change::Pull(number), Some(last))
            if error.is(StatusCode::NOT_FOUND) && is_long_missing =>
        {
            docket.vanished = true;
            vanished(task, *number, last).await?
        }
        (seen, ..) => seen?,
    };
    let is_new = docket.revision.is_none();
    if is_new && !seen.standing.open && store.new_commands(subject).await?.is_empty() {
        return Ok(None);
    }

    let mut revision =
        Revision::at(docket.revision.clone(), &seen.head, &seen.target, &seen.base_ref, task.now());
    revision.requests.extend(seen.request.clone().filter(|_| is_new));
    let (target_tip, rules) = match read_policy(task, &seen).await {
        Ok((tip, rules)) => {
            docket.unreadable_since = None;
            (Some(tip), rules)
        }
        Err(error) if error.limited_until().is_some() => return Err(error),
        Err(error) => {
            let since = *docket.unreadable_since.get_or_insert(task.now());
            // What has been decided stands through a short outage.
            let is_decided = revision.gated.is_some() && task.now() < since + UNREADABLE_LIMIT;
            if seen.standing.open && (is_decided || matches!(key, Change::Errand(_))) {
                task.save(&docket).await?;
                return Err(error);
            }
            (None, LoadedPolicy::Unreadable { cause: error.to_string(), since })
        }
    };

    let jobs = store.jobs_of(subject, revision.number).await?;
    let written_jobs = jobs.iter().map(|job| (job.id.clone(), job.clone())).collect();
    let change = ChangeState {
        standing: seen.standing,
        policy: rules,
        own_policy: None,
        earlier_push: None,
        revision,
        jobs,
    };
    if is_new && !concerns_us(task, &change).await? {
        return Ok(None);
    }
    let (pull, failed_jobs) = (seen.pull, Default::default());
    let mut pass = ChangeReconciler {
        task,
        key,
        change,
        docket,
        pull,
        target_tip,
        failed_jobs,
        last_written,
        written_jobs,
    };
    if pass.change.revision.requests.iter().any(|request| request.own_policy) {
        pass.read_own_policy().await?;
    }
    pass.read_earlier_push().await?;
    Ok(Some(pass))
}

impl ChangeReconciler<'_> {
    pub async fn read_own_policy(&mut self) -> Result<LoadedPolicy> {
        let WorkContext { engine, api, repo, .. } = self.task;
        let rules = engine.policy_at(api, repo.id, &self.change.revision.head).await?;
        Ok(self.change.own_policy.insert(rules).clone())
    }
}

async fn read_policy(task: &WorkContext<'_>, seen: &Observed) -> Result<(Sha, LoadedPolicy)> {
    let commit = match &seen.policy_commit {
        Some(commit) => commit.clone(),
        None => task.api.tip(&seen.target).await?,
    };
    let rules = task.engine.policy_at(&task.api, task.repo.id, &commit).await?;
    Ok((commit, rules))
}

/// Most pushes are to branches that no check covers, and those get nothing at all.
async fn concerns_us(task: &WorkContext<'_>, change: &ChangeState) -> Result<bool> {
    let (EventName::Push, Some(trigger)) = (change.standing.event, change.trigger()) else {
        return Ok(true);
    };
    let Revision { target, head, .. } = &change.revision;
    let is_watched = task.repo.default_branch.as_ref() == Some(target)
        || task.engine.store.judged_commit(task.repo.id, target, head).await?.is_some();
    match &change.policy {
        LoadedPolicy::Absent => Ok(false),
        LoadedPolicy::Valid { policy, .. } => Ok(gate::covers(policy, &trigger)),
        LoadedPolicy::Unreadable { cause, .. } if !is_watched => Err(Error::Other(cause.clone())),
        LoadedPolicy::Invalid { .. } | LoadedPolicy::Unreadable { .. } => Ok(is_watched),
    }
}

async fn observe(task: &WorkContext<'_>, key: &Change) -> Result<Observed> {
    let on_branch = |event, head: &Sha, branch: &Branch| Observed {
        standing: PullRequestState {
            event,
            pr: None,
            open: !task.lease.ended,
            draft: false,
            fork: false,
        },
        head: head.clone(),
        target: branch.clone(),
        base_ref: branch.clone(),
        policy_commit: None,
        request: None,
        pull: None,
    };
    Ok(match (key, task.lease.origin()?) {
        (Change::Pull(number), _) => observe_pull(task, *number).await?,
        (Change::Push { head, branch }, _) => Observed {
            policy_commit: Some(head.clone()),
            ..on_branch(EventName::Push, head, branch)
        },
        (Change::Group(head), Some(Origin::Group { target })) => {
            on_branch(EventName::MergeGroup, head, &target)
        }
        (Change::Errand(_), Some(Origin::Errand(errand))) => {
            let event = match errand.purpose {
                Purpose::Schedule | Purpose::Confirm => EventName::Schedule,
                Purpose::Manual { .. } | Purpose::Release { .. } => EventName::Manual,
            };
            Observed {
                request: Some(CheckRequest {
                    check: errand.check,
                    inputs: errand.inputs,
                    own_policy: false,
                }),
                policy_commit: Some(errand.policy_commit),
                ..on_branch(event, &errand.head, &errand.branch)
            }
        }
        _ => return Err(Error::Other("the subject has no origin".into())),
    })
}

/// GitHub hides the pull requests of a banned account. One counts as closed, to free its runners.
async fn vanished(task: &WorkContext<'_>, number: PrNumber, last: &Revision) -> Result<Observed> {
    task.api.repository().await?;
    let mut tx = task.begin().await?;
    tx.forget_open_pull(task.repo.id, number).await?;
    tx.commit().await?;
    let (event, pr) = (EventName::PullRequest, Some(number));
    Ok(Observed {
        standing: PullRequestState { event, pr, open: false, draft: false, fork: false },
        head: last.head.clone(),
        target: last.target.clone(),
        base_ref: last.base_ref.clone(),
        policy_commit: None,
        request: None,
        pull: None,
    })
}

async fn observe_pull(task: &WorkContext<'_>, number: PrNumber) -> Result<Observed> {
    let (pull, repo) = (task.api.pull(number).await?, task.repo.id);
    if !pull.base.is_in(repo) {
        return Err(Error::Other("the repository's name now belongs to another".into()));
    }
    let mut tx = task.begin().await?;
    if pull.is_open() {
        tx.save_open_pull(repo, &open_pull(&pull)).await?;
    } else {
        tx.forget_open_pull(repo, number).await?;
    }
    tx.commit().await?;
    Ok(Observed {
        standing: PullRequestState {
            event: EventName::PullRequest,
            pr: Some(number),
            open: pull.is_open(),
            draft: pull.draft,
            fork: !pull.head.is_in(repo),
        },
        head: pull.head.sha.clone(),
        target: pull.target().clone(),
        base_ref: pull.base.branch.clone(),
        policy_commit: None,
        request: None,
        pull: Some(pull),
    })
}
