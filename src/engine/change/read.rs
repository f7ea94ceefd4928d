//! Reading a change's current state. The event that marked it has no say in this.

use http::StatusCode;

use super::pass::{Docket, Pass};
use crate::{
    engine::{Error, Result, open_pull, task::Task},
    gate,
    github::PullRequest,
    model::{Branch, Event, PrNumber, Sha},
    plan::{Case, Change, Origin, Purpose, Request, Revision, Rules, Standing, UNREADABLE_LIMIT},
};

const MISSES_UNTIL_GONE: u32 = 5;

/// What a change is, before its rules are read.
struct Observed {
    standing: Standing,
    head: Sha,
    target: Branch,
    base_ref: Branch,
    /// Where the policy comes from, if not from the target's tip.
    policy_commit: Option<Sha>,
    request: Option<Request>,
    pull: Option<PullRequest>,
}

/// `None` for a change that is none of our business.
pub async fn read<'a>(task: &'a Task<'a>, change: &'a Change) -> Result<Option<Pass<'a>>> {
    let (store, subject) = (&task.engine.store, &task.lease.subject);
    let saved_docket: Docket = task.lease.state()?;
    let mut docket = saved_docket.clone();
    let is_long_missing =
        std::mem::take(&mut docket.vanished) || task.lease.failures >= MISSES_UNTIL_GONE;
    let seen = match (observe(task, change).await, change, &docket.revision) {
        (Err(Error::GitHub(error)), Change::Pull(number), Some(last))
            if error.is(StatusCode::NOT_FOUND) && is_long_missing =>
        {
            docket.vanished = true;
            vanished(task, *number, last).await?
        }
        (seen, ..) => seen?,
    };
    let is_new = docket.revision.is_none();
    if is_new && !seen.standing.open && store.new_asks(subject).await?.is_empty() {
        return Ok(None);
    }

    let mut revision =
        Revision::at(docket.revision.clone(), &seen.head, &seen.target, &seen.base_ref, task.now());
    revision.requests.extend(seen.request.clone().filter(|_| is_new));
    let (target_tip, rules) = match read_rules(task, &seen).await {
        Ok((tip, rules)) => {
            docket.unreadable_since = None;
            (Some(tip), rules)
        }
        Err(error) if error.limited_until().is_some() => return Err(error),
        Err(error) => {
            let since = *docket.unreadable_since.get_or_insert(task.now());
            // What has been decided stands through a short outage.
            let is_decided = revision.gated.is_some() && task.now() < since + UNREADABLE_LIMIT;
            if seen.standing.open && (is_decided || matches!(change, Change::Errand(_))) {
                task.save(&docket).await?;
                return Err(error);
            }
            (None, Rules::Unreadable { cause: error.to_string(), since })
        }
    };

    let jobs = store.jobs_of(subject, revision.number).await?;
    let saved_jobs = jobs.iter().map(|job| (job.id.clone(), job.clone())).collect();
    let case = Case {
        standing: seen.standing,
        rules,
        own_rules: None,
        earlier_push: None,
        revision,
        jobs,
    };
    if is_new && !concerns_us(task, &case).await? {
        return Ok(None);
    }
    let (pull, troubled) = (seen.pull, Default::default());
    let mut pass =
        Pass { task, change, case, docket, pull, target_tip, troubled, saved_docket, saved_jobs };
    if pass.case.revision.requests.iter().any(|request| request.own_policy) {
        pass.read_own_rules().await?;
    }
    pass.read_earlier_push().await?;
    Ok(Some(pass))
}

impl Pass<'_> {
    pub async fn read_own_rules(&mut self) -> Result<Rules> {
        let Task { engine, api, repo, .. } = self.task;
        let rules = engine.rules_at(api, repo.id, &self.case.revision.head).await?;
        Ok(self.case.own_rules.insert(rules).clone())
    }
}

async fn read_rules(task: &Task<'_>, seen: &Observed) -> Result<(Sha, Rules)> {
    let commit = match &seen.policy_commit {
        Some(commit) => commit.clone(),
        None => task.api.tip(&seen.target).await?,
    };
    let rules = task.engine.rules_at(&task.api, task.repo.id, &commit).await?;
    Ok((commit, rules))
}

/// Most pushes are to branches that no check covers, and those get nothing at all.
async fn concerns_us(task: &Task<'_>, case: &Case) -> Result<bool> {
    let (Event::Push, Some(trigger)) = (case.standing.event, case.trigger()) else {
        return Ok(true);
    };
    let Revision { target, head, .. } = &case.revision;
    let is_watched = task.repo.default_branch.as_ref() == Some(target)
        || task.engine.store.judged_commit(task.repo.id, target, head).await?.is_some();
    match &case.rules {
        Rules::Absent => Ok(false),
        Rules::Valid { policy, .. } => Ok(gate::covers(policy, &trigger)),
        Rules::Unreadable { cause, .. } if !is_watched => Err(Error::Other(cause.clone())),
        Rules::Invalid { .. } | Rules::Unreadable { .. } => Ok(is_watched),
    }
}

async fn observe(task: &Task<'_>, change: &Change) -> Result<Observed> {
    let on_branch = |event, head: &Sha, branch: &Branch| Observed {
        standing: Standing { event, pr: None, open: !task.lease.ended, draft: false, fork: false },
        head: head.clone(),
        target: branch.clone(),
        base_ref: branch.clone(),
        policy_commit: None,
        request: None,
        pull: None,
    };
    Ok(match (change, task.lease.origin()?) {
        (Change::Pull(number), _) => observe_pull(task, *number).await?,
        (Change::Push { head, branch }, _) => {
            Observed { policy_commit: Some(head.clone()), ..on_branch(Event::Push, head, branch) }
        }
        (Change::Group(head), Some(Origin::Group { target })) => {
            on_branch(Event::MergeGroup, head, &target)
        }
        (Change::Errand(_), Some(Origin::Errand(errand))) => {
            let event = match errand.purpose {
                Purpose::Schedule | Purpose::Confirm => Event::Schedule,
                Purpose::Manual { .. } | Purpose::Release { .. } => Event::Manual,
            };
            Observed {
                request: Some(Request {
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
async fn vanished(task: &Task<'_>, number: PrNumber, last: &Revision) -> Result<Observed> {
    task.api.repository().await?;
    let mut tx = task.begin().await?;
    tx.forget_open_pull(task.repo.id, number).await?;
    tx.commit().await?;
    let (event, pr) = (Event::PullRequest, Some(number));
    Ok(Observed {
        standing: Standing { event, pr, open: false, draft: false, fork: false },
        head: last.head.clone(),
        target: last.target.clone(),
        base_ref: last.base_ref.clone(),
        policy_commit: None,
        request: None,
        pull: None,
    })
}

async fn observe_pull(task: &Task<'_>, number: PrNumber) -> Result<Observed> {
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
        standing: Standing {
            event: Event::PullRequest,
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
