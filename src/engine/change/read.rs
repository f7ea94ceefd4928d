//! Reading a change's current state. The event that enqueued it has no say in this.

use std::collections::{HashMap, HashSet};

use http::StatusCode;
use itertools::Itertools as _;

use super::reconciler::ChangeReconciler;
use crate::{
    change::{ChangeState, CheckRequest, LoadedPolicy, Revision, SavedChange},
    engine::{
        context::WorkContext,
        error::{Error, Result},
        open_pull,
    },
    gate,
    gate::GateTrigger,
    github,
    github::{PullRequest, QuotaPriority},
    model::{Branch, PrNumber, Sha},
    plan::UNREADABLE_LIMIT,
    policy::ForkPolicy,
    run_reason::RunReason,
};

/// How often in a row GitHub must fail to find a pull request before it counts as gone.
const MISSES_UNTIL_GONE: u32 = 5;

/// Comments by strangers on a damaged change cost no more requests than this, each time.
const MAX_PERMISSION_LOOKUPS: usize = 10;

/// Where a change stands on GitHub, before its policy is read.
struct ObservedChange {
    is_open: bool,
    head: Sha,
    target: Branch,
    base_ref: Branch,
    /// Where the policy comes from, if not from the target's tip.
    policy_commit: Option<Sha>,
    pull: Option<PullRequest>,
}

/// `None` for a change that is none of our business.
pub async fn read<'a>(context: &'a WorkContext<'a>) -> Result<Option<ChangeReconciler<'a>>> {
    let WorkContext { engine, lease, repo, .. } = context;
    let reason = lease.reason()?;
    let (last_written, damage) = match lease.state::<SavedChange>() {
        Ok(saved) => (saved, None),
        Err(damage) => (SavedChange::default(), Some(damage)),
    };
    let mut saved = last_written.clone();
    if lease.is_backlog && saved.revision.is_none() {
        require_room_for_backlog(context).await?;
    }
    let seen = observe(context, &reason, &mut saved).await?;
    let is_new = saved.revision.is_none() && damage.is_none();
    if is_new && !seen.is_open && engine.store.new_commands(&lease.key).await?.is_empty() {
        return Ok(None);
    }

    let mut revision = Revision::at(
        saved.revision.clone(),
        &seen.head,
        &seen.target,
        &seen.base_ref,
        context.now(),
    );
    let has_new_head = saved.revision.as_ref().is_some_and(|last| last.head != seen.head);
    if has_new_head && context.api.priority() == QuotaPriority::Withdrawal {
        // A new head has no green to take back, so it may not draw on that reserve.
        context.api.paced(QuotaPriority::Normal).require_room_to_read()?;
    }
    if saved.revision.is_none() {
        revision.requests.extend(CheckRequest::of(&reason));
    }
    if let Some(damage) = damage {
        if !may_start_anew(context, &seen).await? {
            return Err(damage.into());
        }
        revision.number = engine.store.last_revision_with_jobs(&lease.key).await? + 1;
    }

    let (target_tip, policy) = match read_policy(context, &seen).await {
        Ok((tip, policy)) => {
            saved.policy_unreadable_since = None;
            (Some(tip), policy)
        }
        Err(error) if error.limited_until().is_some() => return Err(error),
        Err(error) => {
            let since = *saved.policy_unreadable_since.get_or_insert(context.now());
            // What has been decided stands through a short outage.
            let is_decided = revision.gate.is_some() && context.now() < since + UNREADABLE_LIMIT;
            if seen.is_open && (is_decided || !reason.is_gated()) {
                // A first revision is saved with it, or a damaged record would pass for a new one.
                saved.revision.get_or_insert(revision);
                context.save(&saved).await?;
                return Err(error);
            }
            (None, LoadedPolicy::Unreadable { cause: error.to_string(), since })
        }
    };

    let jobs = engine.store.jobs_of(&lease.key, revision.number).await?;
    let change = ChangeState {
        is_open: seen.is_open,
        is_draft: seen.pull.as_ref().is_some_and(|pull| pull.draft),
        is_fork: seen.pull.as_ref().is_some_and(|pull| !pull.head.is_in(repo.id)),
        labels: seen.pull.as_ref().map(PullRequest::label_names),
        jobs: jobs.readable,
        reuse_answers: Some(HashMap::new()),
        ..ChangeState::new(reason, policy, revision)
    };
    if is_new && !concerns_us(context, &change).await? {
        return Ok(None);
    }

    let mut reconciler = ChangeReconciler {
        context,
        written_jobs: change.jobs.iter().map(|job| (job.id.clone(), job.clone())).collect(),
        change,
        saved,
        pull: seen.pull,
        target_tip,
        failed_jobs: HashSet::new(),
        lines_read: HashSet::new(),
        damaged_jobs: jobs.damaged,
        readable_scopes: Vec::new(),
        has_failed_to_answer: false,
        last_written,
    };
    if reconciler.change.revision.requests.iter().any(|request| request.own_policy) {
        reconciler.read_own_policy().await?;
    }
    reconciler.read_earlier_push().await?;
    reconciler.read_labels_of_queued_pulls().await?;
    reconciler.read_owner_of_fork().await?;
    Ok(Some(reconciler))
}

