//! Where a job runs.

use std::time::Duration;

use crate::{
    model::{RunnerId, RunsOn},
    policy::{Check, DEFAULT_QUEUE_TIMEOUT, TemplateValues},
};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct JobPlacement {
    /// `None` for a team's own workflow whose check names no runner.
    pub runner: Option<RunnerId>,
    pub runs_on: RunsOn,
    /// How many slots the runner has. `None` is no limit.
    pub max_parallel: Option<u32>,
    pub queue_timeout: Duration,
}

impl JobPlacement {
    pub fn new(check: &Check, values: &TemplateValues<'_>) -> Self {
        let Some(runner) = &check.runner else {
            return Self {
                runner: None,
                runs_on: RunsOn::default(),
                max_parallel: None,
                queue_timeout: DEFAULT_QUEUE_TIMEOUT,
            };
        };
        Self {
            runner: Some(runner.id.clone()),
            runs_on: RunsOn {
                group: runner.group.as_ref().map(|group| group.fill(values)),
                labels: runner.labels.iter().map(|label| label.fill(values)).collect(),
            },
            max_parallel: runner.max_parallel,
            queue_timeout: runner.queue_timeout,
        }
    }
}
