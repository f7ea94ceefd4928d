//! Where a job runs.

use std::time::Duration;

use super::{pool::LabelSource, pool::PoolMember, pool::RunnerPool};
use crate::{
    model::{MemberId, RunnerId, RunsOn},
    policy::{
        Check, DEFAULT_QUEUE_TIMEOUT, MemberDefinition, RunnerDefinition, TemplateValues,
        TextTemplate,
    },
};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct JobPlacement {
    /// `None` for a team's own workflow whose check names no runner.
    pub runner: Option<RunnerId>,
    /// In a pool, that of the member that has the job, once one has.
    pub runs_on: RunsOn,
    /// How many slots the runner has. `None` is no limit.
    pub max_parallel: Option<u32>,
    pub queue_timeout: Duration,
    pub pool: Option<RunnerPool>,
    pub member: Option<MemberId>,
    /// How long the member may take to start the job. `None` if there is no other to go to.
    pub pickup_patience: Option<Duration>,
}

impl JobPlacement {
    pub fn new(check: &Check, values: &TemplateValues<'_>) -> Self {
        let runner = check.runner.as_ref();
        // A team's own workflow chooses its machines itself.
        let pool =
            runner.filter(|_| check.scripts().is_some()).and_then(|runner| pool_of(runner, values));
        Self {
            runner: runner.map(|runner| runner.id.clone()),
            runs_on: runner
                .map_or_else(RunsOn::default, |runner| fill(&runner.group, &runner.labels, values)),
            max_parallel: runner.and_then(slots_of),
            queue_timeout: runner.map_or(DEFAULT_QUEUE_TIMEOUT, |runner| runner.queue_timeout),
            pool,
            member: None,
            pickup_patience: None,
        }
    }

    /// Whether a job must take its turn in the runner's line.
    pub fn has_line(&self) -> bool {
        self.max_parallel.is_some() || self.pool.is_some()
    }
}

/// The runner's own limit, or what its members add up to.
fn slots_of(runner: &RunnerDefinition) -> Option<u32> {
    if runner.pool.is_empty() || runner.from.is_some() {
        return runner.max_parallel;
    }
    let of_members: Option<u32> = runner.pool.iter().map(|member| member.max_parallel).sum();
    of_members.into_iter().chain(runner.max_parallel).min()
}

fn pool_of(runner: &RunnerDefinition, values: &TemplateValues<'_>) -> Option<RunnerPool> {
    if runner.pool.is_empty() && runner.from.is_none() {
        return None;
    }
    let member = |member: &MemberDefinition| PoolMember {
        id: member.id.clone(),
        runs_on: fill(&member.group, &member.labels, values),
        slots: member.max_parallel,
        weight: 1,
    };
    let mut members: Vec<PoolMember> = runner.pool.iter().map(member).collect();
    if members.is_empty() {
        let runs_on = fill(&runner.group, &runner.labels, values);
        members.push(PoolMember {
            id: MemberId::new(runs_on.labels.join(" ")),
            runs_on,
            slots: None,
            weight: 1,
        });
    }
    let from = runner.from.as_ref().map(|from| LabelSource {
        repo: from.repo.clone(),
        path: from.path.clone(),
        pointer: from.pointer.fill(values),
    });
    Some(RunnerPool { members, from, pickup_timeout: runner.pickup_timeout })
}

fn fill(
    group: &Option<TextTemplate>,
    labels: &[TextTemplate],
    values: &TemplateValues<'_>,
) -> RunsOn {
    RunsOn {
        group: group.as_ref().map(|group| group.fill(values)),
        labels: labels.iter().map(|label| label.fill(values)).collect(),
    }
}