impl ChangeReconciler<'_> {
    pub async fn read_own_policy(&mut self) -> Result<LoadedPolicy> {
        let policy = self.context.policy_at(&self.change.revision.head).await?;
        Ok(self.change.own_policy.insert(policy).clone())
    }

    /// Asked once for each head, and only under a policy with `forks: writers`.
    async fn read_owner_of_fork(&mut self) -> Result<()> {
        let (Some(pull), Some(policy)) = (&self.pull, self.change.policy.policy()) else {
            return Ok(());
        };
        let is_asked = policy.checks.values().any(|check| check.forks == ForkPolicy::Writers);
        if !self.change.is_fork || !is_asked || self.change.revision.is_writers_fork.is_some() {
            return Ok(());
        }
        let is_writer = match pull.owner_of_head() {
            Some(owner) => self.context.api.permission(owner).await?.role().is_some(),
            None => false,
        };
        self.change.revision.is_writers_fork = Some(is_writer);
        Ok(())
    }
}

/// A pull request of the backlog is begun only when its check runs can be created too.
async fn require_room_for_backlog(context: &WorkContext<'_>) -> Result<()> {
    let room = context.api.require_room_to_read().and(context.api.require_room_to_create());
    if let Err(github::Error::Limited { until }) = room {
        context.engine.store.postpone_backlog(context.repo.id, until).await?;
    }
    Ok(room?)
}

/// A damaged record may have held approvals and overrides. It is dropped only once they no longer
/// matter, or when a writer answers the red roll-up with a command.
async fn may_start_anew(context: &WorkContext<'_>, seen: &ObservedChange) -> Result<bool> {
    let WorkContext { engine, api, lease, repo, .. } = context;
    let at_head = engine.store.wanted_on(repo.id, &seen.head).await?;
    let is_new_head = !at_head.iter().any(|wanted| wanted.key == lease.key);
    if is_new_head || !seen.is_open {
        return Ok(true);
    }

    let commands = engine.store.new_commands(&lease.key).await?;
    let newest_first = commands.into_iter().rev().map(|command| command.request.by);
    for login in newest_first.unique().take(MAX_PERMISSION_LOOKUPS) {
        if api.permission(&login).await?.role().is_some() {
            return Ok(true);
        }
    }
    Ok(false)
}

async fn read_policy(
    context: &WorkContext<'_>,
    seen: &ObservedChange,
) -> Result<(Sha, LoadedPolicy)> {
    let commit = match &seen.policy_commit {
        Some(commit) => commit.clone(),
        None => context.api.tip(&seen.target).await?,
    };
    let policy = context.policy_at(&commit).await?;
    Ok((commit, policy))
}

/// Most pushes are to branches that no check covers, and those get nothing at all.
async fn concerns_us(context: &WorkContext<'_>, change: &ChangeState) -> Result<bool> {
    let Some(trigger @ GateTrigger::Push { .. }) = change.trigger() else { return Ok(true) };
    let Revision { target, head, .. } = &change.revision;
    let is_watched = context.repo.default_branch.as_ref() == Some(target)
        || context.engine.store.judged_commit(context.repo.id, target, head).await?.is_some();
    match &change.policy {
        LoadedPolicy::Absent => Ok(false),
        LoadedPolicy::Valid { policy, .. } => Ok(gate::covers(policy, &trigger)),
        LoadedPolicy::Unreadable { cause, .. } if !is_watched => Err(Error::Other(cause.clone())),
        LoadedPolicy::Invalid { .. } | LoadedPolicy::Unreadable { .. } => Ok(is_watched),
    }
}

async fn observe(
    context: &WorkContext<'_>,
    reason: &RunReason,
    saved: &mut SavedChange,
) -> Result<ObservedChange> {
    let on_branch = |head: &Sha, branch: &Branch, policy_commit: Option<&Sha>| ObservedChange {
        is_open: !context.lease.has_ended,
        head: head.clone(),
        target: branch.clone(),
        base_ref: branch.clone(),
        policy_commit: policy_commit.cloned(),
        pull: None,
    };
    match reason {
        RunReason::PullRequest { number } => observe_pull(context, *number, saved).await,
        RunReason::Push { branch, after, .. } => Ok(on_branch(after, branch, Some(after))),
        RunReason::MergeGroup { head, target } => Ok(on_branch(head, target, None)),
        _ if let Some(request) = reason.request() => {
            Ok(on_branch(&request.head, &request.branch, Some(&request.policy_commit)))
        }
        _ => Err(Error::Other("the server has no change of this kind".into())),
    }
}

async fn observe_pull(
    context: &WorkContext<'_>,
    number: PrNumber,
    saved: &mut SavedChange,
) -> Result<ObservedChange> {
    let is_long_missing =
        std::mem::take(&mut saved.has_vanished) || context.lease.failures >= MISSES_UNTIL_GONE;
    let pull = match (context.api.pull(number).await, &saved.revision) {
        (Err(error), Some(last)) if error.is(StatusCode::NOT_FOUND) && is_long_missing => {
            saved.has_vanished = true;
            return observe_vanished_pull(context, number, last).await;
        }
        (pull, _) => pull?,
    };
    if !pull.base.is_in(context.repo.id) {
        return Err(Error::Other("the repository's name now belongs to another".into()));
    }

    let mut tx = context.begin().await?;
    if pull.is_open() {
        tx.save_open_pull(context.repo.id, &open_pull(&pull)).await?;
    } else {
        tx.forget_open_pull(context.repo.id, number).await?;
    }
    tx.commit().await?;
    Ok(ObservedChange {
        is_open: pull.is_open(),
        head: pull.head.sha.clone(),
        target: pull.target().clone(),
        base_ref: pull.base.branch.clone(),
        policy_commit: None,
        pull: Some(pull),
    })
}

/// GitHub hides the pull requests of a banned account. One counts as closed, to free its runners.
async fn observe_vanished_pull(
    context: &WorkContext<'_>,
    number: PrNumber,
    last: &Revision,
) -> Result<ObservedChange> {
    // If the whole repository is out of reach, that says nothing about the pull request.
    context.api.repository().await?;
    let mut tx = context.begin().await?;
    tx.forget_open_pull(context.repo.id, number).await?;
    tx.commit().await?;
    Ok(ObservedChange {
        is_open: false,
        head: last.head.clone(),
        target: last.target.clone(),
        base_ref: last.base_ref.clone(),
        policy_commit: None,
        pull: None,
    })
}
